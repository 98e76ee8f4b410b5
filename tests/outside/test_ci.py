"""The GitHub Action and the GitLab example. Their scripts really run; the two services are not there."""

import re
import shutil
from pathlib import Path

import pytest
import yaml
from scratch import PROJECT, TEST_ADD

pytestmark = pytest.mark.outside

CHECKOUT = Path(__file__).parents[2]
ACTION = yaml.safe_load((CHECKOUT / "action.yml").read_text())


@pytest.fixture
def pull_request(folder):
    """A clone of a branch that removes a test."""
    folder.write(PROJECT)
    folder.git("init", "-q")
    folder.commit_all()
    folder.git("switch", "-qc", "change")
    folder.write({"tests/test_add.py": TEST_ADD})
    folder.commit_all()
    folder.git("clone", "-q", ".", folder.outside / "job")
    return folder.at(folder.outside / "job")


def test_actionlint_accepts_the_action_and_its_example(folder):
    actionlint = shutil.which("actionlint") or CHECKOUT / ".tools/conda/bin/actionlint"
    example = (CHECKOUT / "examples/github.yml").read_text().replace("OWNER/specproof@main", "./")
    # actionlint reads an action's inputs but not its steps, so those are given to it as a workflow too.
    inputs = {name: {"type": "string", "default": each["default"]} for name, each in ACTION["inputs"].items()}
    steps = {
        "on": {"workflow_call": {"inputs": inputs}},
        "jobs": {"a": {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}},
    }
    folder.git("init", "-q")
    folder.write(
        {"action.yml": (CHECKOUT / "action.yml").read_text(), ".github/workflows/steps.yml": yaml.safe_dump(steps)}
    )
    folder.write({".github/workflows/example.yml": example})
    folder.must(actionlint)
    folder.write({".github/workflows/example.yml": example + "        with:\n          bass: main\n"})
    assert '"bass" is not defined' in folder.shell(actionlint).stdout


def test_the_actions_steps_judge_a_pull_request(pull_request, registry):
    install, check = ACTION["runs"]["steps"]
    summary = pull_request.outside / "summary.md"
    env = {
        "RUNNER_TEMP": str(pull_request.outside),
        "GITHUB_ACTION_PATH": str(CHECKOUT),
        "GITHUB_STEP_SUMMARY": str(summary),
    }
    pull_request.must("bash", "-e", "-c", install["run"], env=env | registry)
    env |= dict.fromkeys(check["env"], "") | {"SPECPROOF_BASE": "main"}
    waiting = pull_request.shell("bash", "-e", "-c", check["run"], env=env)
    assert waiting.returncode == 3 and re.search(r"(?m)^::warning file=tests/test_add.py,.*test_zero", waiting.stdout)
    assert "waits for a person" in summary.read_text()
    pull_request.must(
        "bash", "-e", "-c", check["run"], env=env | {"SPECPROOF_REVIEWED": "true", "SPECPROOF_STRENGTH": "5"}
    )


def test_the_gitlab_job_judges_a_merge_request(pull_request, registry):
    script = "\n".join(yaml.safe_load((CHECKOUT / "examples/gitlab-ci.yml").read_text())["specproof"]["script"])
    env = registry | {"SPECPROOF_SOURCE": str(CHECKOUT), "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main"}
    assert pull_request.shell("bash", "-e", "-c", script, env=env).returncode == 3
    assert "test_zero" in pull_request.read("specproof.md")
    pull_request.must("bash", "-e", "-c", script, env=env | {"CI_MERGE_REQUEST_LABELS": "bug,tests-reviewed"})
