"""The two mixed runs: new tests on the old code, and old tests on the new code.

Each is run only if it can differ from a run that is known, and only on the files where it can.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

from specproof.engine import soundness
from specproof.engine.bench import Bench
from specproof.model.results import FAILING, Report, file_of
from specproof.model.test_files import MIXED, TestFiles, runner_settings
from specproof.store.objects import Entry

_NOT_RUN = Report("nothing", partial=True)


class Mixed(NamedTuple):
    new_tests_on_old_code: Report
    old_tests_on_new_code: Report
    edited: list[str]
    """Test files that existed and were rewritten or deleted."""
    setup_files: list[str]
    """Changed runner configuration."""


def run(
    bench: Bench, old: str, new: str, baseline: Report, report: Report, *, needs_proof: bool, linked: Collection[str]
) -> Mixed:
    trees = bench.project.trees
    bench.expects_reports = report.source != "exit code"
    collected = {
        name
        for r in (baseline, report)
        for test, result in r.tests.items()
        if result.defined_in
        for name in (file_of(test), result.defined_in)
    }
    kinds = TestFiles(bench.paths, collected, bench.toolchain.command, bench.config.test.paths)
    tests = {
        path: pair
        for path, pair in trees.changes(old, new).items()
        if path in kinds or _changes_runner(bench, path, pair)
    }
    edited = [path for path, (before, _) in tests.items() if before]
    setup_files = [path for path in tests if kinds.is_setup(path) or path.rpartition("/")[2] in MIXED]
    turned_green = {
        test
        for test, result in report.tests.items()
        if result.verdict == "passed" and baseline.verdict_of(test) in (*FAILING, "xfailed", "skipped")
    }
    only_modules = all(kinds.is_module(path) and not kinds.is_setup(path) for path in tests)
    old_tests_can_differ = bool(tests) and bool(edited or turned_green or not only_modules)

    selections: list[set[str] | None] = [None]
    if report.source == "pytest" and only_modules and not _are_imported(bench, new, edited):
        selections.insert(0, {*tests, *(file_of(test) for test in (*turned_green, *linked))})
    for only in selections:
        on_old = on_new = _NOT_RUN
        if needs_proof and only != set():
            tree = trees.edit(old, {path: after for path, (_, after) in tests.items()})
            on_old = bench.run(tree, "on the old code", where="workspace", only=only)
        if old_tests_can_differ:
            tree = trees.edit(new, {path: before for path, (before, _) in tests.items()})
            on_new = bench.run(tree, "as they were, on the new code", where="workspace", only=only)
        if not any(cell.trouble or cell.failures() or _newly_skips(cell, report) for cell in (on_old, on_new)):
            break
        # A failure counts only if the same tests, in the same place, pass once the change is whole.
        control = bench.run(new, "again, as a control", where="workspace", only=only)
        if not (differing := soundness.differences(report, control, only)):
            break
    else:
        raise soundness.broken(bench, differing, control)
    return Mixed(on_old, on_new, edited, setup_files)


def _newly_skips(cell: Report, report: Report) -> bool:
    return any(r.verdict != "passed" and report.verdict_of(test) == "passed" for test, r in cell.tests.items())


def _changes_runner(bench: Bench, path: str, pair: tuple[Entry | None, Entry | None]) -> bool:
    name = path.rpartition("/")[2]
    if name not in MIXED:
        return False
    before, after = (
        runner_settings(name, bench.project.trees.objects.read(entry.blob) if entry else b"") for entry in pair
    )
    return before != after


def _are_imported(bench: Bench, tree: str, modules: Collection[str]) -> bool:
    """Whether other files build on these test modules, as on a mixin class."""
    if not modules:
        return False
    names = "|".join(re.sub(r"\W", ".", path.rpartition("/")[2].removesuffix(".py")) for path in modules)
    statement = re.compile(rf"^[ \t]*(from|import)[ \t].*\b({names})\b", re.M)
    trees = bench.project.trees
    return any(
        statement.search(trees.objects.read(entry.blob).decode("utf-8", "replace"))
        for path, entry in trees.files(tree).items()
        if "test" in path and path.endswith(".py")
    )
