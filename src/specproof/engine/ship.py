"""`check` and `ship`."""

from specproof.engine import commit, criteria, gates, overview
from specproof.engine.gates import Inspection
from specproof.engine.project import Project
from specproof.model.board import Board
from specproof.model.card import LANDED
from specproof.model.operation import Operation
from specproof.model.problems import Data, Outcome, Problem, count, listing, refuse
from specproof.model.records import Ship


def check(project: Project, *, trust_evidence: bool = True) -> Outcome:
    """Runs whatever is stale and changes nothing."""
    with project.verifying():
        board = project.board()
        landed = [id for id in board.receipts if not board.is_shipped(id)]
        inspection = gates.inspect(project, board, landed, fresh=not trust_evidence)
    inspection.gates["specs"] += [
        problem
        for id in board.approvals
        if id in board.cards and not board.is_archived(id) and (problem := board.spec_problem(board.cards[id]))
    ]
    inspection = inspection._replace(gates={"graph": board.faults(), **inspection.gates})
    problems = inspection.problems
    return Outcome(
        _data(inspection), problems[0].next if problems else overview.next_step(board), problems, inspection.warnings
    )


def ship(project: Project, name: str = "") -> Outcome:
    """Ships one ticket with its children, or all that has landed."""
    project.refuse_workers()
    with project.verifying():
        board = project.board()
        named = board.find(name).id if name else ""
        ids = [id for id in overview.unshipped(board) if not named or id in board.family(named)]
        inspection = gates.inspect(project, board, ids)
        # An unreadable record may be a review or a revocation. An unreadable ticket matters once it has landed.
        unreadable = [p for p in board.unreadable if p.code == "record.malformed" or any(id in p.message for id in ids)]
        problems = [*unreadable, *_not_ready(board, named), *inspection.problems]
        data: Data = _data(inspection) | {"shipped": []}
        warnings = [*inspection.warnings, *(p for p in board.unreadable[: overview.SHORT_ROWS] if p not in unreadable)]
        if problems or not ids:
            return Outcome(data, problems[0].next if problems else overview.next_step(board), problems, warnings)
        with project.changing() as latest:
            if {fact.id for fact in latest.facts} != {fact.id for fact in board.facts}:
                raise refuse("ship.raced", "the records changed while the gates ran", "specproof ship")
            made = commit.if_granted(project, project.perform(_operation(project, board, ids, inspection)))
    data |= {"shipped": ids, "commit": made}
    return Outcome(data, overview.next_step(project.board()), warnings=warnings)


def _not_ready(board: Board, named: str) -> list[Problem]:
    if named and board.status[named] not in LANDED:
        problems = [Problem("ticket.open", f"{named} is {board.status[named]}, not done", f"specproof show {named}")]
        if unproven := [key.partition(":")[0] for key in board.owed(named) if not board.provers(named, key)]:
            problems.append(Problem("proof.missing", f"not proven: {listing(unproven, 50)}", f"specproof show {named}"))
        return [*problems, *filter(None, [board.spec_problem(board.cards[named])])]
    if not board.receipts:
        return [Problem("ship.nothing", "nothing has landed, so there is nothing to ship", overview.next_step(board))]
    return []


def _operation(project: Project, board: Board, ids: list[str], inspection: Inspection) -> Operation:
    tests = inspection.tests
    assert tests
    source = tests.bench.checkout.source
    record = Ship(
        receipts=tuple(board.receipts[id].id for id in ids),
        tickets=tuple(ids),
        source=source,
        counts=tests.report.counts(),
        roster=tests.bench.roster_change(tests.recorded, tests.report, source, tests.comparison.renamed),
        fails_outside_tests=tests.report.fails_outside_tests,
    )
    tops = [id for id in ids if board.cards[id].parent not in ids]
    what = board.cards[tops[0]].title if len(tops) == 1 else count(len(tops), "change")
    plan = commit.plan(project, f"chore: ship {what}")
    return Operation(
        kind="ship", summary=f"ship {what}", records=(record,), commit=plan, restore_point=tests.bench.checkout.whole
    )


def _data(inspection: Inspection) -> Data:
    report = inspection.tests.report if inspection.tests else None
    checked_by = report.source if report and report.tests else "nothing"
    return {
        "gates": [{"name": name, "passed": not problems} for name, problems in inspection.gates.items()],
        "tickets": inspection.tickets[: overview.LIST_ROWS],
        "total": len(inspection.tickets),
        "tests": report.counts() if report else {},
        "checked_by": checked_by,
        "verification": criteria.VERIFICATION[checked_by],
    }
