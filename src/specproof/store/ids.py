"""Ticket ids, which need no coordination between clones."""

import secrets
import string
from collections.abc import Iterable

from specproof.model.board import Board


def fresh(board: Board, taken: Iterable[str] = ()) -> str:
    used = {*taken, *board.cards, *(fact.ticket for fact in board.all_facts)}
    while True:
        id = "t-" + "".join(secrets.choice(string.digits + string.ascii_lowercase) for _ in range(6))
        if id not in used:
            return id
