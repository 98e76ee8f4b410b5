"""What a change did to a file's definitions."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from specproof.codemap import extract
from specproof.codemap.facts import Definition

_ONLY_IMPORTS = re.compile(rb"\s*(import|from|use|using|require|require_relative)\b")


class Touched(NamedTuple):
    names: frozenset[str] = frozenset()
    """The qualified names of the definitions that were added, edited or removed."""
    is_whole: bool = False
    """Code outside any definition changed, which anything that imports the file may feel."""


def touched(path: str, old: bytes, new: bytes) -> Touched:
    before, after = _own_lines(path, old), _own_lines(path, new)
    names = {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}
    return Touched(frozenset(names - {""}), "" in names and bool(old))


def _own_lines(path: str, content: bytes) -> dict[str, list[bytes]]:
    """Each line goes to the innermost definition around it, or to "" if there is none."""
    lines = content.split(b"\n")
    owners = [""] * len(lines)
    definitions: Sequence[Definition] = extract.facts_of(path, content).definitions
    for definition in definitions:
        first = definition.line - 1
        while first and lines[first - 1].lstrip().startswith((b"@", b"#[", b"///")):
            first -= 1
        owners[first : definition.last_line] = [definition.qualified] * len(owners[first : definition.last_line])
    own: dict[str, list[bytes]] = {}
    for owner, line in zip(owners, lines, strict=True):
        if line.strip() and (owner or not _ONLY_IMPORTS.match(line)):
            own.setdefault(owner, []).append(line.rstrip())
    return own
