"""What goes to a chat window and what comes back, whether as a ZIP file or as text."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from specproof.model.problems import Problem


class Item(NamedTuple):
    """The answer for one ticket."""

    ticket: str
    """As the reply spells it. It may be no ticket's id."""
    files: Mapping[str, bytes]
    """Whole contents, by paths that are safe to write on any system."""
    deletions: Sequence[str] = ()
    result: str = ""
    """The worker's result document, as JSON without its deletions. Empty if there is none, or only the template."""
    pack: str = ""
    """The export that it says it answers, if it says."""


class Reply(NamedTuple):
    items: Sequence[Item]
    problems: Sequence[Problem]
    """All that is wrong with it. If there is any, nothing of it may be used."""
    sha256: str
    form: str
    """`zip` or `text`."""
