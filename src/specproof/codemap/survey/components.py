"""The components of one or several repositories, and which depends on which."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from specproof.codemap import languages
from specproof.codemap.facts import TOP, TYPES
from specproof.codemap.files import folders_up_from
from specproof.codemap.graph import Graph
from specproof.codemap.resolve import Resolver
from specproof.codemap.survey import ordering
from specproof.codemap.survey.findings import Survey
from specproof.codemap.survey.manifests import Dependency, Manifest, canonical

RUN, DEV, IMPORT = "run", "dev", "import"
_ECOSYSTEMS = {".py": "Python", ".pyi": "Python", ".rs": "Cargo", ".go": "Go", ".dart": "pub", ".rb": "Ruby"}
_ECOSYSTEMS |= dict.fromkeys((".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"), "npm")


class Imported(NamedTuple):
    file: str
    module: str
    name: str
    target: str
    """Empty if the module is not in the same repository."""


class Repository:
    """What is needed of its index, so that only one index is open at a time."""

    def __init__(self, base: str, name: str, survey: Survey, resolver: Resolver, graph: Graph) -> None:
        self.base, self.name, self.survey, self.graph = base, name, survey, graph
        self.imports: list[Imported] = []
        self.types: dict[str, dict[str, int]] = {}
        """The line of each type that a file exports."""
        index = resolver.index
        own = {path for path in survey.sources.own if path in index.indexed}
        self.mentioned = {path: set(names) for path, (_, _, names) in index.outlines() if path in own}
        for path in sorted(own):
            facts = index.facts(path)
            exported = (d for d in facts.definitions if d.kind in TYPES and d.is_exported and d.scope == TOP)
            self.types[path] = {each.name: each.line for each in exported}
            for each in (each for each in facts.imports if each.module):
                target = next(iter(resolver.locate(each.module, path)), "")
                self.imports.append(Imported(path, each.module, each.name, target))

    def shown(self, path: str) -> str:
        """From the first repository's root."""
        return posixpath.normpath(posixpath.join(self.base, path))


class Place(NamedTuple):
    component: str
    file: str
    line: int


class Link(NamedTuple):
    user: Place
    needed: str
    kind: str


class Workspace:
    def __init__(self, repositories: Sequence[Repository]) -> None:
        self.repositories = repositories
        self.manifests: dict[str, list[Manifest]] = {}
        """By the folder of their component. Each repository's top is one, even with none."""
        for repository in repositories:
            self.manifests.setdefault(repository.base, [])
            for each in repository.survey.manifests:
                self.manifests.setdefault(repository.shown(each.folder), []).append(
                    each._replace(file=repository.shown(each.file))
                )
        # A Go module's name is a long address.
        wanted = {
            folder: next((m.name for m in manifests if m.name and m.ecosystem != "Go"), "")
            for folder, manifests in self.manifests.items()
        }
        wanted |= {r.base: r.name for r in repositories if not wanted[r.base] and r.name not in wanted.values()}
        taken = Counter(wanted.values())
        self.names = {
            folder: name if name and taken[name] == 1 and name not in wanted else folder
            for folder, name in wanted.items()
        }
        """A name that is missing, or could mean another, gives way to the folder."""
        self._packages: dict[tuple[str, str], set[str]] = {}
        for folder, manifests in self.manifests.items():
            for each in (each for each in manifests if each.name):
                self._packages.setdefault((each.ecosystem, canonical(each.name)), set()).add(self.names[folder])

    def owner(self, shown: str) -> str:
        folders = (folder.rstrip("/") or "." for folder in folders_up_from(shown))
        return next(self.names[folder] for folder in folders if folder in self.names)

    def place(self, repository: Repository, file: str, line: int) -> Place:
        return Place(self.owner(repository.shown(file)), repository.shown(file), line)

    def provider(self, repository: Repository, imported: Imported) -> str:
        """The component that an import leads to, if any."""
        # An installed library wins over a file of its name in some other component.
        library = (self.owner(repository.shown(imported.file)), canonical(imported.module.partition(".")[0]))
        if imported.target and library not in self._libraries:
            return self.owner(repository.shown(imported.target))
        module, ecosystem = (
            imported.module.removeprefix("package:"),
            _ECOSYSTEMS.get(languages.suffix_of(imported.file)),
        )
        starts = [module, *(module[: found.start()] for found in re.finditer(r"[/.]|::", module[:200]))]
        return next(filter(None, (self._named(ecosystem or "", start) for start in starts)), "")

    @cached_property
    def links(self) -> list[Link]:
        """One for each pair: as it is declared, or else as it is first imported."""
        found: dict[tuple[str, str], Link] = {}
        for link in sorted(self._declared(), key=lambda link: link.kind == DEV):
            found.setdefault((link.user.component, link.needed), link)
        for repository in self.repositories:
            for each in repository.imports:
                user, needed = self.owner(repository.shown(each.file)), self.provider(repository, each)
                if needed and needed != user and (user, needed) not in found:
                    line = repository.survey.sources[each.file].line_of(each.module)
                    found[user, needed] = Link(self.place(repository, each.file, line), needed, IMPORT)
        return [found[pair] for pair in sorted(found) if pair[0] != pair[1]]

    @cached_property
    def needs(self) -> dict[str, set[str]]:
        """For the build. A dependency for development does not count where it would close a cycle."""
        needs: dict[str, set[str]] = {name: set() for name in self.names.values()}
        for link in self.links:
            needs[link.user.component].add(link.needed)
        groups = {name: group[0] for group in ordering.groups(needs) for name in group}
        for link in self.links:
            if link.kind == DEV and groups[link.user.component] == groups[link.needed]:
                needs[link.user.component].discard(link.needed)
        return needs

    @cached_property
    def _libraries(self) -> set[tuple[str, str]]:
        declared = ((folder, manifest) for folder, manifests in self.manifests.items() for manifest in manifests)
        return {
            (self.names[folder], canonical(each.name))
            for folder, manifest in declared
            for each in manifest.dependencies
            if not (each.path or self._named(manifest.ecosystem, each.name))
        }

    def _declared(self) -> Iterator[Link]:
        for folder, manifests in self.manifests.items():
            for manifest in manifests:
                for each in manifest.dependencies:
                    if needed := self._at(folder, each) or self._named(manifest.ecosystem, each.name):
                        user = Place(self.names[folder], manifest.file, each.line)
                        yield Link(user, needed, DEV if each.is_dev else RUN)

    def _at(self, folder: str, dependency: Dependency) -> str:
        path = dependency.path
        above = folders_up_from(folder) if path.startswith("/") else []
        starts = [*above, f"{folder}/"] if path else []
        folders = (posixpath.normpath(start + path.lstrip("/")) for start in starts)
        return next((self.names[each] for each in folders if each in self.names), "")

    def _named(self, ecosystem: str, name: str) -> str:
        """A name that two components have means neither."""
        found = self._packages.get((ecosystem, canonical(name)), set())
        return next(iter(found)) if len(found) == 1 else ""
