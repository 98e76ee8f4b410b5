"""What a manifest declares, whatever its ecosystem. Only names are kept: a version may hold a password."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from specproof.codemap.survey.sources import Source

_LINK = re.compile(r"(?:file:|link:|portal:|workspace:(?=\.))(.+)")
_ALIAS = re.compile(r"(npm:|workspace:(?=.+@))(@?[^@]+)")


class Dependency(NamedTuple):
    name: str
    line: int
    is_dev: bool = False
    path: str = ""
    """From the manifest's folder. With a leading slash, from the top of its build."""
    alias: str = ""
    """What the code calls it, if not its name."""
    is_fetched: bool = False
    """The package manager would pass over a package of that name in the same repository."""


class Manifest(NamedTuple):
    file: str
    ecosystem: str
    name: str
    dependencies: Sequence[Dependency]
    programs: Sequence[str] = ()
    subfolder: str = ""
    """The way from the file's folder to its project's."""

    @property
    def folder(self) -> str:
        return posixpath.normpath(posixpath.join(posixpath.dirname(self.file), self.subfolder))


def canonical(name: str, ecosystem: str) -> str:
    """As package managers compare names. Python's follow PEP 503."""
    return re.sub("[-_.]+" if ecosystem == "Python" else "_", "-", name.lower())


def in_tables(source: Source, document: Any, *keys: str) -> Iterator[Dependency]:
    """From tables that give each name a version, or details."""
    for key in keys:
        for name, wanted in (document.get(key) or {}).items():
            each = Dependency(name, source.line_of(name, key), "dev" in key.lower())
            if isinstance(wanted, dict):
                yield each._replace(path=wanted.get("path", ""))
            elif linked := _LINK.match(str(wanted)):
                yield each._replace(path=linked[1])
            elif aliased := _ALIAS.match(str(wanted)):
                yield each._replace(name=aliased[2], alias=name, is_fetched=aliased[1] == "npm:")
            else:
                yield each
