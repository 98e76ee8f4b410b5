"""The few facts about tickets, records and claims that the board needs.

These are cached and loaded by the thousand, so they hold only plain values and this module imports nothing
that is slow to load.
"""

from collections.abc import Sequence
from typing import NamedTuple

TYPES = ("feature", "issue", "chore", "topic", "prototype")
STAGES = ("groundwork", "planning")
STATUSES = ("review", "blocked", "building", "planning", "groundwork", "todo", "done", "dropped")
CLOSED = ("done", "dropped")
LANDED = ("done", "review")

IN_PLACE = "in place"
CHANGED_TESTS = "tests"


class Card(NamedTuple):
    """A ticket without its text. A quick change has a receipt and no file."""

    id: str
    title: str
    type: str = "chore"
    created: str = ""
    file: str = ""
    parent: str = ""
    deps: Sequence[str] = ()
    covers: Sequence[str] = ()
    stage: str = ""
    spec: str = ""
    needs_approval: bool = False
    criteria: Sequence[str] = ()
    """One key per criterion: `<ticket>.<id>:<digest of its text>`."""


class Fact(NamedTuple):
    """A record without its evidence."""

    id: str
    kind: str
    at: str
    ticket: str = ""
    about: str = ""
    """The approved digest, the attested criterion or the receipt's title."""
    refs: Sequence[str] = ()
    """The records that this one revokes, ships, signs off or rests on."""
    proves: Sequence[str] = ()
    awaits: Sequence[str] = ()
    """What a person must still sign off: `CHANGED_TESTS`, or the key of a manual criterion."""


class Hold(NamedTuple):
    """A claim without its work."""

    state: str
    worker: str
    checkout: str


def criterion_id(key: str) -> str:
    return key.partition(":")[0].partition(".")[2]
