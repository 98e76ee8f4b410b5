"""Linking tests to criteria, and deciding whether they prove them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from specproof.model.problems import Problem, listing
from specproof.model.results import FAILING, SKIPPING, WHOLE_SUITE, Report, function_of, is_whole_suite
from specproof.model.terms import Terms
from specproof.model.ticket import Criterion

STRENGTHS = {
    "failed_before": "failed before, passes now",
    "emptied": "passes now, and fails once the new code is emptied",
    "did_not_load": "passes now; could not run on the old code",
    "kept": "passed before, passes now",
    "adopted": "adopted: passed without a change",
    "exit_code": "exit code only (weaker)",
    "command": "the approved command succeeds",
    "manual": "attested by a person",
}
WhenEmptied = Literal["fails", "passes", "unknown"]


class Link(Struct, frozen=True):
    test: str
    before: str
    """Its verdict on the old code."""


class Proof(Struct, frozen=True, omit_defaults=True):
    criterion: Criterion
    strength: str
    links: tuple[Link, ...] = ()


class Cells(NamedTuple):
    """The runs that proof is read from."""

    baseline: Report
    new: Report
    new_tests_on_old_code: Report
    is_fresh: Callable[[str], bool]
    """Whether a test was added or edited by the change."""
    could_not_run: Callable[[str], bool]
    """Whether a test fails on the old code only for want of something that the change adds."""
    when_emptied: Callable[[Sequence[str]], WhenEmptied]
    passes_without_the_change: Callable[[str], bool]
    """For a test that did not load on the old code only because of another beside it."""
    flaky: Collection[str] = ()

    def before(self, test: str) -> str:
        report = self.new_tests_on_old_code
        verdict = report.verdict_of(test) or _function_verdict(report, test)
        is_left_out = report.partial and test in self.baseline.tests and not self.is_fresh(test)
        if verdict is None and (report.trouble or report.exit_code) and not is_left_out:
            return "unloadable"
        # A test that the old code does not define, such as a doctest, did not fail there.
        return verdict or (report.partial and self.baseline.verdict_of(test)) or "absent"

    def shows_change(self, test: str) -> bool:
        before = self.before(test)
        if before in ("failed", "xfailed"):
            return True
        # One new import keeps a whole file from loading, which says nothing about the old tests in it.
        return before in FAILING and (self.baseline.verdict_of(test) != "passed" or self.is_fresh(test))

    def strength(self, tests: Sequence[str]) -> str:
        """How well these tests show the change, or "" if they do not."""
        telling = [test for test in tests if self.shows_change(test)]
        if telling and all(map(self.could_not_run, telling)):
            found = {"fails": "emptied", "passes": "", "unknown": "did_not_load"}[self.when_emptied(telling)]
        elif any(self.before(test) in ("failed", "xfailed") for test in telling):
            found = "failed_before"
        else:
            found = "did_not_load" * bool(telling)
        return "exit_code" if found and all(map(is_whole_suite, telling)) else found

    def keeps(self, test: str) -> bool:
        return self.kept(test) or (self.before(test) == "unloadable" and self.passes_without_the_change(test))

    def kept(self, test: str) -> bool:
        before = self.before(test)
        unchanged_and_passed = self.baseline.verdict_of(test) == "passed" and not self.is_fresh(test)
        return before == "passed" or (before == "unloadable" and unchanged_and_passed)


def matching(selector: str, tests: Sequence[str]) -> list[str]:
    """The tests that `selector` names, taking the most exact reading that matches anything."""
    selector = selector.strip().removeprefix("./")
    readings: list[Callable[[str], bool]] = [
        lambda test: selector in (test, function_of(test)),
        lambda test: test.endswith(f"::{selector}") or function_of(test).endswith((f"::{selector}", f"/{selector}")),
        lambda test: selector in test,
    ]
    for reading in readings:
        if selector and (found := [test for test in tests if reading(test)]):
            return found
    return []


def named_tests(terms: Terms, proves: Mapping[str, Sequence[str] | str], new: Report) -> dict[str, list[str]]:
    """Every test that a link could mean, by criterion."""
    return {
        name: [test for selector in selectors for test in _candidates(selector, new)]
        for name, selectors in _selectors(terms, proves).items()
    }


def judge(terms: Terms, proves: Mapping[str, Sequence[str] | str], cells: Cells) -> tuple[list[Proof], list[Problem]]:
    """Judges the criteria that are proven by tests."""
    proofs, problems = [], []
    if unknown := [name for name in proves if terms.name_of(name) is None]:
        message = f"{listing(unknown)} is not an open criterion of this ticket"
        problems.append(Problem("proof.unknown", message, f"link only these: {listing(terms.criteria) or 'none'}"))
    selectors = _selectors(terms, proves)
    alone = sum(criterion.kind == "default" for criterion in terms.criteria.values()) == 1
    for name, criterion in terms.criteria.items():
        if criterion.kind not in ("default", "keep"):
            continue
        if selectors.get(name):
            tests, faults = _resolve(name, selectors[name], cells.new)
        else:
            tests, faults = _link_unasked(name, cells, may_link=alone and criterion.kind == "default")
        faults = faults or _faults(name, criterion, tests, cells)
        strength = "" if faults else _kept(tests) if criterion.kind == "keep" else cells.strength(tests)
        problems.extend(faults or [_empty(name, tests)] * (not strength))
        if strength:
            links = tuple(
                Link(test, "passed" if criterion.kind == "keep" or cells.kept(test) else cells.before(test))
                for test in tests
            )
            proofs.append(Proof(criterion, strength, links))
    return proofs, problems


def unsteady(name: str, tests: Sequence[str]) -> Problem:
    message = f"{name} is not proven: {listing(tests)} is flaky; it both failed and passed on the same code"
    return Problem("tests.flaky", message, "make it steady; running it again does not clear this, but an edit can")


def _selectors(terms: Terms, proves: Mapping[str, Sequence[str] | str]) -> dict[str, list[str]]:
    selectors: dict[str, list[str]] = {}
    for typed, given in proves.items():
        if name := terms.name_of(typed):
            selectors.setdefault(name, []).extend([given] if isinstance(given, str) else given)
    return selectors


def _candidates(selector: str, new: Report) -> list[str]:
    if found := matching(selector, [test for test in new.tests if test not in new.whole_suites]):
        return found
    suites = [suite for suite in new.whole_suites if selector.strip().startswith(suite.removesuffix(WHOLE_SUITE))]
    return sorted(suites, key=len)[-1:] or (new.whole_suites if len(new.tests) == 1 else [])


def _resolve(name: str, selectors: Sequence[str], new: Report) -> tuple[list[str], list[Problem]]:
    tests, problems = [], []
    for selector in selectors:
        found = _candidates(selector, new)
        functions = list(dict.fromkeys(map(function_of, found)))
        if len(functions) == 1:
            tests.extend(found)
        elif functions:
            problems.append(_missing(name, f"{selector!r} matches several tests: {listing(functions)}"))
        elif new.verdict_of(selector) in SKIPPING:
            problems.extend(_skipped(name, [selector]))
        else:
            problems.append(_missing(name, f"{selector!r} matches no test that ran, so nothing was checked"))
    return list(dict.fromkeys(tests)), problems


def _link_unasked(name: str, cells: Cells, *, may_link: bool) -> tuple[list[str], list[Problem]]:
    passing = [test for test, result in cells.new.tests.items() if result.verdict == "passed"]
    telling = [test for test in passing if cells.shows_change(test)]
    if may_link and telling:
        return telling, []
    if not may_link:
        hint = f"; these pass only with the change: {listing(telling, 5)}" if telling else ""
        return [], [_missing(name, f"no test is linked to it, so nothing was checked{hint}")]
    skipped = [test for test, result in cells.new.everything().items() if result.verdict in SKIPPING]
    if fresh_skips := [test for test in skipped if cells.baseline.verdict_of(test) not in SKIPPING]:
        return [], _skipped(name, fresh_skips)
    if red := [test for test in cells.new.failures() if cells.baseline.verdict_of(test) is None]:
        return [], [_missing(name, f"the new tests fail: {listing(red, 5)}", "make those tests pass")]
    if idle := [t for t in passing if cells.baseline.verdict_of(t) != "passed" or cells.is_fresh(t)]:
        return [], [_vacuous(name, idle)]
    why = "no test passes now that does not pass on the old code, so nothing was checked"
    return [], [_missing(name, why + (f"; skipped: {listing(skipped, 5)}" if skipped else ""))]


def _faults(name: str, criterion: Criterion, tests: list[str], cells: Cells) -> list[Problem]:
    if skipped := [test for test in tests if cells.new.verdict_of(test) in SKIPPING]:
        return _skipped(name, skipped)
    if failing := [test for test in tests if cells.new.verdict_of(test) != "passed"]:
        return [_missing(name, f"its tests fail: {listing(failing)}", "make those tests pass")]
    if flaky := [test for test in tests if test in cells.flaky]:
        return [unsteady(name, flaky)]
    if criterion.kind == "keep":
        if broken := [test for test in tests if not cells.keeps(test)]:
            why = f"it keeps old behaviour, but {listing(broken)} does not pass on the old code, or cannot run there"
            return [_missing(name, why, "link a test that passes on the old code too")]
    elif not any(cells.shows_change(test) for test in tests):
        return [_vacuous(name, tests)]
    return []


def _kept(tests: Sequence[str]) -> str:
    return "exit_code" if all(map(is_whole_suite, tests)) else "kept"


def _function_verdict(report: Report, test: str) -> str | None:
    """For a case whose id differs between runs, as one made from a path or a clock does."""
    verdicts = {report.tests[case].verdict for case in report.cases.get(function_of(test), ())}
    return "passed" if "passed" in verdicts else min(verdicts, default=None)


def _missing(name: str, why: str, mend: str = "") -> Problem:
    mend = mend or f"write a test for {name} and link it: `--proves {name}=TEST`, or `proves` in the result file"
    return Problem("proof.missing", f"{name} is not proven: {why}", mend)


def _skipped(name: str, tests: Sequence[str]) -> list[Problem]:
    return [
        Problem("tests.skipped", f"skipped, which is never a pass: {listing(tests)}", "make those tests run"),
        _missing(name, "its tests were skipped, so nothing was checked", "make those tests run"),
    ]


def _empty(name: str, tests: Sequence[str]) -> Problem:
    why = f"{listing(tests)} could not run on the old code, and still passes once the new code is emptied"
    return Problem("proof.vacuous", f"{name} is not proven: {why}", "assert on what the new code returns or does")


def _vacuous(name: str, tests: Sequence[str]) -> Problem:
    return Problem(
        "proof.vacuous",
        f"{name} is not proven: {listing(tests)} does not fail on the old code, so it does not show the change",
        "write a test that fails without the change; an edit among the tests' own files is on both sides",
    )
