"""`fix`: an edit made by hand, mended by a scripted worker."""

from scratch import BROKEN, CALC, FIXED, HALF_IS_EXACT, TEST_ADD, TEST_HALF, THE_FIX

HALF_DONE = BROKEN.replace("n // 2", "n / 2")


def test_an_edit_that_passes_starts_no_worker(project):
    project.write(THE_FIX)
    assert project("fix", "--worker-cmd", project.worker({})).data["status"] == "done"
    assert project.calls() == []


def test_the_edit_and_its_repair_land_as_one_change(make):
    project = make(None, "--git", "commit")
    project.write({"calc.py": HALF_DONE, "notes.txt": "mine\n"})
    worker = project.worker(
        {"tests/test_add.py": None}, {"calc.py": FIXED, "tests/test_add.py": project.read("tests/test_add.py")}
    )
    landed = project("fix", "-m", "exact halves", "--worker-cmd", worker)
    assert (landed.data["status"], landed.data["files"]) == ("done", ["calc.py", "notes.txt"])
    first, second = (call["packet"] for call in project.calls())
    assert "test_add" in first and "Failing before" not in first and "removed" in second
    assert project.git("show", "HEAD:calc.py") + "\n" == project.read("calc.py") == FIXED
    assert not project.git("status", "--porcelain", "--", "calc.py", "notes.txt")


def test_the_edit_stays_as_it_is_when_the_worker_cannot_mend_it(project):
    project.write({"calc.py": HALF_DONE})
    stuck = project("fix", "--worker-cmd", project.worker({"calc.py": HALF_DONE + "# tried\n"}), exit=1)
    assert "ticket.blocked" in stuck.codes and project.read("calc.py") == HALF_DONE
    assert (
        "change.reverted"
        in project(
            "run", stuck.data["id"], "--worker-cmd", project.worker({"calc.py": CALC, "notes.txt": "done\n"}), exit=1
        ).codes
    )
    assert project.read("calc.py") == HALF_DONE


def test_a_started_ticket_keeps_its_criteria_and_the_persons_own_removal(project):
    id = project.started("--ac", HALF_IS_EXACT)
    project.write({"calc.py": FIXED, "tests/test_add.py": TEST_ADD})
    landed = project("fix", "--worker-cmd", project.worker({"tests/test_half.py": TEST_HALF}), exit=3)
    assert "changed by hand" in landed.about("tests.removed") and landed.data["criteria"][0]["proven"]
    assert project.status(id) == "review" and len(project.calls()) == 1


def test_a_second_fix_takes_up_the_first_and_leaves_later_edits_out(make):
    project = make(None, "--git", "commit")
    project.write({"calc.py": HALF_DONE})
    id = project("fix", "--worker-cmd", project.worker("answer(outcome='blocked')"), exit=1).data["id"]
    worker = project.worker(f"write({{'calc.py': {FIXED!r}}}); write({{'private.txt': 'mine'}}, MAIN)")
    landed = project("fix", "--worker-cmd", worker)
    assert (landed.data["id"], landed.data["files"]) == (id, ["calc.py"])
    assert project.git("status", "--porcelain", "private.txt") == "?? private.txt"
    project("restore", landed.data["before_repair"])
    assert project.read("calc.py") == HALF_DONE
