"""The signatures that callers rely on, and whether a change kept them."""

import re

from specproof.codemap import extract

Shape = dict[str, set[str]]


def shape(path: str, content: bytes, name: str) -> Shape:
    """The signatures that callers of `name` rely on: its own, and those of its exported members."""
    found: Shape = {}
    for definition in extract.facts_of(path, content).definitions:
        if name in (definition.qualified, definition.owner * definition.is_exported):
            found.setdefault(definition.qualified, set()).add(definition.signature)
    return found


def lost(before: Shape, after: Shape) -> list[tuple[str, str]]:
    """Each signature that is gone, with what is there under its name now. Additions and layout do not count."""
    return [
        (signature, " / ".join(sorted(after.get(name, ()))))
        for name, signatures in before.items()
        for signature in sorted(signatures)
        if bare(signature) not in map(bare, after.get(name, ()))
    ]


def bare(signature: str) -> str:
    return re.sub(r",(?=[)\]}>])", "", re.sub(r"\s", "", signature)).replace("'", '"')
