"""Ticket files."""

from specproof.model import ticket_text
from specproof.model.card import Card
from specproof.model.problems import Malformed
from specproof.model.ticket import Ticket
from specproof.store import text
from specproof.store.layout import TICKETS, Layout


def load(layout: Layout, file: str) -> Ticket:
    return parse(read(layout, file), file)


def load_card(layout: Layout, file: str) -> Card:
    return card_of(read(layout, file), file)


def read(layout: Layout, file: str) -> str:
    try:
        return text.read(layout.root / file, ticket_text.MAX_BYTES)
    except Malformed as fault:
        raise fault.refusal("ticket", file) from None


def parse(content: str, file: str) -> Ticket:
    return _reading(content, file).ticket


def card_of(content: str, file: str) -> Card:
    ticket, lines, _ = _reading(content, file)
    return ticket.card(file, lines)


def salvage(layout: Layout, file: str) -> Card | None:
    """What can be read of a malformed ticket, so that its other faults are found in the same go."""
    try:
        ticket, lines, _ = ticket_text.read(text.read(layout.root / file, ticket_text.MAX_BYTES))
    except Malformed:
        return None
    return ticket.card(file, lines) if ticket.id else None


def file_for(id: str, title: str) -> str:
    return f"{TICKETS}/{id}-{ticket_text.slug(title)}.md"


def _reading(content: str, file: str) -> ticket_text.Reading:
    try:
        return ticket_text.checked(ticket_text.read(content))
    except Malformed as fault:
        raise fault.refusal("ticket", file) from None
