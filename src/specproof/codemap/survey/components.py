"""The components of one or several repositories, and which depends on which."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from specproof.codemap import languages
from specproof.codemap.facts import TOP, TYPES
from specproof.codemap.files import folders_up_from
from specproof.codemap.graph import Graph
from specproof.codemap.resolve import Resolver
from specproof.codemap.survey import ordering
from specproof.codemap.survey.declarations import Dependency, Manifest, canonical
from specproof.codemap.survey.findings import Survey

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
        imports = []
        for path in sorted(own):
            facts = index.facts(path)
            exported = (d for d in facts.definitions if d.kind in TYPES and d.is_exported and d.scope == TOP)
            self.types[path] = {each.name: each.line for each in exported}
            imports += [(path, each) for each in facts.imports if each.module]
        # By identity: the resolver keeps each list of files, and shares it among its importers.
        packages: dict[int, set[str]] = {}
        for path, each in imports:
            targets = resolver.locate(each.module, path)
            if len(targets) > 1:
                # A package may span components, so only the files that are used say which is needed.
                if id(targets) not in packages:
                    packages[id(targets)] = set(targets)
                used = [file for file in graph.uses[path] if file in packages[id(targets)]]
                targets = [file for file in used if each.name in self.types.get(file, ())] or used
            self.imports += (Imported(path, each.module, each.name, target) for target in targets or [""])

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
        self._bases: dict[str, str] = {}
        """The repository of each such folder."""
        for repository in repositories:
            self.manifests.setdefault(repository.base, [])
            for each in repository.survey.manifests:
                self._bases[repository.shown(each.folder)] = repository.base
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
                self._packages.setdefault((each.ecosystem, canonical(each.name, each.ecosystem)), set()).add(folder)

    def owner(self, shown: str) -> str:
        folders = (folder.rstrip("/") or "." for folder in folders_up_from(shown))
        return next(self.names[folder] for folder in folders if folder in self.names)

    def place(self, repository: Repository, file: str, line: int) -> Place:
        return Place(self.owner(repository.shown(file)), repository.shown(file), line)

    def provider(self, repository: Repository, imported: Imported) -> str:
        """The component that an import leads to, if any."""
        user, module = self.owner(repository.shown(imported.file)), imported.module.removeprefix("package:")
        ecosystem = _ECOSYSTEMS.get(languages.suffix_of(imported.file), "")
        cuts = [found.start() for found in re.finditer(r"[/.]|::", module[:200])]
        starts = [module, *(module[:cut] for cut in reversed(cuts))]
        keys = ((user, canonical(start, ecosystem)) for start in starts)
        declared = next((self._imported_as[key] for key in keys if key in self._imported_as), None)
        # An installed library wins over a file or a package of its name in some other component.
        if declared == "":
            return ""
        if imported.target:
            return self.owner(repository.shown(imported.target))
        return declared or next(filter(None, (self._named(ecosystem, start) for start in starts)), "")

    @cached_property
    def links(self) -> list[Link]:
        """One for each pair: as it is declared, or else as it is first imported."""
        found: dict[tuple[str, str], Link] = {}
        for link in sorted((link for link, _ in self._declared if link.needed), key=lambda link: link.kind == DEV):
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
    def _imported_as(self) -> dict[tuple[str, str], str]:
        """The component that a name means to the one that declares it. Empty for a library."""
        ordered = sorted(self._declared, key=lambda each: bool(each[0].needed))
        return {(link.user.component, name): link.needed for link, name in ordered}

    @cached_property
    def _declared(self) -> list[tuple[Link, str]]:
        """Each with the name that the code imports. A link to a library needs no component."""
        declared = []
        for folder, manifests in self.manifests.items():
            for manifest in manifests:
                for each in manifest.dependencies:
                    outside = self._bases[folder] if each.is_fetched else ""
                    needed = self._at(folder, each) or self._named(manifest.ecosystem, each.name, outside)
                    link = Link(
                        Place(self.names[folder], manifest.file, each.line), needed, DEV if each.is_dev else RUN
                    )
                    declared.append((link, canonical(each.alias or each.name, manifest.ecosystem)))
        return declared

    def _at(self, folder: str, dependency: Dependency) -> str:
        path = dependency.path
        above = folders_up_from(folder) if path.startswith("/") else []
        starts = [*above, f"{folder}/"] if path else []
        folders = (posixpath.normpath(start + path.lstrip("/")) for start in starts)
        return next((self.names[each] for each in folders if each in self.names), "")

    def _named(self, ecosystem: str, name: str, outside: str = "") -> str:
        """A name that two components have means neither. `outside` is a repository to pass over."""
        folders = self._packages.get((ecosystem, canonical(name, ecosystem)), ())
        found = [folder for folder in folders if self._bases[folder] != outside]
        return self.names[found[0]] if len(found) == 1 else ""
