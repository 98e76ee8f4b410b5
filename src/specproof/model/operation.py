"""One entry of the journal: all that a command changes, written down before any of it happens."""

from typing import NamedTuple

from msgspec import Struct

from specproof.model.claim import Claim
from specproof.model.records import AnyRecord


class SourceChange(Struct, frozen=True):
    """Two trees of the private store. Their difference is the change."""

    before: str
    after: str


class CommitPlan(Struct, frozen=True):
    """How an operation's change becomes a commit, now or later."""

    subject: str
    now: bool = False
    """The user has granted commits, so making this one is part of the operation."""
    head: str = ""
    """The user's HEAD when the change landed."""
    branch: str = ""
    change: SourceChange | None = None
    """What to commit, where that is not the operation's own change: the user may have committed part of it."""


class Edit(NamedTuple):
    """A ticket's or the config's text, where None means that the file does not exist."""

    before: str | None
    after: str | None


class ClaimEdit(NamedTuple):
    before: Claim | None
    after: Claim | None


class Operation(Struct, frozen=True, kw_only=True, omit_defaults=True):
    format: int = 0
    number: int = 0
    at: str = ""
    kind: str
    summary: str
    tickets: tuple[str, ...] = ()
    change: SourceChange | None = None
    """The change that landed or was taken back."""
    writes: SourceChange | None = None
    """What is written to the checkout. Work done in place is there already."""
    edits: dict[str, Edit] = {}
    records: tuple[AnyRecord, ...] = ()
    claims: dict[str, ClaimEdit] = {}
    commit: CommitPlan | None = None
    restore_point: str = ""
    """The whole checkout just before the operation."""
    undoes: tuple[int, ...] = ()
    cancels: tuple[int, ...] = ()
    """Uncommitted operations that this one takes back, so that neither needs a commit."""
    personal: bool = False
    """A person's decision, which only a person may undo."""

    @property
    def trees(self) -> list[str]:
        """The trees that must outlive any garbage collection."""
        pairs = (self.change, self.writes, self.commit.change if self.commit else None)
        trees = [tree for pair in pairs if pair for tree in (pair.before, pair.after)]
        return [*trees, self.restore_point] if self.restore_point else trees
