"""A ticket and its criteria."""

import unicodedata
from typing import NamedTuple

from specproof.model.card import Card
from specproof.model.digest import digest
from specproof.model.scope import Scope


class Criterion(NamedTuple):
    ticket: str
    id: str
    text: str
    kind: str = "default"
    command: str = ""

    @property
    def key(self) -> str:
        """Names this wording of this criterion, so that proof of one wording never counts for another."""
        return f"{self.ticket}.{self.id}:{digest(self.kind, self.text, self.command)}"

    def describe(self) -> str:
        kind = f"command: `{self.command}`" if self.kind == "command" else self.kind
        return self.text if self.kind == "default" else f"({kind}) {self.text}"


class Ticket(NamedTuple):
    id: str
    title: str
    type: str
    created: str = ""
    parent: str = ""
    deps: tuple[str, ...] = ()
    covers: tuple[str, ...] = ()
    stage: str = ""
    scope: Scope = Scope()
    criteria: tuple[Criterion, ...] = ()
    notes: str = ""
    """The body without its criteria."""
    prose: str = ""
    """The words of the notes, without any layout."""

    @property
    def needs_approval(self) -> bool:
        return self.type == "feature" or any(criterion.kind == "command" for criterion in self.criteria)

    @property
    def spec(self) -> str:
        """What an approval covers. Order, stage and notes on anything but a feature stay free to edit."""
        wording = (self.title, self.prose) if self.type == "feature" else ()
        scope = [sorted(path.rstrip("/") for path in paths) for paths in self.scope]
        return digest(self.type, sorted(criterion.key for criterion in self.criteria), scope, wording)

    def card(self, file: str) -> Card:
        return Card(
            id=self.id,
            title=self.title,
            type=self.type,
            created=self.created,
            file=file,
            parent=self.parent,
            deps=self.deps,
            covers=self.covers,
            stage=self.stage,
            spec=self.spec,
            needs_approval=self.needs_approval,
            criteria=[criterion.key for criterion in self.criteria],
        )


def one_line(text: str) -> str:
    printable = "".join(" " if unicodedata.category(c) in ("Cc", "Cs") or c in "\ufffe\uffff" else c for c in text)
    return " ".join(printable.split())
