"""Parting a change into its tests and its code, to give each the other's old form."""

from collections.abc import Iterable

from specproof.engine.rig import Rig
from specproof.model.results import Report, file_of
from specproof.model.test_files import MIXED, TestFiles, runner_settings
from specproof.store.objects import Entry


class Sides:
    def __init__(self, rig: Rig, old: str, new: str, reports: Iterable[Report]) -> None:
        bench = rig.bench
        self._trees, self.old, self.new = bench.project.trees, old, new
        collected = {
            name
            for report in reports
            for test, result in report.tests.items()
            if result.defined_in
            for name in (file_of(test), result.defined_in)
        }
        self._kinds = TestFiles(bench.paths, collected, rig.toolchain.command, bench.config.test.paths, rig.part.root)
        changes = self._trees.changes(old, new)
        self.tests = {
            path: pair for path, pair in changes.items() if path in self._kinds or self._changes_runner(path, *pair)
        }
        self.code = {path: pair for path, pair in changes.items() if path not in self.tests}

    @property
    def edited(self) -> list[str]:
        """Test files that existed and were rewritten or deleted."""
        return [path for path, (before, _) in self.tests.items() if before]

    @property
    def setup_files(self) -> list[str]:
        """Changed runner configuration."""
        return [path for path in self.tests if self._kinds.is_setup(path) or path.rpartition("/")[2] in MIXED]

    @property
    def has_only_modules(self) -> bool:
        return all(self._kinds.is_module(path) and not self._kinds.is_setup(path) for path in self.tests)

    def new_tests_on_old_code(self) -> str:
        return self._trees.edit(self.old, {path: after for path, (_, after) in self.tests.items()})

    def old_tests_on_new_code(self) -> str:
        return self._trees.edit(self.new, {path: before for path, (before, _) in self.tests.items()})

    def read(self, entry: Entry | None) -> bytes | None:
        return self._trees.objects.read(entry.blob) if entry else None

    def _changes_runner(self, path: str, before: Entry | None, after: Entry | None) -> bool:
        name = path.rpartition("/")[2]
        return name in MIXED and runner_settings(name, self.read(before) or b"") != runner_settings(
            name, self.read(after) or b""
        )
