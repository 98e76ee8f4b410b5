"""Whether the checkout, as it is now, may ship. `check` and `ship` ask the same questions."""

from collections.abc import Sequence
from typing import NamedTuple

from specproof.engine import criteria, landing, old_code, settings, soundness, verify
from specproof.engine.bench import Bench
from specproof.engine.project import Project
from specproof.model import regression
from specproof.model.board import Board
from specproof.model.problems import Data, Problem, listing
from specproof.model.records import Baseline, Receipt, Ship
from specproof.model.regression import Concern
from specproof.model.results import Report
from specproof.model.roster import Comparison, Roster
from specproof.model.terms import criteria_of
from specproof.store import config as config_file

APPROVE_TESTS = "specproof approve tests"


class Tests(NamedTuple):
    """The tests now, against the last ship and all that has landed since."""

    bench: Bench
    report: Report
    comparison: Comparison
    recorded: Roster
    """What the records alone give, which the next record is a change from."""
    history: Sequence[Receipt | Baseline | Ship]

    @property
    def failed_outside_before(self) -> bool:
        marks = [record for record in self.history if not isinstance(record, Receipt)]
        return bool(marks) and marks[-1].fails_outside_tests

    @property
    def concerns(self) -> list[Concern]:
        removed = [Concern("removed", test) for test in self.comparison.removed]
        return removed + [Concern("skipped", test) for test in self.comparison.skipped]


class Inspection(NamedTuple):
    gates: dict[str, list[Problem]]
    warnings: list[Problem]
    tickets: list[Data]
    tests: Tests | None

    @property
    def problems(self) -> list[Problem]:
        return list(dict.fromkeys(problem for problems in self.gates.values() for problem in problems))


def inspect(project: Project, board: Board, ids: Sequence[str], *, fresh: bool = False) -> Inspection:
    """Call it inside `verifying`. `ids` are the landed tickets whose criteria must hold."""
    config = config_file.load(project.layout)
    in_review = [id for id in board.receipts if board.status[id] == "review"]
    lineage = {card.id: card for id in ids for card in board.lineage(id)}
    gates = {
        "config": settings.unapproved(project, board, config),
        "specs": [problem for card in lineage.values() if (problem := board.spec_problem(card))],
        "order": [
            Problem("ticket.waiting", f"{id} depends on {dep}, which was taken back", f"specproof show {dep}")
            for id in ids
            for dep in board.cards[id].deps
            if dep in board.cards and dep not in board.receipts
        ],
        "review": [problem for id in in_review for problem in landing.review_problems(project, board, id)],
    }
    if gates["config"]:
        # An unapproved command is never run.
        return Inspection(gates, [], [], None)
    tests = compare_tests(project, board, Bench(project, config), fresh=fresh)
    report, comparison = tests.report, tests.comparison
    gates["tests"] = regression.run_problems(report) or regression.failure_problems(
        report, comparison, failed_outside_before=tests.failed_outside_before
    )
    if report.trouble:
        return Inspection(gates, [], [], tests)
    outside = regression.concern_problems(tests.concerns, f"restore them, or: {APPROVE_TESTS}", needs_person=True)
    gates["regression"] = [problem._replace(message=f"outside any ticket, {problem.message}") for problem in outside]
    gates["criteria"], tickets = [], []
    trail = criteria.TestTrail(tests.history)
    for id in ids:
        views, problems = _criteria(project, board, id, tests, trail, fresh=fresh)
        gates["criteria"].extend(problems)
        checked_by = criteria.receipt_of(project, board, id).checked_by
        tickets.append(
            {
                "id": id,
                "title": board.cards[id].title,
                "criteria": views,
                "verification": criteria.VERIFICATION.get(checked_by, checked_by),
            }
        )
    return Inspection(
        gates,
        regression.old_failure_warnings(report, comparison, failed_outside_before=tests.failed_outside_before),
        tickets,
        tests,
    )


def compare_tests(project: Project, board: Board, bench: Bench, *, fresh: bool = False) -> Tests:
    source = bench.checkout.source
    report = bench.run(source, "on the project as it is", reuse="none" if fresh else "passing")
    history = criteria.history(project, board)
    recorded: Roster = {}
    found = {} if any(_is_starting_point(record, report) for record in history) else _roster_at_init(project, bench)
    expected = dict(found)
    for record in history:
        record.apply_to(recorded)
        if not (found and record.by == "init"):
            record.apply_to(expected)
    return Tests(
        bench, report, bench.compare(expected, lambda test: expected[test].body, report, source), recorded, history
    )


def _is_starting_point(record: Receipt | Baseline | Ship, report: Report) -> bool:
    # Modules that did not load at init and do now were only waiting for their dependencies.
    unloaded = [module for module, tally in record.roster.set.items() if not tally.cases]
    return isinstance(record, Ship) or (record.by == "init" and all(module in report.modules for module in unloaded))


def _roster_at_init(project: Project, bench: Bench) -> Roster:
    """For a suite that `init` could not run in full."""
    first = old_code.first_snapshot(project)
    if first is None:
        return {}
    tree = project.snapshots.split(first.restore_point).source
    report = bench.run(tree, "as they were at init")
    soundness.confirm(bench, [report])
    return dict(bench.roster_change({}, report, tree, {}).set)


def _criteria(
    project: Project, board: Board, id: str, tests: Tests, trail: criteria.TestTrail, *, fresh: bool
) -> tuple[list[Data], list[Problem]]:
    views, problems = [], []
    on_record, unsigned = criteria.proofs_of(project, board, id), set(board.awaiting(id))
    for name, criterion in criteria_of(project.lineage(board, id)).items():
        proofs, problem = on_record.get(criterion.key, []), None
        if not proofs:
            message = f"{id}.{name} was added or reworded after its ticket landed"
            problem = Problem("spec.changed", message, f"restore its text, or: specproof reopen {id}")
        elif lost := trail.unproven_now(proofs, tests.report, tests.comparison.renamed):
            message = f"{id}.{name} does not hold now; failing, skipped or gone: {listing(lost)}"
            problem = Problem("proof.missing", message, "make those tests pass again")
        elif criterion.kind == "command":
            source = tests.bench.checkout.source
            problem = verify.command_problem(tests.bench, source, f"{id}.{name}", criterion, fresh=fresh)
        problems += [problem] if problem else []
        view = criteria.view(name, criterion, proofs, criterion.key not in unsigned)
        views.append(view | {"freshness": "failing" if problem else "fresh"})
    return views, problems
