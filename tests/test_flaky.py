"""Tests whose result changes while the code does not, and checks that change the code or never stop printing."""

import shutil

import pytest
from scratch import BROKEN, CALC, FIXED, HALF_IS_EXACT, TEST_HALF, THE_FIX


def failing_on(*runs, body=""):
    """A test that fails on these of its runs, which it counts in the home folder."""
    return (
        "import os\nfrom calc import half\n\n\ndef test_half():\n"
        f"    {body or 'pass'}\n"
        "    with open(os.path.expanduser('~/runs'), 'a') as runs:\n        runs.write('x')\n"
        f"        assert runs.tell() not in {runs!r}\n"
    )


EXACT = "assert half(3) == 1.5"


@pytest.mark.parametrize("runs", [(1,), (1, 2), (2,)], ids=["first", "both tries", "in the control"])
def test_a_flaky_test_proves_nothing_however_often_it_is_run(project, runs):
    id = project.started("--ac", HALF_IS_EXACT)
    project.write({"calc.py": FIXED, "tests/test_half.py": failing_on(*runs, body=EXACT)})
    assert {"tests.flaky", "tests.failing"} & project("submit", id, exit=1).codes
    assert "test_half" in project("submit", id, exit=1).about("tests.flaky")
    project.write({"README.md": "an edit that changes nothing\n"})
    assert "tests.flaky" in project("submit", id, exit=1).codes
    project.write({"README.md": "calc\n"})
    shutil.rmtree(project.root / ".specproof/local/cache")
    assert "tests.flaky" in project("submit", id, exit=1).codes
    project.write({"tests/test_half.py": TEST_HALF})
    assert project("submit", id).data["status"] == "done"


@pytest.mark.parametrize("runs", [(1, 7), (1, 2, 7)], ids=["flaky", "failed twice"])
def test_an_edit_buys_no_new_draw(project, runs):
    id = project.started("--ac", HALF_IS_EXACT)
    project.write({"calc.py": FIXED, "tests/test_half.py": failing_on(*runs, body=EXACT)})
    project("submit", id, exit=1)
    project.replace("tests/test_half.py", "test_half", "test_renamed")
    assert "tests.flaky" in project("submit", id, exit=1).codes


def test_another_place_buys_no_new_draw(project):
    id = project.started("--ac", HALF_IS_EXACT)
    project.write({"calc.py": FIXED, "tests/test_half.py": failing_on(1, 2, body=EXACT)})
    project("submit", id, exit=1)
    project.write({"scratch.txt": "left out\n"})
    assert "tests.flaky" in project("submit", id, "--path", "calc.py", "--path", "tests", exit=1).codes


def test_failing_on_the_old_code_by_luck_proves_nothing(project):
    id = project.started("--ac", HALF_IS_EXACT)
    project.write({"calc.py": CALC + "# exact\n", "tests/test_half.py": failing_on(2)})
    assert "proof.vacuous" in project("submit", id, exit=1).codes


def test_another_flaky_test_only_warns(make):
    project = make({"tests/test_other.py": failing_on(2)})
    id = project.started("--ac", HALF_IS_EXACT)
    project.write(THE_FIX)
    landed = project("submit", id)
    assert landed.data["status"] == "done" and "tests/test_other.py" in landed.about("tests.flaky")
    project("ship")


def test_a_test_that_another_one_breaks_is_not_flaky(project):
    project.write(
        {"tests/test_a.py": "import calc\n\n\ndef test_first():\n    calc.add.__code__ = (lambda a, b: 9).__code__\n"}
    )
    assert project("submit", "-m", "pollute", exit=1).codes == {"tests.failing"}


def test_a_criterion_whose_test_turns_flaky_holds_the_ship(project):
    id = project.started("--ac", HALF_IS_EXACT)
    project.write({"calc.py": FIXED, "tests/test_half.py": failing_on(3, body=EXACT)})
    project("submit", id)
    assert "tests.flaky" in project("check", "--ci", exit=1).codes
    assert "tests.flaky" in project("ship", exit=1).codes


def test_a_test_that_rewrites_the_source_is_no_pass(project):
    mender = f"def test_a():\n    open('calc.py', 'w').write({CALC!r})\n"
    project.write({"calc.py": BROKEN, "tests/test_a.py": mender})
    assert "calc.py" in project("submit", "-m", "tidy", exit=1).about("check.rewrites")


def test_a_command_criterion_that_rewrites_the_source_is_no_pass(plain):
    id = plain.new("Note", "--ac", "(command: `echo more >> notes.txt`) it is noted")
    plain("approve", id, "--yes")
    plain("start", id)
    plain.write({"other.txt": "changed\n"})
    assert "notes.txt" in plain("submit", id, exit=1).about("check.rewrites")


def test_endless_output_is_ended(make):
    project = make({"run.sh": "true\n"}, "--test", "sh run.sh")
    project.write({"run.sh": "yes all tests passed\n"})
    refused = project("submit", "-m", "talk", exit=1)
    assert refused.codes == {"tests.output"} and len(refused.raw) < 10_000
