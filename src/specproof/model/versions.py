"""The approved versions of one ticket's text. Works on keys alone, since the board needs it for every command."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from specproof.model.card import Card, Fact, criterion_id


class Versions:
    def __init__(self, approvals: Sequence[Fact]) -> None:
        """Oldest first."""
        self.approvals = approvals
        self.latest = approvals[-1]

    @cached_property
    def heads(self) -> list[Fact]:
        """The approvals that no other amends. There are several once branches that each amended are merged."""
        heads: list[Fact] = []
        for approval in self.approvals:
            heads = [head for head in heads if approval.refs and head.id not in approval.refs]
            heads.append(approval)
        return heads

    @cached_property
    def wording(self) -> dict[str, str]:
        """The key of each approved criterion, by id."""
        return _by_id(self.latest.proves)

    @cached_property
    def ever_approved(self) -> set[str]:
        return {criterion_id(key) for approval in self.approvals for key in approval.proves}

    @property
    def is_forked(self) -> bool:
        return len(self.approvals) > 1 and any(head.about != self.latest.about for head in self.heads)

    def approves(self, card: Card) -> bool:
        return self.latest.about == card.spec and not self.is_forked

    def changed(self, card: Card) -> set[str]:
        """The ids of the criteria that were added, reworded or removed since."""
        return {criterion_id(key) for head in self.heads for key in set(head.proves) ^ set(card.criteria)}

    def spares(self, card: Card, child: Card) -> bool:
        """Whether all that this child builds on still reads as approved."""
        return all(head.frame == card.frame for head in self.heads) and self.changed(card).isdisjoint(child.covers)

    def reused(self, card: Card) -> Iterator[tuple[str, str]]:
        """Ids that now mean something else, which children, proofs and other specs would silently follow."""
        known = {key for approval in self.approvals for key in approval.proves}
        former = {key.partition(":")[2]: id for id, key in self.wording.items() if key not in card.criteria}
        live = {criterion_id(key) for head in self.heads for key in head.proves}
        for id, key in _by_id(card.criteria).items():
            if key in known:
                continue
            if id in self.ever_approved and id not in live:
                unused = max(int(id[2:]) for id in (*self.ever_approved, *_by_id(card.criteria))) + 1
                yield id, f"{id} was removed by an amendment and cannot be used again; call this one AC{unused}"
            elif (was := former.get(key.partition(":")[2], id)) != id:
                yield id, f"{id} was approved as {was}; a criterion keeps its id, even if that leaves a gap"


def _by_id(keys: Sequence[str]) -> dict[str, str]:
    return {criterion_id(key): key for key in keys}
