"""Ticket files."""

from specproof.model import ticket_text
from specproof.model.problems import Malformed, Refusal
from specproof.model.ticket import Ticket
from specproof.store import text
from specproof.store.layout import Layout


def load(layout: Layout, file: str) -> Ticket:
    return parse(read(layout, file), file)


def read(layout: Layout, file: str) -> str:
    try:
        return text.read(layout.root / file, ticket_text.MAX_BYTES)
    except Malformed as fault:
        raise Refusal(fault.in_file("ticket", file)) from None


def parse(content: str, file: str) -> Ticket:
    try:
        return ticket_text.parse(content)
    except Malformed as fault:
        raise Refusal(fault.in_file("ticket", file)) from None
