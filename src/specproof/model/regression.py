"""Whether a change broke anything, and which old tests it removed, skipped or bent."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from specproof.model.problems import Problem, count, listing
from specproof.model.proof import matching
from specproof.model.results import FAILING, WHOLE_SUITE, Report, file_of, function_of, is_whole_suite
from specproof.model.roster import Comparison, follow

WORDING = {
    "removed": "removed",
    "skipped": "now skipped",
    "changed": "weakened, or passing only because tests were edited",
}
_FAILURES_SHOWN = 3


class Concern(Struct, frozen=True, omit_defaults=True):
    """Often legitimate, so it neither passes nor stalls the work: a person looks at it."""

    kind: Literal["removed", "skipped", "changed"]
    test: str
    reason: str = ""
    proves: tuple[str, ...] = ()
    """The landed criteria that rest on it."""
    body: str = ""
    """A digest of the test as the change left it, where that is known."""

    def describe(self) -> str:
        return self.test + (f" (which proves {listing(self.proves, 3)})" if self.proves else "")


def run_problems(report: Report) -> list[Problem]:
    """Why this run shows nothing at all."""
    unfinished = next((f" in {test}" for test, result in report.tests.items() if result.verdict == "unfinished"), "")
    code = "tests.failing" if report.exit_code else "tests.none"
    match report.trouble:
        case "timeout":
            code, message = "tests.timeout", f"the tests timed out{unfinished} and were ended"
            mend = "fix what hangs, or raise the limit: specproof config test.timeout=SECONDS"
        case "flood":
            code, message = "tests.output", f"the tests printed without end{unfinished} and were ended"
            mend = "fix what keeps printing"
        case "missing":
            code, message = "toolchain.broken", "the test runner is missing, so nothing was checked"
            mend = "install it in the project's environment, or: specproof config test.command=COMMAND"
        case "cut":
            code, message = "tests.none", "the test report is cut short or cannot be read, so nothing was checked"
            mend = "make the test command write its whole report"
        case "incomplete":
            message = (
                f"the test command ended (exit {report.exit_code}) without a complete report, so nothing was checked"
            )
            mend = "make the test command run to its end"
        case _:
            return rewriting_problems("the test command", report)
    return [Problem(code, message, mend, report.output)]


def rewriting_problems(check: str, report: Report) -> list[Problem]:
    message = f"{check} changed the code that it should only judge: {listing(report.rewritten)}"
    mend = "look at those files, since it may have changed yours too; then make it write elsewhere, or untrack them"
    return [Problem("check.rewrites", message, mend)] if report.rewritten else []


def flaky_problems(tests: Collection[str]) -> list[Problem]:
    message = f"both failed and passed on the same code: {listing(sorted(tests))}"
    mend = "make it steady; running it again does not clear this, but an edit to the test or the code can"
    return [Problem("tests.flaky", message, mend)] if tests else []


def failure_problems(report: Report, comparison: Comparison, *, failed_outside_before: bool) -> list[Problem]:
    if failed := [suite for suite in report.whole_suites if report.verdict_of(suite) != "passed"]:
        whose = f" in {listing(suite.removesuffix(WHOLE_SUITE) or './' for suite in failed)}" * (
            failed != [WHOLE_SUITE]
        )
        message = f"the test command fails{whose} (exit {report.exit_code})"
        if failed_outside_before:
            message += "; it failed before too, but an exit code cannot tell old failures from new ones"
        return [Problem("tests.failing", message, "make the test command pass", report.output)]
    if report.loads_nothing:
        unloadable = [module for module, result in report.modules.items() if result.verdict == "unloadable"]
        message = "the tests do not compile or load, so nothing was checked"
        return [Problem("tests.failing", message, "mend that error", failure_details(report, unloadable))]
    if failing := comparison.new_failures:
        counts = report.counts()
        message = f"{counts['failed']} failed, {counts['passed']} passed; newly failing: {listing(failing)}"
        return [Problem("tests.failing", message, "make those tests pass", failure_details(report, failing))]
    if report.fails_outside_tests and not failed_outside_before:
        message = f"no test failed, but the test command did (exit {report.exit_code})"
        return [Problem("tests.failing", message, "make the test command pass", report.output)]
    return []


def failing_more(comparison: Comparison, baseline: Report, report: Report) -> list[str]:
    """A test that failed already does not excuse more of its subtests failing."""
    known = (test for test in comparison.old_failures if test in report.tests and test in baseline.tests)
    return [test for test in known if report.tests[test].failed_subtests > baseline.tests[test].failed_subtests]


def failure_details(report: Report, tests: Sequence[str]) -> str:
    results = [(test, report.result_of(test)) for test in tests[:_FAILURES_SHOWN]]
    return "\n\n".join(f"{test}\n{result.detail}".strip() for test, result in results if result)


def old_failure_warnings(report: Report, comparison: Comparison, *, failed_outside_before: bool) -> list[Problem]:
    warnings = []
    if report.fails_outside_tests and failed_outside_before and report.names_tests:
        message = f"apart from its tests, the test command fails (exit {report.exit_code}), as it did before"
        warnings.append(
            Problem("tests.already_failing", message, "mend that step, so that it is checked again", report.output)
        )
    if not comparison.old_failures:
        return warnings
    message = f"{count(len(comparison.old_failures), 'test')} failed before too: {listing(comparison.old_failures)}"
    return [*warnings, Problem("tests.already_failing", message, 'specproof new "Fix the failing tests" --type issue')]


def concerns_of(
    comparison: Comparison, baseline: Report, new: Report, old_tests_on_new_code: Report, edited: Collection[str]
) -> list[Concern]:
    """`edited` holds the files of the old tests that the change rewrote or deleted."""
    removed = [test for function in comparison.removed for test in _lost_cases(function, baseline, new)]
    listed = {*removed, *comparison.removed, *comparison.skipped}
    changed = []
    for test, result in old_tests_on_new_code.everything().items():
        now = follow(test, comparison.renamed)
        if result.verdict == "passed" or not listed.isdisjoint((test, now, function_of(test))):
            continue
        if result.verdict in FAILING:
            verdict = new.verdict_of(now)
            is_module = test in old_tests_on_new_code.modules
            # A module whose tests are all listed as removed needs no second mention.
            inside = [function for function in baseline.cases if file_of(function) == test] if is_module else []
            is_left = not (inside and listed.issuperset(inside)) if is_module else function_of(now) in new.cases
            bent = verdict == "passed" or (verdict is None and is_left)
        else:
            # Code that makes an old test skip itself, with an edit to the test that hides it.
            bent = baseline.verdict_of(test) == "passed" and new.verdict_of(now) == "passed"
        if bent:
            changed.append(test or WHOLE_SUITE)
    # A doctest lives in the code, so its old form cannot be run on the new code.
    changed += [
        test
        for test, old in baseline.tests.items()
        if old.examples and test in new.tests and not set(old.examples) <= set(new.tests[test].examples)
    ]
    if not changed and (baseline.trouble or old_tests_on_new_code.trouble):
        changed = sorted(edited)
    return [
        *(Concern("removed", test) for test in removed),
        *(Concern("skipped", test) for test in comparison.skipped),
        *(Concern("changed", test) for test in changed if test not in listed),
    ]


def with_reasons(concerns: Sequence[Concern], reasons: Mapping[str, str]) -> list[Concern]:
    tests = [concern.test for concern in concerns]
    given = {test: why.strip() for name, why in reasons.items() for test in matching(name, tests)}
    # Where the runner gave no single test's name, the worker cannot be expected to guess ours.
    for name, why in reasons.items():
        given |= {t: why.strip() for t in tests if t not in given and (is_whole_suite(t) or name.startswith(t))}
    return [replace(concern, reason=given.get(concern.test, "")) for concern in concerns]


def concern_problems(
    concerns: Sequence[Concern], mend: str, *, needs_person: bool, setup_files: Sequence[str] = ()
) -> list[Problem]:
    cause = f" (the tests' set-up changed in {listing(setup_files)})" if setup_files else ""
    problems = []
    for kind, wording in WORDING.items():
        if of_kind := [concern for concern in concerns if concern.kind == kind]:
            message = f"{wording}: {listing((concern.describe() for concern in of_kind), 30)}{cause}"
            reasons = "\n".join(f"{concern.test}: {concern.reason}" for concern in of_kind[:30] if concern.reason)
            problems.append(Problem(f"tests.{kind}", message, mend, reasons, needs_person))
    return problems


def _lost_cases(function: str, baseline: Report, new: Report) -> list[str]:
    if function not in new.cases:
        return [function]
    return [test for test in baseline.cases[function] if test not in new.tests]
