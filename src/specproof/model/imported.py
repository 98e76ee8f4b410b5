"""Another tool's specs and tasks, in one form whatever the tool."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from specproof.model.problems import Problem


class Line(NamedTuple):
    """A scenario or an acceptance line."""

    key: str
    """Its own id where it has one, or else its name or place. Unique in its entry."""
    text: str
    """All of it, without the id."""
    kind: Literal["default", "keep"] = "default"


class Entry(NamedTuple):
    """It becomes one ticket."""

    key: str
    """Unique in its source, and the same at the next import: its own id wherever it has one."""
    title: str
    place: str
    """`file:line`, where it begins."""
    id: str = ""
    """As its authors wrote it, such as `T011a`."""
    type: Literal["feature", "issue", "chore", "topic"] = "chore"
    is_task: bool = True
    """False for a spec that only holds criteria and tasks."""
    body: str = ""
    """All its other text, as Markdown."""
    parent: str = ""
    deps: Sequence[str] = ()
    """The keys of entries in the same source. Only links that the source itself makes."""
    criteria: Sequence[Line] = ()
    covers: Sequence[str] = ()
    """The keys of the criteria above it that it cites."""
    state: Literal["open", "ticked", "dropped"] = "open"
    requirements: int = 0
    """How many its body holds."""


class Unplaced(NamedTuple):
    place: str
    why: str
    text: str = ""


class Source(NamedTuple):
    """One feature, change or list of tasks."""

    format: str
    key: str
    """The same wherever the source lies, and whether it was named by its project, its folder or one of its files."""
    entries: Sequence[Entry]
    """Parents before their children."""
    unplaced: Sequence[Unplaced] = ()
    is_whole: bool = True
    """False if only a part of it was read, so that an absent entry has not been removed."""
    faults: Sequence[Problem] = ()
    """Why none of it could be read."""

    @classmethod
    def unreadable(cls, format: str, faults: Sequence[Problem]) -> "Source":
        return cls(format, "", (), is_whole=False, faults=faults)
