"""The emptying check. A test that could not run on the old code shows nothing by failing there.

So the changed functions are emptied, and the test must notice that.
"""

import re
from collections.abc import Collection, Sequence
from functools import cached_property

from specproof.codemap import changes, emptying, languages
from specproof.codemap.emptying import Body
from specproof.engine.rig import Rig
from specproof.engine.sides import Sides
from specproof.engine.test_bodies import Bodies
from specproof.model.proof import WhenEmptied
from specproof.model.results import Report, function_of

_MOST_RUNS = 7
_Group = tuple[tuple[str, Body], ...]


class Emptying:
    def __init__(self, rig: Rig, sides: Sides, bodies: Bodies, only: Collection[str] | None) -> None:
        self._rig, self._sides, self._bodies, self._only = rig, sides, bodies, only
        self._sources = {
            path: pair for path, pair in sides.sources().items() if languages.suffix_of(path) in languages.MODULES
        }
        self._reports: dict[str, Report] = {}

    def is_about_new_code(self, lines: Sequence[str]) -> bool:
        """Whether complaints about a missing name concern one that the change adds."""
        added = {body.name for _, body in self._functions if body.is_new} | self._new_names
        return not added.isdisjoint(re.findall(r"[\w$]+[?!]?|[\w$]+", " ".join(lines)))

    def outcome(self, tests: Sequence[str]) -> WhenEmptied:
        groups, is_whole = [self._functions] * bool(self._functions), bool(self._functions)
        for number, group in enumerate(groups):
            report = self._run(group) if number < _MOST_RUNS else None
            if report and not report.trouble and all(test in report.tests for test in tests):
                if any(report.verdict_of(test) != "passed" for test in tests):
                    return "fails"
            elif report and report.trouble != "timeout" and len(group) > 1:
                # Emptied code that no longer loads fails every test, the empty ones too.
                groups += _parted(group)
            else:
                is_whole = False
        known = [self._bodies.read(function_of(test)) for test in tests]
        if all(function.digest and not function.assertions for function in known):
            return "passes"
        is_whole = is_whole and not any(emptying.left_out(path, *pair) for path, pair in self._sources.items())
        return "passes" if is_whole and not any(self._pins_data(e) for f in known for e in f.exact) else "unknown"

    def _pins_data(self, assertion: str) -> bool:
        """A constant, a field or a table is part of the change, and has no body to empty."""
        words, emptied = set(re.findall(r"\w+", assertion)), {body.name for _, body in self._functions}
        return words.isdisjoint(emptied) and not words.isdisjoint(self._touched)

    def _run(self, group: _Group) -> Report:
        by_file: dict[str, list[Body]] = {}
        for path, body in group:
            by_file.setdefault(path, []).append(body)
        tree = self._sides.with_contents(
            {path: emptying.emptied(path, self._sources[path][1], bodies) for path, bodies in by_file.items()}
        )
        if tree not in self._reports:
            self._reports[tree] = self._rig.try_out(tree, "with the new code emptied", self._only)
        return self._reports[tree]

    @cached_property
    def _functions(self) -> _Group:
        return tuple(
            (path, body) for path, pair in self._sources.items() for body in emptying.changed_functions(path, *pair)
        )

    @cached_property
    def _touched(self) -> set[str]:
        touched = (changes.touched(path, *pair).names for path, pair in self._sources.items())
        return {name.rpartition(".")[2] for names in touched for name in names}

    @cached_property
    def _new_names(self) -> set[str]:
        names = set()
        for path, (old, _) in self._sources.items():
            names |= set(re.findall(r"\w+", path.rpartition(".")[0])[-2:]) if old is None else set()
        before = b"\n".join(old or b"" for old, _ in self._sources.values()).decode("utf-8", "replace")
        return (names | self._touched) - set(re.findall(r"\w+", before))


def _parted(group: _Group) -> list[_Group]:
    at_load = tuple(each for each in group if each[1].runs_at_load)
    if 0 < len(at_load) < len(group):
        return [tuple(each for each in group if not each[1].runs_at_load), at_load]
    return [group[: len(group) // 2], group[len(group) // 2 :]]
