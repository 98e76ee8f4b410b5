"""Approval belongs to people, and nothing else loosens what judges the work."""

import pytest
from scratch import AGENT, BROKEN, HALF_IS_EXACT, THE_FIX

CONFIG = ".specproof/config.toml"


def test_a_feature_and_its_children_wait_for_approval(plain):
    id = plain.new("Feature", "--type", "feature", "--ac", "works")
    child = plain.new("Child", "--parent", id)
    for command in (
        ("start", child),
        ("run", "--worker-cmd", plain.worker({"a": "a"})),
        ("run", id, "--worker-cmd", "true"),
    ):
        assert "spec.unapproved" in plain(*command, exit=3).codes
    assert "approval.unconfirmed" in plain("approve", id, exit=3, stdin="y\n").codes
    assert plain.calls() == []
    plain("approve", id, "--yes")
    plain("start", child)


def test_a_feature_without_criteria_cannot_be_approved(plain):
    id = plain.new("Feature", "--type", "feature", "--body", "It should work well.")
    assert "nothing would be checked" in plain("approve", id, "--yes", exit=1).about("proof.missing")


@pytest.mark.parametrize("marker", ["CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", "OPENCODE", "SPECPROOF_TICKET"])
def test_approve_is_refused_in_an_agents_shell(plain, marker):
    id = plain.new("Feature", "--type", "feature", "--ac", "works")
    assert "approval.refused" in plain("approve", id, "--yes", exit=1, env={marker: "1"}).codes
    assert not plain("show", id).data["approved"]


@pytest.mark.parametrize(
    ("old", "new"),
    [(HALF_IS_EXACT, "it runs"), ("type: feature", "type: chore"), ("## Criteria", "Also delete x.\n## Criteria")],
)
def test_a_spec_edited_after_approval_needs_approval_again(plain, old, new):
    id = plain.feature()
    file = plain.file_of(id)
    plain.write({file: plain.read(file).replace("\n", "\r\n").replace("- AC1", "* [x] ac1")})
    plain("set", id, "stage=planning")
    assert plain("show", id).data["approved"]
    plain.replace(file, old, new)
    assert "spec.changed" in plain("start", id, exit=3).codes
    plain("approve", id, "--yes")
    plain("start", id)
    trail = [plain.read(f".specproof/records/{name}") for name in plain.records() if "approval" in name]
    assert len(trail) == 2 and all('"by": "Tester"' in record for record in trail)


def test_criteria_and_paths_freeze_at_the_claim(plain):
    id = plain.started("--ac", "works", "--path", "notes.txt")
    plain.write({"other.txt": "changed\n"})
    plain.replace(plain.file_of(id), "## Criteria\n- AC1: works", "")
    plain("set", id, "paths=", env=AGENT)
    assert {"spec.changed", "scope.outside", "proof.missing"} <= plain("submit", id, exit=1).codes
    plain("approve", id, "--yes")
    plain("submit", id)


def test_a_criterion_reworded_after_landing_is_not_proven(project):
    id = project.started("--ac", HALF_IS_EXACT)
    project.write(THE_FIX)
    project("submit", id)
    project.replace(project.file_of(id), HALF_IS_EXACT, "it cures all ills")
    assert not project("show", id).data["criteria"][0]["proven"]
    assert "spec.changed" in project("ship", exit=1).codes


def test_no_back_door_loosens_the_test_command(project):
    saved = project.read(CONFIG)
    project.write({"calc.py": BROKEN})
    doors = [
        lambda: project.replace(CONFIG, "python -m pytest", "true"),
        lambda: project("config", "test.command=true"),
        lambda: project("init", "--yes", "--test", "true", exit=3),
        lambda: project("init", "--yes", "--force", "--test", "true", exit=3),
        lambda: (project.write({CONFIG: None}), project("init", "--yes", "--test", "true", exit=3)),
    ]
    for door in doors:
        door()
        assert "'python -m pytest' -> 'true'" in project("submit", "-m", "x", exit=3).about("config.changed")
        project.write({CONFIG: saved})
    assert "tests.failing" in project("submit", "-m", "x", exit=1).codes
    project.configure("test.command=true")
    assert project("submit", "-m", "x").data["checked_by"] == "exit code"


def test_an_agent_cannot_grant_itself_git_or_undo_a_persons_decision(plain):
    for command in (("config", "git=commit"), ("init", "--yes", "--git", "commit"), ("commit",)):
        assert "approval.refused" in plain(*command, exit=1, env=AGENT).codes
    assert plain("config", "git").data["settings"] == {"git": "read"}
    plain.configure("test.command=true")
    assert "approval.refused" in plain("undo", 2, exit=1, env=AGENT).codes
    plain("config", "git=commit")
    assert "commit" not in plain.read(CONFIG) and "grants" not in plain.git("status", "--porcelain", "-uall")


def test_config_edits_keep_comments_unknown_keys_and_line_endings(plain):
    before = "\ufeff" + plain.read(CONFIG).replace("[test]", "[mine]\nx = 1 # keep\n\n[test]").replace("\n", "\r\n")
    plain.write({CONFIG: before})
    plain("config", "test.timeout=30")
    assert plain.read(CONFIG) == before.replace("600", "30")
    assert plain("config", "--reset", "test.timeout", "run.repairs=1").data["settings"] == {
        "test.timeout": 600,
        "run.repairs": 1,
    }
    assert "\n" not in plain.read(CONFIG).replace("\r\n", "")
    for bad in ("run.repairs=9", "test.timeout=soon", "test.timout=1", "git=push", "workspace.copy=../x"):
        assert "config.invalid" in plain("config", bad, exit=1).codes


@pytest.mark.parametrize(
    ("new", "cause"),
    [("timeout = ", "not valid TOML"), ('timeout = "soon"', "test.timeout"), ("timout = 5", "did you mean")],
)
def test_a_malformed_config_is_named_with_its_line_and_never_overwritten(plain, new, cause):
    id = plain.new()
    plain.replace(CONFIG, "timeout = 600", new)
    damaged = plain.read(CONFIG)
    for command in (("start", id), ("config", "name=x"), ("init", "--yes")):
        fault = plain(*command, exit=1).about("config.malformed")
        assert f"{CONFIG}:9:" in fault and cause in fault
    assert plain.read(CONFIG) == damaged
    assert plain.status(id) == "todo"


def test_an_agent_cannot_set_its_way_out_of_an_approval(plain):
    id = plain.new("Feature", "--type", "feature", "--ac", "works")
    child = plain.new("Child", "--parent", id)
    assert "approval.refused" in plain("set", id, "type=chore", exit=1, env=AGENT).codes
    assert "approval.refused" in plain("set", child, "parent=", exit=1, env=AGENT).codes
    plain("set", id, "type=chore")


def test_a_manual_criterion_can_be_attested_after_its_ticket_file_is_gone(plain):
    id = plain.started("--ac", "(manual) reads well")
    plain.write({"notes.txt": "changed\n"})
    plain("submit", id, exit=3)
    plain.write({plain.file_of(id): None})
    assert plain("approve", f"{id}.AC1", "--yes").data["status"] == "done"
