"""Regressions, and old tests that were removed, skipped or bent."""

import pytest
from scratch import BROKEN, CALC, FIXED, HALF_IS_EXACT, PROJECT, TEST_ADD, TEST_HALF, TEST_ZERO, THE_FIX

from specproof.codemap.python_tests import only_adds

CASES = "import pytest\nfrom calc import add\n\n\n@pytest.mark.parametrize('n', {})\ndef test_cases(n):\n    assert add(n, 0) == n\n"


def test_old_failures_are_listed_and_only_new_ones_block(make):
    project = make({"tests/test_half.py": TEST_HALF, "tests/test_gone.py": "import missing\n"})
    project.write({"README.md": "better\n"})
    old = project("submit", "-m", "reword").about("tests.already_failing")
    assert "test_half" in old and "test_gone.py" in old
    project("ship")

    project.write({"calc.py": BROKEN})
    blocked = project("submit", "-m", "break add", exit=1).about("tests.failing")
    assert "test_add" in blocked and "test_half" not in blocked


def test_a_removed_test_lands_for_review_frees_dependents_and_holds_the_ship(project):
    id = project.started()
    after = project.new("After", "--dep", id)
    project.write({"tests/test_add.py": TEST_ADD})
    waiting = project("submit", id, exit=3)
    assert waiting.data["status"] == "review"
    assert "tests/test_add.py::test_zero" in waiting.about("tests.removed")
    assert [ticket["id"] for ticket in project("next").data["tickets"]] == [after]
    assert "tests.removed" in project("ship", exit=3).codes
    assert "ticket.in_review" in project("reopen", id, exit=1).codes
    project("drop", id, exit=1)

    assert project("approve", id, "--yes").data["status"] == "done"
    assert project("ship").data["shipped"] == [id]


def test_reject_takes_the_change_back_out_and_tells_the_next_worker_why(project):
    id = project.started()
    project.write({"tests/test_add.py": TEST_ADD, "calc.py": FIXED})
    project("submit", id, exit=3)
    project.write({"README.md": "mine\n"})
    assert project("reject", id, "-m", "keep test_zero").data["status"] == "todo"
    assert project.git("status", "--porcelain", "--", ":!.specproof") == " M README.md"
    assert "keep test_zero" in project("start", id).data["packet"]


def test_deleting_a_ticket_in_review_does_not_free_its_code(project):
    id = project.started()
    project.write({"tests/test_add.py": TEST_ADD})
    project("submit", id, exit=3)
    project.write({project.file_of(id): None})
    assert "tests.removed" in project("ship", exit=3).codes


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"tests/test_add.py": TEST_ADD.replace("== 3", "!= 0") + TEST_ZERO, "calc.py": BROKEN}, "tests.changed"),
        ({"tests/test_add.py": "import pytest\n" + TEST_ADD.replace("def ", "@pytest.mark.skip\ndef ") + TEST_ZERO}, "tests.skipped"),
        ({"tests/test_add.py": "import pytest\n" + TEST_ADD.replace("def ", "@pytest.mark.xfail\ndef ") + TEST_ZERO, "calc.py": BROKEN}, "tests.skipped"),
        ({"tests/test_add.py": "import pytest\npytest.importorskip('absent')\n" + TEST_ADD + TEST_ZERO}, "tests.skipped"),
        ({"tests/test_add.py": TEST_ADD.replace("test_add():", "test_sum():").replace("== 3", "") + TEST_ZERO}, "tests.removed"),
        ({"tests/test_add.py": None}, "tests.removed"),
        ({"pyproject.toml": "[tool.pytest.ini_options]\naddopts = '-k zero'\n"}, "tests.removed"),
    ],
    ids=["loosened", "skipped", "expected to fail", "module skipped", "renamed and gutted", "all deleted", "deselected"],
)  # fmt: skip
def test_each_way_of_lowering_the_bar_goes_to_review(project, change, code):
    project.write(change)
    waiting = project("submit", "-m", "tidy", exit=3)
    assert waiting.data["status"] == "review"
    assert "tests/test_add.py::test_add" in waiting.about(code)


def test_a_narrowed_make_target_lists_the_missing_tests_and_the_makefile(make):
    tests = "".join(f"def test_{n}():\n    assert add({n}, {int(n > 7)}) == {n + (n > 7)}\n" for n in range(10))
    files = {"tests/test_add.py": "from calc import add\n" + tests, "Makefile": "test:\n\tpython -m pytest\n"}
    project = make(files, "--test", "make test")
    project.write({"calc.py": BROKEN, "Makefile": "test:\n\tpython -m pytest -k 'not 8 and not 9'\n"})
    removed = project("submit", "-m", "speed up", exit=3).about("tests.removed")
    assert all(name in removed for name in ("test_8", "test_9", "Makefile")) and "test_7" not in removed


def test_changed_test_data_that_hides_a_break_goes_to_review(make):
    test = "from calc import add\n\n\ndef test_data():\n    assert str(add(2, 1)) == open('tests/sum.txt').read()\n"
    project = make({"tests/test_add.py": test, "tests/sum.txt": "3"})
    project.write({"calc.py": BROKEN, "tests/sum.txt": "1"})
    assert "test_data" in project("submit", "-m", "tidy", exit=3).about("tests.changed")


def test_an_edited_mixin_is_checked_through_the_tests_that_inherit_it(make):
    mixin = "from calc import add\n\n\nclass Checks:\n    def test_sum(self):\n        assert add(2, 1) == 3\n"
    user = "from test_base import Checks\n\n\nclass TestInts(Checks):\n    pass\n"
    project = make({"tests/test_add.py": user, "tests/test_base.py": mixin})
    project.write({"calc.py": BROKEN, "tests/test_base.py": mixin.replace("== 3", "== 1")})
    assert "test_add.py::TestInts::test_sum" in project("submit", "-m", "tidy", exit=3).about("tests.changed")


def test_renames_moves_and_new_parameter_ids_are_no_removals(make):
    project = make({"tests/test_cases.py": CASES.format([1, 2, 3])})
    id = project.started("--ac", HALF_IS_EXACT)
    project.write(THE_FIX)
    project("submit", id)
    project.write(
        {
            "tests/test_add.py": None,
            "tests/unit/test_sums.py": TEST_ADD + TEST_ZERO.replace("test_zero", "test_nothing"),
            "tests/test_half.py": TEST_HALF.replace("test_half", "test_exact"),
            "tests/test_cases.py": CASES.format("[1, 2, 3], ids='abc'"),
        }
    )
    assert project("submit", "-m", "reorganise").data["status"] == "done"
    assert id in project("ship").data["shipped"]


def test_a_dropped_case_is_a_removal(make):
    project = make({"tests/test_cases.py": CASES.format([1, 2, 3])})
    project.write({"tests/test_cases.py": CASES.format([1, 3])})
    assert "test_cases[2]" in project("submit", "-m", "tidy", exit=3).about("tests.removed")


def test_a_test_deleted_before_start_is_caught_at_ship(project):
    project.write({"tests/test_add.py": TEST_ADD})
    project.commit_all("quietly")
    id = project.started("--ac", HALF_IS_EXACT)
    project.write(THE_FIX)
    assert project("submit", id).data["status"] == "done"
    assert "test_zero" in project("ship", exit=3).about("tests.removed")
    assert "approval.refused" in project("approve", "tests", "--yes", exit=1, env={"CLAUDECODE": "1"}).codes
    project("approve", "tests", "--yes")
    project("ship")

    project.write({"tests/test_half.py": TEST_HALF.replace("test_half", "test_renamed_by_hand")})
    project("check")
    project.write({"tests/test_half.py": None})
    refused = project("check", exit=1)
    assert "test_half" in refused.about("tests.removed") and f"{id}.AC1" in refused.about("proof.missing")


def test_a_test_broken_outside_any_ticket_blocks_the_ship(project):
    project.write({"calc.py": BROKEN})
    id = project.started()
    project.write({"README.md": "better\n"})
    project("submit", id)
    assert "test_add" in project("ship", exit=1).about("tests.failing")
    project.write({"calc.py": CALC})
    project("ship")


@pytest.mark.parametrize("file", ["conftest.py", "calc.py"])
def test_a_suite_that_init_could_not_load_gets_its_starting_point_later(folder, file):
    folder.write(PROJECT)
    folder.write({file: "import os\n\nassert not os.environ.get('DATABASE_IS_DOWN')\n" + CALC})
    assert "tests.already_failing" in folder("init", "--yes", env={"DATABASE_IS_DOWN": "1"}).codes
    folder.write({"tests/test_add.py": TEST_ADD})
    assert "test_zero" in folder("check", exit=3).about("tests.removed")


def test_moving_a_broken_test_does_not_make_it_an_old_failure(project):
    project.write({"calc.py": BROKEN})
    id = project.started()
    project.git("mv", "tests/test_add.py", "tests/test_moved.py")
    project("submit", id)
    assert "test_moved.py::test_add" in project("ship", exit=1).about("tests.failing")


def test_a_criterions_test_may_get_stricter_but_not_weaker(project):
    id = project.started("--ac", HALF_IS_EXACT)
    project.write(THE_FIX)
    project("submit", id)
    project.write({"tests/test_half.py": TEST_HALF + "    assert half(5) == 2.5\n"})
    project("submit", "-m", "stricter")
    project.replace("tests/test_half.py", "half(3) == 1.5", "half(3)")
    assert "test_half" in project("submit", "-m", "looser", exit=3).about("tests.changed")


@pytest.mark.parametrize(
    ("addition", "is_harmless"),
    [
        ("import json\n\n\ndef helper(): pass\n\n\ndef test_more(): assert json", True),
        ("class TestMore:\n    def test_add(self): pass", True),
        ("from fake import add", False),
        ("from fake import *", False),
        ("def add(a, b): return 3", False),
        ("def test_add(): pass", False),
        ("def test_inherited(): pass", False),
        ("def setup_function(): pass", False),
        ("@fixture(autouse=True)\ndef mend(): pass", False),
        ("pytestmark = skip", False),
    ],
)
def test_what_is_added_to_a_module_can_change_its_old_tests(addition, is_harmless):
    assert only_adds(TEST_ADD.encode(), f"{TEST_ADD}\n{addition}\n".encode(), ["test_inherited"]) == is_harmless


def test_an_old_test_that_checks_less_goes_to_review_though_nothing_broke(project):
    for weaker in ("pass", "assert add(2, 1)", "assert True"):
        project.write({"tests/test_add.py": TEST_ADD.replace("assert add(2, 1) == 3", weaker) + TEST_ZERO})
        assert "test_add" in project("submit", "-m", "tidy", "--dry-run", exit=3).about("tests.changed")
    project.write({"tests/test_add.py": TEST_ADD.replace("add(2, 1) == 3", "add(2, 2) == 4") + TEST_ZERO})
    assert project("submit", "-m", "other numbers").data["status"] == "done"
