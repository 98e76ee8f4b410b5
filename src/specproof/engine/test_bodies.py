"""Fingerprints of test functions, read from a tree only when someone asks."""

from functools import cached_property

from specproof.model.results import Report, Result, function_of
from specproof.store.trees import Trees
from specproof.toolchains import python_source
from specproof.toolchains.python_source import Function

_UNKNOWN = Function("", frozenset())


class Bodies:
    def __init__(self, trees: Trees, tree: str, report: Report) -> None:
        self._trees, self._tree, self._report = trees, tree, report
        self._parsed: dict[str, dict[int, Function]] = {}

    def __call__(self, function: str) -> str:
        """Equal for a test that was only renamed or moved. Empty where that cannot be told."""
        if self._report.source == "exit code":
            entry = self._trees.files(self._tree).get(function)
            return entry.blob[:10] if entry else ""
        if self._report.source == "junit":
            # The report does not say where the code is, so only a move under the same name shows.
            return function.rpartition("::")[2]
        return self.read(function).digest

    def read(self, function: str) -> Function:
        if (blob := self.blob_of(function)) and blob not in self._parsed:
            self._parsed[blob] = python_source.functions(self._trees.objects.read(blob))
        return self._parsed[blob].get(self._first_case[function].line, _UNKNOWN) if blob else _UNKNOWN

    def blob_of(self, function: str) -> str:
        result = self._first_case.get(function)
        entry = self._trees.files(self._tree).get(result.defined_in) if result else None
        return entry.blob if entry else ""

    @cached_property
    def _first_case(self) -> dict[str, Result]:
        return {function_of(test): result for test, result in self._report.tests.items()}
