"""Where every ticket stands, computed from tickets, records and claims. No status is ever stored."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from operator import attrgetter

from specproof.model import graph
from specproof.model.card import CHANGED_TESTS, CLOSED, IN_PLACE, LANDED, Card, Fact, Hold, criterion_id
from specproof.model.problems import Problem, listing, refuse


def in_force(facts: Iterable[Fact]) -> list[Fact]:
    """The records that count, oldest first. A revocation can itself be revoked."""
    void: set[str] = set()
    standing = []
    for fact in sorted(facts, key=attrgetter("at", "id"), reverse=True):
        if fact.id not in void:
            standing.append(fact)
            if fact.kind == "revocation":
                void.update(fact.refs)
    kept = []
    for fact in reversed(standing):
        # A parent's receipt falls with any receipt that it rests on.
        if fact.kind == "receipt" and not void.isdisjoint(fact.refs):
            void.add(fact.id)
        else:
            kept.append(fact)
    return kept


class Board:
    def __init__(
        self,
        cards: Iterable[Card],
        facts: Sequence[Fact],
        holds: Mapping[str, Hold],
        unreadable: Sequence[Problem] = (),
    ) -> None:
        self.cards = {card.id: card for card in cards}
        self.all_facts = facts
        self.facts = in_force(facts)
        self.holds = holds
        self.unreadable = unreadable
        self.receipts: dict[str, Fact] = {}
        self.approvals: dict[str, Fact] = {}
        self.drops: dict[str, Fact] = {}
        self._shipped: set[str] = set()
        self._signed: set[tuple[str, str]] = set()
        latest_of_kind = {"receipt": self.receipts, "approval": self.approvals, "drop": self.drops}
        for fact in self.facts:
            if fact.kind in latest_of_kind:
                latest_of_kind[fact.kind][fact.ticket] = fact
            elif fact.kind == "ship":
                self._shipped.update(fact.refs)
            elif fact.kind == "attestation":
                self._signed.update((receipt, fact.about) for receipt in fact.refs)
        for id, receipt in self.receipts.items():
            if id not in self.cards:
                self.cards[id] = Card(id, receipt.about, created=receipt.at)
        self.status = {id: self._status(card) for id, card in self.cards.items()}

    def _status(self, card: Card) -> str:
        if card.id in self.receipts:
            return "review" if self.awaiting(card.id) else "done"
        if card.id in self.drops:
            return "dropped"
        if card.id in self.holds:
            return "blocked" if self.holds[card.id].state == "blocked" else "building"
        return card.stage or "todo"

    def with_facts(self, facts: Sequence[Fact]) -> "Board":
        return Board(self.cards.values(), [*self.all_facts, *facts], self.holds, self.unreadable)

    def find(self, name: str) -> Card:
        """The one ticket whose id starts with `name`, with or without its `t-`."""
        typed = name.strip().lower()
        prefix = typed if typed.startswith("t-") else f"t-{typed}"
        if prefix in self.cards:
            return self.cards[prefix]
        found = [id for id in self.cards if typed and id.startswith(prefix)]
        if len(found) == 1:
            return self.cards[found[0]]
        if found:
            raise refuse("ticket.ambiguous", f"{name} could be {listing(sorted(found))}", "type more of the id")
        for problem in self.unreadable:
            if typed and f"/{prefix}" in problem.message.lower():
                raise refuse(problem.code, problem.message, problem.next)
        raise refuse("ticket.unknown", f"no ticket's id starts with {name!r}", "specproof list --all")

    @cached_property
    def children(self) -> dict[str, list[str]]:
        children: dict[str, list[str]] = {}
        for card in self.cards.values():
            if card.parent:
                children.setdefault(card.parent, []).append(card.id)
        return children

    def lineage(self, id: str) -> list[Card]:
        """The ticket, then its parent, and so on. Ends even if the parents form a ring."""
        line = [self.cards[id]]
        while line[-1].parent in self.cards and len(line) <= graph.MAX_NESTING:
            line.append(self.cards[line[-1].parent])
        return line

    def family(self, id: str) -> list[str]:
        """The ticket and all tickets below it."""
        members = {id: None}
        queue = [id]
        for member in queue:
            fresh = [child for child in self.children.get(member, ()) if child not in members]
            members.update(dict.fromkeys(fresh))
            queue.extend(fresh)
        return queue

    def open_children(self, id: str) -> list[str]:
        return [child for child in self.children.get(id, ()) if self.status[child] not in CLOSED]

    def awaiting(self, id: str) -> list[str]:
        """What a person must sign off before this landed ticket is done."""
        receipt = self.receipts[id]
        return [what for what in receipt.awaits if (receipt.id, what) not in self._signed] if receipt.awaits else []

    def review_command(self, id: str) -> str:
        what = self.awaiting(id)[0]
        if what == CHANGED_TESTS:
            return f"specproof approve {id}"
        return f"specproof approve {what.partition(':')[0]}"

    def started_in(self, checkout: str) -> list[str]:
        """The tickets that are being worked on in place there."""
        here = Hold("out", IN_PLACE, checkout)
        return [id for id, hold in self.holds.items() if hold == here and self.status.get(id) == "building"]

    def is_shipped(self, id: str) -> bool:
        return id in self.receipts and self.receipts[id].id in self._shipped

    def is_archived(self, id: str) -> bool:
        return self.status[id] == "dropped" or self.is_shipped(id)

    def owed(self, id: str) -> list[str]:
        """The keys of the criteria that this ticket has or covers."""
        owed: list[str] = []
        for card in reversed(self.lineage(id)):
            named = {criterion_id(key): key for key in owed}
            owed = [*(key for name, key in named.items() if name in card.covers), *card.criteria]
        return owed

    def provers(self, id: str, key: str) -> list[str]:
        """The landed tickets that prove a criterion of this one: itself, or every child that covers it."""
        if self._proves(id, key):
            return [id]
        number = criterion_id(key)
        covering = [
            child
            for child in self.children.get(id, ())
            if number in self.cards[child].covers and self.status[child] != "dropped"
        ]
        return covering if all(self._proves(child, key) for child in covering) else []

    def _proves(self, id: str, key: str) -> bool:
        receipt = self.receipts.get(id)
        if receipt is None or key not in receipt.proves:
            return False
        return key not in receipt.awaits or (receipt.id, key) in self._signed

    def spec_problem(self, card: Card) -> Problem | None:
        """Why this ticket's own text may not be built or shipped yet."""
        approval = self.approvals.get(card.id)
        if approval and approval.about != card.spec and card.file:
            code, message = "spec.changed", f"{card.id} was edited after it was approved"
        elif card.needs_approval and not approval:
            why = "is a feature" if card.type == "feature" else "has a command criterion"
            code, message = "spec.unapproved", f"{card.id} {why}, which a person must approve first"
        else:
            return None
        return Problem(code, message, f"specproof approve {card.id}", needs_person=True)

    def obstacles(self, id: str) -> Iterator[Problem]:
        """Why work on an open ticket cannot start or land."""
        for card in self.lineage(id):
            if problem := self.spec_problem(card):
                yield problem
            if card.id != id and self.status[card.id] == "dropped":
                message = f"{id} is part of {card.id}, which was dropped"
                yield Problem("graph.dropped", message, f"specproof reopen {card.id}")
            for dep in card.deps:
                if self.status.get(dep) not in LANDED:
                    message = f"{id} waits for {dep} ({self.status.get(dep, 'missing')})"
                    yield Problem("ticket.waiting", message, "specproof next")
        card = self.cards[id]
        if card.parent and card.parent not in self.cards:
            yield Problem("graph.dangling", f"{id}'s parent {card.parent} cannot be read", "specproof check")
        if children := self.open_children(id):
            yield Problem("ticket.children_open", f"{id} has open children: {listing(children)}", "specproof next")

    @cached_property
    def ready(self) -> list[Card]:
        """Unclaimed work that can start now: what frees the most tickets, then bugs, then the oldest."""
        status = self.status
        unclaimed = [card for card in self.cards.values() if status[card.id] in ("todo", "planning", "groundwork")]
        frees = Counter(dep for card in unclaimed for dep in card.deps)
        waiting = {card.id for card in unclaimed for dep in card.deps if status.get(dep) not in LANDED}
        ready = [card for card in unclaimed if card.id not in waiting and not any(self.obstacles(card.id))]
        return sorted(ready, key=lambda card: (-frees.get(card.id, 0), card.type != "issue", card.created, card.id))

    def faults(self) -> list[Problem]:
        """Everything that is wrong with the files and the graph."""
        faults = [*self.unreadable, *graph.faults(self.cards)]
        for card in self.cards.values() if self.drops else ():
            for dep in card.deps:
                if self.status.get(dep) == "dropped" and self.status[card.id] not in CLOSED:
                    message = f"{card.id} depends on {dep}, which was dropped"
                    faults.append(Problem("graph.dropped", message, f"specproof reopen {dep}"))
        return faults
