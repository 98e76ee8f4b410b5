"""A parent is done when its children have delivered all that it asks for."""

from msgspec.structs import replace

from specproof.engine.project import Project
from specproof.model.board import Board
from specproof.model.card import LANDED
from specproof.model.operation import Operation
from specproof.model.records import AnyRecord, Receipt
from specproof.store import records
from specproof.system import user


def perform_and_close(project: Project, board: Board, operation: Operation) -> Operation:
    """Performs an operation together with a receipt for each parent that it completes."""
    made: list[AnyRecord] = []

    def add(record: AnyRecord) -> Board:
        made.append(records.stamped(record, user.now(after=max((fact.at for fact in board.all_facts), default=""))))
        return board.with_facts([made[-1].fact()])

    for record in operation.records:
        board = add(record)
    for id in operation.tickets:
        for card in board.lineage(id)[1:] if id in board.cards else ():
            if _is_complete(project, board, card.id, made):
                board = add(with_children(board, Receipt(ticket=card.id, title=card.title, checked_by="its children")))
    return project.perform(replace(operation, records=tuple(made)))


def with_children(board: Board, receipt: Receipt) -> Receipt:
    id = receipt.ticket
    if id not in board.children:
        return receipt
    rests_on = [board.receipts[child].id for child in board.children[id] if child in board.receipts]
    return replace(
        receipt, rests_on=tuple(rests_on), inherited=tuple(k for k in board.owed(id) if board.provers(id, k))
    )


def has_delivered_children(board: Board, id: str) -> bool:
    return any(child in board.receipts for child in board.children.get(id, ()))


def _is_complete(project: Project, board: Board, id: str, unsaved: list[AnyRecord]) -> bool:
    # A file that cannot be read may be an unfinished child.
    if board.status[id] in (*LANDED, "dropped", "building") or board.unreadable or any(board.obstacles(id)):
        return False
    if not has_delivered_children(board, id) or not all(board.provers(id, key) for key in board.owed(id)):
        return False
    scope = project.lineage(board, id)[0].scope
    if not scope.require:
        return True
    fresh = {record.id: record for record in unsaved}
    facts = [board.receipts[member] for member in board.family(id) if member in board.receipts]
    loaded = [fresh.get(fact.id) or records.load(project.layout, records.file_of(fact.id)) for fact in facts]
    return not scope.unmet([file for receipt in loaded if isinstance(receipt, Receipt) for file in receipt.files])
