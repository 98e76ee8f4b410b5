"""What a change may reach: through calls as far as they can be followed, and through imports beyond that."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from specproof.codemap import callers, languages
from specproof.codemap.changes import Touched
from specproof.codemap.facts import EXTENSION, TOP, TYPES, VALUES
from specproof.codemap.files import subject_of
from specproof.codemap.graph import Graph
from specproof.codemap.mentions import Mentions
from specproof.codemap.resolve import Resolver, Symbol
from specproof.model.test_files import TestFiles

CHANGED, CALLS, NAME, USES = "changed", "calls", "name", "uses"
IMPORTS, NAMESAKE, UNDER = "imports", "namesake", "under"
_MOST_NAMES = 400
# Past these, a name is too common to follow, and imports stand in for it.
_MOST_FILES_USING, _MOST_BY_NAME = 150, 30


class Reach(NamedTuple):
    steps: int
    how: str
    through: str = ""
    """The name that it calls, or the file that it imports."""
    has_tests: bool = False
    is_near: bool = True
    """False if all that is known is that it imports the change by way of other files."""


class Impact:
    def __init__(self, resolver: Resolver, graph: Graph, tests: TestFiles, change: Mapping[str, Touched]) -> None:
        self._resolver, self._graph, self._tests = resolver, graph, tests
        self._families = {languages.of(path).family for path in change}
        self._orphans = {user: path for path in change if path not in graph.uses for user in graph.naming(path)}
        """The files that import a deleted one. The graph, which is of what is there, has no edge for them."""
        self._dependents = graph.dependents([*change, *self._orphans])
        self._wholly = [
            path for path, touched in change.items() if touched.is_whole or self._has_a_value(path, touched)
        ]
        """The files in which the change reaches something that importers use without a call."""
        self.files = {path: Reach(0, CHANGED, has_tests=tests.is_module(path)) for path in change}
        self._follow_calls(change)
        self._add_importers(change)

    def ranked(self) -> list[tuple[str, Reach]]:
        def distance(path: str) -> tuple[object, ...]:
            reach = self.files[path]
            return not reach.is_near, reach.how in (IMPORTS, NAMESAKE, UNDER), reach.steps, reach.how != CALLS, path

        return [(path, self.files[path]) for path in sorted(self.files, key=distance)]

    @cached_property
    def _mentions(self) -> Mentions:
        """It needs the words of every file, which a change to no definition should not wait for."""
        return Mentions(self._resolver)

    def _follow_calls(self, change: Mapping[str, Touched]) -> None:
        resolver = self._resolver
        level: dict[str, list[Symbol]] = {}
        for path, touched in change.items():
            for qualified in touched.names:
                name = qualified.rpartition(".")[2]
                found = resolver.definitions(name, [path]) if path in resolver.index.indexed else []
                level.setdefault(name, []).extend(s for s in found if resolver.definition(s).qualified == qualified)
        seen = {symbol for symbols in level.values() for symbol in symbols}
        steps = asked = 0
        while level and asked < _MOST_NAMES:
            steps, reached = steps + 1, list[Symbol]()
            for name in sorted(level)[: _MOST_NAMES - asked]:
                if steps == 1 or len(resolver.index.using(name)) <= _MOST_FILES_USING:
                    reached += self._callers(name, level[name], steps)
                    reached += self._other_users(name, level[name], steps)
            asked, level = asked + len(level), {}
            for symbol in dict.fromkeys(reached):
                if symbol not in seen:
                    seen.add(symbol)
                    level.setdefault(resolver.definition(symbol).name, []).append(symbol)

    def _callers(self, name: str, targets: list[Symbol], steps: int) -> Iterator[Symbol]:
        resolver = self._resolver
        found = callers.of(resolver, name, targets)
        is_common = sum(caller.tier == callers.NAME for caller in found) > _MOST_BY_NAME
        for caller in found:
            is_sure = caller.tier == callers.RESOLVED
            if is_common and not is_sure and (steps > 1 or caller.file not in self._dependents):
                continue
            onward = self._reach(caller.file, caller.scope, Reach(steps, CALLS if is_sure else NAME, name))
            yield from onward if is_sure or not is_common else ()
        # A field, a property, an operator or a framework's hook is used without being called by its name.
        for target in targets:
            if not found or resolver.definition(target).kind in (*VALUES, "property"):
                yield from resolver.type_of(target)

    def _other_users(self, name: str, targets: list[Symbol], steps: int) -> Iterator[Symbol]:
        """Whatever holds a function, reads a value or derives from a type depends on it too."""
        files = {file for file in self._mentions.files(name) if languages.of(file).family in self._families}
        files &= self._dependents.keys() if len(files) > _MOST_FILES_USING else files
        for file in sorted(files) if len(files) <= _MOST_FILES_USING else ():
            for scope in sorted(self._mentions.scopes(file, name, targets)):
                yield from self._reach(file, scope, Reach(steps, USES, name))

    def _reach(self, file: str, scope: int, reach: Reach) -> list[Symbol]:
        """Notes a place that the change reaches, and gives the definitions whose users it reaches in turn."""
        around = {symbol: self._resolver.definition(symbol) for symbol in self._around(file, scope)}
        is_test = self._tests.is_module(file) or any(d.name == "tests" for d in around.values())
        known = self.files.setdefault(file, reach)
        self.files[file] = known._replace(has_tests=known.has_tests or is_test)
        types = [symbol for symbol, d in around.items() if d.kind in (*TYPES, EXTENSION)]
        if is_test:
            # Other tests may inherit these, or borrow a helper.
            return [*around][-1:] if self._graph.used_by.get(file) else []
        if not around and reach.how != NAME:
            self._wholly.append(file)
        return [symbol for symbol in around if symbol not in types][-1:] or types[:1]

    def _around(self, file: str, scope: int) -> list[Symbol]:
        """Innermost first."""
        around = []
        while scope != TOP:
            around.append(Symbol(file, scope))
            scope = self._resolver.definition(around[-1]).scope
        return around

    def _add_importers(self, change: Mapping[str, Touched]) -> None:
        felt = self._graph.dependents([*self._wholly, *self._orphans])
        # A runner's set-up and a package's own file are loaded for all below them, without an import.
        unasked = [path for path in {*felt, *self.files} if self._tests.is_setup(path)]
        unasked += [path for path in self._wholly if PurePosixPath(path).name == languages.of(path).package_file]
        governed = self._graph.below(sorted(unasked))
        felt |= self._graph.dependents(governed)
        stems = {subject_of(path): path for path in change if not self._tests.is_module(path)}
        namesakes = {
            p: stems[subject_of(p)] for p in self._graph.uses if self._tests.is_module(p) and subject_of(p) in stems
        }
        for path, steps in (felt | dict.fromkeys(namesakes, 1) | self._dependents).items():
            nearer = (used for used in self._graph.uses.get(path, ()) if self._dependents.get(used) == steps - 1)
            ways = {IMPORTS: self._orphans.get(path) or next(nearer, ""), NAMESAKE: namesakes.get(path)}
            ways[UNDER] = governed.get(path)
            how, through = next(((how, file) for how, file in ways.items() if file), (IMPORTS, ""))
            is_near = steps == 1 or path in felt or path in namesakes
            self.files.setdefault(path, Reach(max(steps, 1), how, through, self._tests.is_module(path), is_near))

    def _has_a_value(self, path: str, touched: Touched) -> bool:
        """A constant is read, not called, so calls do not show who uses it."""
        definitions = self._resolver.index.facts(path).definitions if path in self._resolver.index.indexed else ()
        return any(d.kind == "variable" and d.qualified in touched.names for d in definitions)
