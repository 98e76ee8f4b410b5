"""The tickets that a review filed go with the ticket whose findings they mend."""

from collections.abc import Sequence

from specproof.model.board import Board


def mendings(board: Board, id: str) -> list[str]:
    """Of a ticket and of those below it."""
    family = set(board.family(id))
    filed = (fact.ticket for fact in board.facts if fact.kind == "mending" and fact.about in family)
    return [each for each in filed if each in board.cards and each not in family]


def members(board: Board, id: str) -> list[str]:
    return [*board.family(id), *mendings(board, id)]


def idle(board: Board) -> dict[str, Sequence[str]]:
    """Those that are open and that nobody is working on, each with its findings."""
    filed = (fact for fact in board.facts if fact.kind == "mending")
    return {fact.ticket: fact.refs for fact in filed if board.status.get(fact.ticket) in ("todo", "blocked")}
