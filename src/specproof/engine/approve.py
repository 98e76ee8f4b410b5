"""Every human decision: a spec, a review, a manual criterion, the config, lost tests, git, a folder."""

import os
import re
import time
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from specproof.engine import claims, criteria, gates, overview, parents, people, settings, tickets
from specproof.engine.bench import Bench
from specproof.engine.project import Project
from specproof.model.board import Board
from specproof.model.card import CHANGED_TESTS, Card, criterion_id
from specproof.model.operation import Operation
from specproof.model.problems import Data, Outcome, Refusal, refuse
from specproof.model.records import AnyRecord, Approval, Attestation, Baseline, Policy
from specproof.model.regression import WORDING, Concern, run_problems
from specproof.model.results import function_of
from specproof.model.roster import RosterChange, roster_of
from specproof.model.terms import criteria_of
from specproof.store import config as config_file
from specproof.store import records
from specproof.store import tickets as ticket_files
from specproof.store.personal import UNLOCKED_UNTIL, Personal

_LINES_SHOWN = 100
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
_LONGEST_UNLOCK = 7 * _SECONDS["d"]


class Decision(NamedTuple):
    """What a person is asked. The records hold exactly what they were shown, whatever changes meanwhile."""

    kind: str
    subject: str
    title: str
    lines: list[str]
    records: tuple[AnyRecord, ...]
    ticket: str = ""
    grants: tuple[tuple[str, object], ...] = ()
    """Personal settings, which are no one else's business and leave no record."""

    def view(self) -> Data:
        rest = len(self.lines) - _LINES_SHOWN
        lines = self.lines if rest <= 0 or self.kind == "spec" else [*self.lines[:_LINES_SHOWN], f"and {rest:,} more"]
        return {"kind": self.kind, "subject": self.subject, "title": self.title, "lines": lines}


def approve(
    project: Project, what: str, confirm: Callable[[Data], bool] = lambda decision: True, *, duration: str = ""
) -> Outcome:
    person = people.require_person(project, f"specproof approve {what}")
    decision = pending(project, project.board(), what, duration)
    if not (decision.records or decision.grants):
        return _outcome(project, decision, approved=False)
    if not confirm(decision.view()):
        raise refuse(
            "approval.unconfirmed", "nothing was approved", f"specproof approve {what} --yes", needs_person=True
        )
    return record(project, decision, person)


def record(project: Project, decision: Decision, by: str) -> Outcome:
    with project.changing() as board:
        id = decision.ticket
        is_spec = decision.kind == "spec"
        if is_spec and pending(project, board, id).records != decision.records:
            raise refuse("spec.changed", f"{id} was edited while you read it", f"specproof approve {id}")
        operation = Operation(
            kind="approve",
            summary=f"approve {decision.kind} {id}".strip(),
            tickets=(id,) if id else (),
            records=tuple(replace(record, by=by) for record in decision.records),
            claims=claims.refrozen(project, board, id) if is_spec else {},
            personal=True,
        )
        if operation.records:
            parents.perform_and_close(project, board, operation)
        for key, value in decision.grants:
            Personal(project.layout).put(key, value)
    return _outcome(project, decision, approved=True)


def pending(project: Project, board: Board, what: str, duration: str = "") -> Decision:
    if what.strip().lower() == "git":
        return _git(duration or "30m")
    if duration:
        raise refuse("usage", "only git is approved for a time", "specproof approve git --for 30m")
    if what.startswith(("~", ".")) or "/" in what:
        return _folder(project, settings.folder_named(os.path.join(project.layout.root, os.path.expanduser(what))))
    name, _, criterion = what.strip().partition(".")
    if name.lower() == "config":
        return _config(project, board)
    if name.lower() == "tests":
        return _outside_tests(project, board)
    card = board.find(name)
    if criterion:
        return _manual(project, board, card, criterion.upper())
    if board.status[card.id] == "review" and not board.spec_problem(card):
        return _review(project, board, card)
    return _spec(project, board, card)


def _spec(project: Project, board: Board, card: Card) -> Decision:
    if not card.file:
        return Decision("spec", card.id, card.title, [], (), card.id)
    text = ticket_files.read(project.layout, card.file)
    ticket = ticket_files.parse(text, card.file)
    owed = criteria_of([ticket, *project.lineage(board, card.id)[1:]])
    if ticket.type == "feature" and not owed:
        message = f"{card.id} has no criteria, so nothing would be checked"
        raise refuse("proof.missing", message, f"add `- AC1: ...` under `## Criteria` in {card.file}")
    if masked := list(tickets.masked_commands(ticket)):
        raise Refusal(*masked)
    lines = [*ticket.notes.splitlines(), *([""] if ticket.notes else [])]
    lines += [f"{name}: {criterion.describe()}" for name, criterion in owed.items()]
    lines += [f"{key}: {', '.join(paths)}" for key, paths in ticket.scope._asdict().items() if paths]
    earlier = records.of_type(
        project.layout, [board.approvals[card.id]] if card.id in board.approvals else [], Approval
    )
    for approval in earlier:
        before = ticket_files.parse(approval.text, records.file_of(approval.id)).criteria
        lines += [f"was {c.id}: {c.describe()}" for c in before if c not in ticket.criteria]
    is_current = earlier and earlier[0].spec == ticket.spec and not claims.refrozen(project, board, card.id)
    made = () if is_current else (Approval(ticket=card.id, spec=ticket.spec, text=text),)
    return Decision("spec", card.id, card.title, lines, made, card.id)


def _review(project: Project, board: Board, card: Card) -> Decision:
    if CHANGED_TESTS not in board.awaiting(card.id):
        message = f"{card.id} waits for its manual criteria, which are attested one by one"
        raise refuse("proof.manual", message, board.review_command(card.id), needs_person=True)
    receipt = criteria.receipt_of(project, board, card.id)
    attestation = Attestation(ticket=card.id, receipt=receipt.id, what=CHANGED_TESTS)
    return Decision("review", card.id, card.title, list(map(_describe, receipt.concerns)), (attestation,), card.id)


def _manual(project: Project, board: Board, card: Card, name: str) -> Decision:
    """It is the wording in the receipt that a person attests, whatever became of the ticket's file."""
    landed = [id for id in board.family(card.id) if id in board.receipts]
    keys = {key for key in board.owed(card.id) if criterion_id(key) == name}
    found = [
        (id, proof.criterion)
        for id in landed
        for proof in criteria.receipt_of(project, board, id).proofs
        if proof.strength == "manual" and (proof.criterion.key in keys or proof.criterion[:2] == (card.id, name))
    ]
    if not found and keys and card.id not in landed:
        raise refuse("ticket.open", f"no work for a manual {name} has landed yet", f"specproof show {card.id}")
    if not found:
        raise refuse("proof.unknown", f"{card.id} has no manual criterion {name}", f"specproof show {card.id}")
    made = tuple(
        Attestation(ticket=id, receipt=board.receipts[id].id, what=c.key)
        for id, c in found
        if c.key in board.awaiting(id)
    )
    lines = list(dict.fromkeys(f"{name}: {criterion.text}" for _, criterion in found))
    return Decision("criterion", f"{card.id}.{name}", card.title, lines, made, found[0][0])


def _git(duration: str) -> Decision:
    typed = re.fullmatch(
        r"(\d{1,6}(?:\.\d+)?) ?(s|m|h|d|)(?:ec|in|ours?|r|ays?|inutes?|econds?)?s?", duration.strip().lower()
    )
    seconds = float(typed[1]) * _SECONDS[typed[2]] if typed else -1
    if not typed or seconds > _LONGEST_UNLOCK or (seconds and not typed[2]):
        raise refuse(
            "usage", f"{duration!r} is not a time such as 30m or 2h, up to 7d", "specproof approve git --for 30m"
        )
    line = f"agents may write to git in this clone for {duration}" if seconds else "git writes are locked again"
    return Decision(
        "git", "git", "the lock on agents' git writes", [line], (), grants=((UNLOCKED_UNTIL, time.time() + seconds),)
    )


def _folder(project: Project, folder: str) -> Decision:
    allowed = Personal(project.layout).stored_folders("folders.allow", everywhere=False)
    grants = () if folder in allowed else (("folders.allow", [*allowed, folder]),)
    return Decision(
        "folder", folder, "a folder outside the project", ["agents in this clone may write there"], (), grants=grants
    )


def _config(project: Project, board: Board) -> Decision:
    config = config_file.load(project.layout)
    changes = settings.policy_changes(project, board, config)
    lines = [f"{change['key']}: {change['approved']!r} -> {change['now']!r}" for change in changes]
    return Decision(
        "config", "config", "what judges the work", lines, (Policy(settings=config.policy()),) if changes else ()
    )


def _outside_tests(project: Project, board: Board) -> Decision:
    with project.verifying():
        tests = gates.compare_tests(project, board, Bench(project, settings.approved(project, board)))
    if problems := run_problems(tests.report):
        raise Refusal(*problems)
    now, functions = roster_of(tests.report), {function_of(concern.test) for concern in tests.concerns}
    # Only the loss is accepted. A failure in what remains still blocks.
    kept = {
        name: replace(
            now[name], failing=tuple(c for c in now[name].failing if name + c in tests.comparison.old_failures)
        )
        for name in functions
        if name in now
    }
    baseline = Baseline(
        roster=RosterChange(kept, tuple(sorted(functions - kept.keys()))),
        fails_outside_tests=tests.failed_outside_before,
    )
    return Decision(
        "tests",
        "tests",
        "changed outside any ticket",
        list(map(_describe, tests.concerns)),
        (baseline,) if functions else (),
    )


def _describe(concern: Concern) -> str:
    return f"{WORDING[concern.kind]}: {concern.test}" + (f" (reason given: {concern.reason})" if concern.reason else "")


def _outcome(project: Project, decision: Decision, *, approved: bool) -> Outcome:
    board = project.board()
    data = decision.view() | {"approved": approved}
    step = overview.next_step(board)
    if id := decision.ticket:
        data |= {"id": id, "status": board.status[id]}
        if decision.kind == "spec" and not board.open_children(id):
            step = overview.step_for(board, id)
    return Outcome(data, step)
