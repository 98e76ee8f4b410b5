"""Which file depends on which."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice

from specproof.codemap import languages
from specproof.codemap.facts import EVERYTHING, Import
from specproof.codemap.files import folder_of, folders_up_from, title_of
from specproof.codemap.index import Index
from specproof.codemap.resolve import Resolver
from specproof.system import listing

_SETTINGS = ("config.json", "package.json", "go.mod", "Cargo.toml", "pubspec.yaml", "composer.json", "Package.swift")


class Graph:
    def __init__(self, index: Index) -> None:
        self._index = index
        # Manifests decide what an import means, though they are no source files.
        settings = listing.stamps_of(index.root, (path for path in index.listed if path.endswith(_SETTINGS)))
        self.uses: dict[str, list[str]] = index.memo(f"graph:{hash(tuple(settings.values()))}", lambda: _edges(index))

    @cached_property
    def used_by(self) -> dict[str, list[str]]:
        used_by: dict[str, list[str]] = {path: [] for path in self.uses}
        for path, targets in self.uses.items():
            for target in targets:
                used_by[target].append(path)
        return used_by

    def dependents(self, files: Iterable[str]) -> dict[str, int]:
        """Every file that leads to one of these, with the number of steps."""
        distances = dict.fromkeys(files, 0)
        queue = list(distances)
        for path in queue:
            fresh = [user for user in self.used_by.get(path, ()) if user not in distances]
            distances |= dict.fromkeys(fresh, distances[path] + 1)
            queue += fresh
        return distances

    def below(self, files: Iterable[str]) -> dict[str, str]:
        """Every file in or under the folder of one of these, with the nearest of them."""
        folders = {folder_of(file): file for file in files}
        above = {path: filter(folders.__contains__, folders_up_from(path)) for path in self.uses if folders}
        return {path: folders[nearest] for path, found in above.items() for nearest in islice(found, 1)}

    def naming(self, gone: str) -> list[str]:
        """The files that import or mention something with the name of this one, which is no longer there."""
        family = languages.of(gone).family
        return [path for path in self._by_word.get(title_of(gone), ()) if languages.of(path).family == family]

    @cached_property
    def _by_word(self) -> dict[str, list[str]]:
        by_word: dict[str, list[str]] = {}
        for path, (imports, _, mentioned) in self._index.outlines():
            written = " ".join(f"{module} {name}" for _, module, name, _ in imports)
            for word in {*re.findall(r"[\w-]+", written), *(mentioned if languages.of(path).shares_package else ())}:
                by_word.setdefault(word, []).append(path)
        return by_word


def _edges(index: Index) -> dict[str, list[str]]:
    offering: dict[str, list[str]] = {}
    for path, (_, offered, _) in index.outlines():
        for name in offered:
            offering.setdefault(name, []).append(path)
    resolver = Resolver(index)
    return {
        path: sorted(set(_targets(resolver, offering, path, map(Import._make, imports), mentioned)) - {path})
        for path, (imports, _, mentioned) in index.outlines()
    }


def _targets(
    resolver: Resolver,
    offering: Mapping[str, Sequence[str]],
    path: str,
    imports: Iterable[Import],
    mentioned: Collection[str],
) -> Iterator[str]:
    """Of a package of many files, only those that define a name which this one mentions."""
    language, files = languages.of(path), resolver.index.files

    def offering_any(package: Sequence[str], names: Iterable[str]) -> Iterator[str]:
        members = files.remember(("members", id(package)), lambda: (package, set(package)))[1]
        return (file for name in names for file in offering.get(name, ()) if file in members)

    for each in imports:
        found = resolver.locate(each.module, path) if each.module else ()
        inner = language.submodule(each.module, each.name) if each.module and each.name else ""
        yield from (nested for nested in resolver.locate(inner, path)[:1]) if inner and language.reexports else ()
        if len(found) > 1:
            is_whole = each.local == EVERYTHING or not each.name
            yield from offering_any(found, [each.name, *(mentioned if is_whole else ())])
        elif found or not (outer := each.module.rpartition(".")[0].strip(".")):
            yield from found
        else:
            yield from offering_any(resolver.locate(outer, path), [each.module.rpartition(".")[2]])
    for package in language.visible_packages(resolver.index.known[path].package) if language.shares_package else ():
        yield from offering_any(files.in_package(path, package), mentioned)
