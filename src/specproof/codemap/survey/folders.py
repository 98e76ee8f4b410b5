"""A project's source by folder, and which folder imports which."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

from specproof.codemap.resolve import Resolver
from specproof.codemap.survey.sources import Sources

_LARGEST_SHARE = 0.3


def grouped(paths: Collection[str]) -> dict[str, str]:
    """Each file's folder: the outermost that does not hold most of the project."""

    def outward_in(path: str) -> Iterator[str]:
        return (path[:position] for position, character in enumerate(path) if character == "/")

    sizes = Counter(folder for path in paths for folder in outward_in(path))
    most = len(paths) * _LARGEST_SHARE
    return {
        path: next((folder for folder in outward_in(path) if sizes[folder] <= most), path.rpartition("/")[0] or ".")
        for path in paths
    }


def crossings(
    groups: Mapping[str, str], uses: Mapping[str, Sequence[str]]
) -> dict[tuple[str, str], list[tuple[str, str]]]:
    """For each pair of groups, the files of the first with what they import from the second."""
    found: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for path, group in groups.items():
        for target in uses.get(path, ()):
            if groups.get(target, group) != group:
                found.setdefault((group, groups[target]), []).append((path, target))
    return found


def import_line(resolver: Resolver, sources: Sources, path: str, target: str) -> int:
    stem = target.rpartition("/")[2].partition(".")[0]
    imports = resolver.index.facts(path).imports
    modules = (each.module for each in imports if each.module and target in resolver.locate(each.module, path))
    return sources[path].line_of(next(modules, stem))
