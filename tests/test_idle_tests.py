"""Tests that cannot run on the old code must notice when the new code is emptied. And `check --strength`."""

import pytest
from scratch import CALC, HALF_IS_EXACT, THE_FIX

MEDIAN = "def median(values):\n    return sorted(values)[len(values) // 2]\n"
DECORATED = "def register(name):\n    return lambda function: function\n\n\n@register('m')\n" + MEDIAN


def a_test(*lines, imports="from stats import *"):
    return f"{imports}\n\n\ndef test_median():\n" + "".join(f"    {line}\n" for line in lines)


@pytest.mark.parametrize("module", [MEDIAN, DECORATED], ids=["plain", "used as it loads"])
def test_a_test_of_a_new_module_must_notice_its_emptying(project, module):
    id = project.started("--ac", "the median is the middle value")
    for idle in ("assert True", "median([1])", "assert callable(median)"):
        project.write({"stats.py": module, "tests/test_median.py": a_test(idle)})
        assert "emptied" in project("submit", id, exit=1).about("proof.vacuous")
    project.write({"tests/test_median.py": a_test("assert median([3, 1, 2]) == 2")})
    assert "emptied" in project("submit", id).data["criteria"][0]["strength"]
    assert project.read("stats.py") == module


def test_failing_for_want_of_a_new_name_is_not_failing(project):
    id = project.started("--ac", "the median is the middle value")
    for idle in ("calc.median([1])", "assert hasattr(calc, 'median')", "assert 'median' in dir(calc)"):
        project.write({"calc.py": CALC + MEDIAN, "tests/test_median.py": a_test(idle, imports="import calc")})
        assert "proof.vacuous" in project("submit", id, exit=1).codes


def test_a_crash_that_is_mended_needs_no_assertion(make):
    project = make({"words.py": "def clean(text):\n    return text.strip()\n"})
    id = project.started("--ac", "None does not crash it")
    project.replace("words.py", "text.strip", "(text or '').strip")
    project.write({"tests/test_words.py": a_test("clean(None)", imports="from words import clean")})
    assert project("submit", id).data["criteria"][0]["strength"] == "failed before, passes now"


@pytest.mark.parametrize("beside", ["", MEDIAN], ids=["alone", "beside a function"])
def test_a_constant_has_no_body_to_empty(project, beside):
    id = project.started("--ac", "the limit is 10")
    project.write({"stats.py": f"LIMIT = 10\n{beside}", "tests/test_median.py": a_test("pass")})
    assert "proof.vacuous" in project("submit", id, exit=1).codes
    project.write({"tests/test_median.py": a_test("assert LIMIT > 9")})
    assert "could not run" in project("submit", id).data["criteria"][0]["strength"]


def test_strength_lists_the_mutants_that_no_linked_test_noticed(project):
    id = project.started("--ac", HALF_IS_EXACT)
    project.write(THE_FIX)
    project.replace("calc.py", "    return n / 2", "    if n > 100:\n        return 50\n    return n / 2")
    for landed in (False, True):
        checked = project("check", "--strength")
        strength = checked.data["strength"]
        assert "proof.weak" in checked.codes and strength["noticed"] and not strength["not_run"]
        assert {(row["file"], row["line"]) for row in strength["survivors"]} == {("calc.py", 6), ("calc.py", 7)}
        if not landed:
            project("submit", id)
    project("ship")
    assert project("check", "--strength").data["strength"]["total"] == 0


def test_strength_stops_at_its_budget(make):
    project = make({"tests/test_slow.py": "import time\n\n\ndef test_slow():\n    time.sleep(1)\n"})
    project.replace("calc.py", "n // 2", "n // 2 + 0 * 1 - 0 * 2")
    strength = project("check", "--strength", "1").data["strength"]
    assert strength["not_run"] == strength["total"] - 1 > 0


def test_a_test_of_old_behaviour_does_not_prove_a_new_function(make):
    helped = "import operator\n\n\ndef _plus(a, b):\n    return operator.add(a, b)\n\n\n"
    project = make({"calc.py": helped + CALC.replace("a + b", "_plus(a, b)")})
    id = project.started("--ac", "the median is the middle value", "--ac", "(keep) sums are as they were")
    sums = "\n\ndef test_sum():\n    assert add(1, 1) == 2\n"
    tests = a_test("assert median([1]) == 1", imports="from calc import add, median") + sums
    project.write({"calc.py": CALC.replace("a + b", "b + a") + MEDIAN, "tests/test_median.py": tests})
    swapped = project("submit", id, "--proves", "AC1=test_sum", "--proves", "AC2=test_median.py::test_median", exit=1)
    assert "AC1" in swapped.about("proof.vacuous") and "AC2" in swapped.about("proof.missing")
    project("submit", id, "--proves", "AC1=test_median.py::test_median", "--proves", "AC2=test_sum")


def test_new_data_may_be_checked_through_a_variable(project):
    id = project.started("--ac", "codes hold a number")
    test = a_test("found = CODE.match('A1')", "assert found[1] == '1'")
    project.write({"stats.py": f"import re\n\nCODE = re.compile('A(1)')\n{MEDIAN}", "tests/test_median.py": test})
    assert project("submit", id).data["status"] == "done"
