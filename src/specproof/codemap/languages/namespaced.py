"""What is common to languages whose files declare a package, and can name any other in full."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from specproof.codemap.facts import EVERYTHING, Import
from specproof.codemap.language import Language, text_of
from specproof.codemap.languages.syntax import Match, stranded_calls

if TYPE_CHECKING:
    from tree_sitter import Node

    from specproof.codemap.files import Files

_LONGEST_NAME = 300
_QUALIFIED = re.compile(r"(?!this\.)((?:[a-z]\w*\.)+)([A-Z]\w*)")


class Namespaced(Language):
    shares_package = True
    implicit_self = True

    def locate(self, module: str, importer: str, files: Files) -> Sequence[str]:
        relative = (f"{package}.{module}" for package in self.visible_packages(files.package_of(importer)))
        return next(filter(None, (files.in_package(importer, name) for name in (module, *relative))), [])

    def matches(self, root: Node) -> Iterator[Match]:
        return stranded_calls(root)

    def unbound(self, name: str) -> Import | None:
        return Import(name, name)


def import_of(path: str, alias: str = "") -> Import:
    """From `a.b.C` or `a.b.*`."""
    module, _, name = path.rpartition(".")
    if name == EVERYTHING:
        return Import(EVERYTHING, module)
    return Import(alias or name, module, name) if module else Import(alias or name, name)


def named_in_full(node: Node) -> Iterator[Import]:
    """`a.b.C` needs no import, but the file depends on it all the same."""
    if node.end_byte - node.start_byte < _LONGEST_NAME and (found := _QUALIFIED.fullmatch(text_of(node))):
        yield Import("", found[1][:-1], found[2])


def outwards(package: str) -> list[str]:
    """`a.b` gives itself, `a` and the top, which is ""."""
    parts = package.split(".") if package else []
    return [".".join(parts[:length]) for length in range(len(parts), -1, -1)]
