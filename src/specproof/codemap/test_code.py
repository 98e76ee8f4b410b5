"""The test functions of one file, found by what a runner says of them. Only Python's needs no tree-sitter."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple


class Function(NamedTuple):
    digest: str
    """Of its code, without its name, comments and layout. Empty if the code was not found."""
    assertions: frozenset[str] = frozenset()
    exact: frozenset[str] = frozenset()
    """The assertions that pin a value or an error."""
    words: frozenset[str] = frozenset()

    @staticmethod
    def of(digest: str, assertions: Iterable[tuple[str, bool]], code: str) -> "Function":
        found = list(assertions)
        exact = frozenset(text for text, pins in found if pins)
        return Function(digest, frozenset(text for text, _ in found), exact, frozenset(re.findall(r"\w+", code)))


class Entry(NamedTuple):
    titles: tuple[str, ...]
    """Its classes, modules or groups, then its own name."""
    lines: range
    """Where a runner may say that it starts."""
    read: Callable[[], Function]


class Catalogue:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self._by_line: dict[int, list[Entry]] = {}
        self._by_name: dict[str, list[Entry]] = {}
        self._by_titles: dict[str, list[Entry]] = {}
        for entry in entries:
            entry = entry._replace(read=cache(entry.read))
            for line in entry.lines:
                self._by_line.setdefault(line, []).append(entry)
            self._by_name.setdefault(entry.titles[-1], []).append(entry)
            self._by_titles.setdefault(" ".join(entry.titles), []).append(entry)

    def at(self, line: int, name: str = "") -> Entry | None:
        return next((e for e in reversed(self._by_line.get(line, ())) if name in ("", e.titles[-1])), None)

    def named(self, titles: Sequence[str]) -> Entry | None:
        """None if there is a doubt. Some runners join the titles with spaces, and some put a package first."""
        whole = (self._by_titles.get(" ".join(titles[start:])) for start in range(len(titles)))
        found = next(filter(None, whole), None) or self._by_name.get(titles[-1], [])
        return found[0] if len(found) == 1 else None
