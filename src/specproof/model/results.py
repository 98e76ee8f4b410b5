"""What one run of a test command showed."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from specproof.model.findings import Findings

Verdict = Literal["passed", "failed", "skipped", "xfailed", "unloadable", "unfinished"]
# The run shows nothing: it hung, printed without end, had no runner, left no complete report, or left a cut one.
Trouble = Literal["", "timeout", "flood", "missing", "incomplete", "cut"]
FAILING = ("failed", "unloadable", "unfinished")
SKIPPING = ("skipped", "xfailed")

WHOLE_SUITE = "(the whole suite)"


class Result(Struct, frozen=True, array_like=True):
    verdict: Verdict
    defined_in: str = ""
    """Where the test's code is, which for an inherited test is not the file in its id."""
    line: int = 0
    cause: str = ""
    """The kind and place of a failure, without the details that vary from run to run."""
    detail: str = ""
    examples: list[int] = []
    """A checksum of each example of a doctest."""
    failed_subtests: int = 0


class Report(Struct, frozen=True, dict=True):
    source: str
    """The runner or the format that named the tests; else "exit code", or "nothing" if nothing ran."""
    tests: dict[str, Result] = {}
    modules: dict[str, Result] = {}
    """Files and classes that could not be loaded, or were skipped as a whole."""
    exit_code: int = 0
    trouble: Trouble = ""
    output: str = ""
    in_workspace: bool = False
    partial: bool = False
    files: tuple[str, ...] = ()
    """The test files, which stand in for the tests where all we have is an exit code."""
    fails_outside_tests: bool = False
    """The command failed and no named test did: a coverage floor, or a later step of a script."""
    loads_nothing: bool = False
    """A whole component does not compile or load."""
    flaky: tuple[str, ...] = ()
    """Tests that both failed and passed on this code."""
    rewritten: tuple[str, ...] = ()
    """Source files that the command changed."""
    findings: Findings = Findings()
    """What a gate read from the command's output."""

    @property
    def names_tests(self) -> bool:
        return self.source not in ("exit code", "nothing")

    @cached_property
    def whole_suites(self) -> list[str]:
        """One stand-in for each component that gives only an exit code."""
        return list(filter(is_whole_suite, self.tests)) if "exit code" in self.source else []

    def result_of(self, test: str) -> Result | None:
        if test in self.tests:
            return self.tests[test]
        for module, result in self.modules.items():
            if not module or test == module or test.startswith((f"{module}::", f"{module}/")):
                return result
        return None

    def verdict_of(self, test: str) -> Verdict | None:
        result = self.result_of(test)
        return result.verdict if result else None

    @cached_property
    def cases(self) -> dict[str, list[str]]:
        """The ids of each function's tests."""
        cases: dict[str, list[str]] = {}
        for test in self.tests:
            cases.setdefault(function_of(test), []).append(test)
        return cases

    def everything(self) -> dict[str, Result]:
        return self.modules | self.tests

    def failures(self) -> dict[str, Result]:
        return {test: result for test, result in self.everything().items() if result.verdict in FAILING}

    def counts(self) -> dict[str, int]:
        verdicts: Counter[str] = Counter(result.verdict for result in self.everything().values())
        return {
            "passed": verdicts["passed"],
            "failed": sum(verdicts[verdict] for verdict in FAILING),
            "skipped": sum(verdicts[verdict] for verdict in SKIPPING),
        }


def merged(reports: Sequence[Report]) -> Report:
    """The components' reports as one."""
    reports = [report for report in reports if report != Report("nothing")]
    if len(reports) < 2:
        return reports[0] if reports else Report("nothing")
    worst = max(reports, key=lambda report: (bool(report.trouble), report.fails_outside_tests, bool(report.exit_code)))
    return replace(
        worst,
        source="+".join(dict.fromkeys(r.source for r in reports if r.source != "nothing")) or "nothing",
        tests={test: result for report in reports for test, result in report.tests.items()},
        modules={module: result for report in reports for module, result in report.modules.items()},
        in_workspace=any(report.in_workspace for report in reports),
        loads_nothing=any(report.loads_nothing for report in reports),
        partial=any(report.partial for report in reports),
        files=tuple(file for report in reports for file in report.files),
        flaky=tuple(test for report in reports for test in report.flaky),
        rewritten=tuple(file for report in reports for file in report.rewritten),
    )


def best_of(first: Report, second: Report) -> tuple[Report, list[str]]:
    """Two attempts at the same run as one, and the tests that passed in one and failed in the other."""
    unlucky = [test for test in second.failures() if first.verdict_of(test) == "passed"]
    lucky = [test for test in first.failures() if second.verdict_of(test) == "passed"]
    return replace(second, tests=second.tests | {test: first.tests[test] for test in unlucky}), [*lucky, *unlucky]


def is_whole_suite(test: str) -> bool:
    return test.endswith(WHOLE_SUITE)


def function_of(test: str) -> str:
    """A test's id without its parameters. Only the part after the file can have any."""
    file, separator, name = test.partition("::")
    return file + separator + name.partition("[")[0] if name.endswith("]") and name[0] != "[" else test


def file_of(test: str) -> str:
    return test.partition("::")[0]
