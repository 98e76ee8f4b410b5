"""The emptying check. A test that could not run on the old code shows nothing by failing there.

So the changed functions are emptied, and the test must notice that.
"""

import re
from collections.abc import Collection, Sequence
from functools import cached_property

from specproof.codemap import changes, emptying, extract, languages
from specproof.codemap.emptying import Body
from specproof.codemap.test_code import Function
from specproof.engine.rig import Rig
from specproof.engine.sides import Sides
from specproof.engine.test_bodies import Bodies
from specproof.model.proof import WhenEmptied
from specproof.model.results import Report, function_of

_MOST_RUNS = 7
_DATA = {"variable", "field"}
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
        is_elsewhere = not is_whole or any(map(self._may_check_the_rest, known))
        return "unknown" if is_elsewhere else "passes"

    def _may_check_the_rest(self, test: Function) -> bool:
        """Constants, fields and tables have no body to empty, and some functions cannot be emptied."""
        if (test.exact or not test.digest) and self._leaves_functions_out:
            return True
        emptied = {body.name for _, body in self._functions}
        for assertion in test.assertions:
            words = set(re.findall(r"\w+", assertion))
            kinds = {self._touched[word] for word in words & self._touched.keys()}
            if words.isdisjoint(emptied) and (kinds & _DATA or (kinds and assertion in test.exact)):
                return True
        return False

    @cached_property
    def _leaves_functions_out(self) -> bool:
        finders = (emptying.left_out, emptying.changes_a_callback)
        return any(find(path, *pair) for path, pair in self._sources.items() for find in finders)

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
    def _touched(self) -> dict[str, str]:
        """The kind of each definition that was added or edited."""
        kinds: dict[str, str] = {}
        for path, (old, new) in self._sources.items():
            names = changes.touched(path, old, new).names
            kinds |= {d.name: d.kind for d in extract.facts_of(path, new).definitions if d.qualified in names}
        return kinds

    @cached_property
    def _new_names(self) -> set[str]:
        names = set()
        for path, (old, _) in self._sources.items():
            names |= set(re.findall(r"\w+", path.rpartition(".")[0])[-2:]) if old is None else set()
        before = b"\n".join(old or b"" for old, _ in self._sources.values()).decode("utf-8", "replace")
        return (names | self._touched.keys()) - set(re.findall(r"\w+", before))


def _parted(group: _Group) -> list[_Group]:
    at_load = tuple(each for each in group if each[1].runs_at_load)
    if 0 < len(at_load) < len(group):
        return [tuple(each for each in group if not each[1].runs_at_load), at_load]
    return [group[: len(group) // 2], group[len(group) // 2 :]]
