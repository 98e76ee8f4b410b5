"""What an import last took from an entry. With it, the next one tells the source's changes from a person's."""

from msgspec import Struct


class LineImprint(Struct, frozen=True, array_like=True):
    id: str
    key: str
    said: str
    """The digest of the source's words."""
    written: str
    """The digest of the criterion that was made of them."""


class Imprint(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    file: str = ""
    state: str = "open"
    title: str = ""
    """A digest."""
    words: str = ""
    """The digest of its title without its id."""
    type: str = "chore"
    parent: str = ""
    deps: tuple[str, ...] = ()
    covers: tuple[str, ...] = ()
    body: str = ""
    """Its mark."""
    lines: tuple[LineImprint, ...] = ()
    last_number: int = 0
    """No criterion's number is given twice."""


Imprints = dict[str, dict[str, Imprint]]
"""By source, and then by the entry's key."""
