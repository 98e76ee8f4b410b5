"""`review --fix`: a ticket for what holds the ship, a run, and another review, for a bounded number of rounds."""

from collections.abc import Callable
from itertools import takewhile

import msgspec

from specproof.engine import run, tickets
from specproof.engine.project import Project
from specproof.model.agent import Agent
from specproof.model.board import Board
from specproof.model.card import LANDED, Fact
from specproof.model.operation import Edit, Operation
from specproof.model.problems import Data, Outcome, Problem, count
from specproof.model.records import Mending
from specproof.model.usage import Usage
from specproof.system import shipped

ROUNDS = 2


def rounds(project: Project, agent: Agent, subject: str, review: Callable[[], Outcome]) -> Outcome:
    """`subject` is the ticket under review, if it is one. Calling it again resumes."""
    spent, fixes, mended = Usage(), list[str](), list[Data]()
    stop: list[Problem] = []
    while not stop:
        outcome = review()
        spent += msgspec.convert(outcome.data["usage"], Usage)
        mended += outcome.data["mended"]
        held = [finding for finding in outcome.data["findings"] if finding["holds"]]
        if not (held and outcome.data["complete"]):
            break
        board = project.board()
        tried = _tried(board)
        id = next((id for id in tried if board.status.get(id, "dropped") not in (*LANDED, "dropped")), "")
        if not id and max(len(tried), len(fixes)) >= ROUNDS:
            message = f"stopped after {ROUNDS} rounds of fixes, with {count(len(held), 'serious finding')} still open"
            step = f'mend it and review again, or a person runs: specproof approve {held[0]["id"]} --waive "REASON"'
            stop = [Problem("review.capped", message, step)]
            break
        fixes.append(id := id or _file_ticket(project, subject, held))
        if board.status.get(id) != "blocked":
            built = run.run(project, id, worker=agent)
            spent += msgspec.convert(built.data["usage"], Usage)
            stop = list(built.problems)
        if project.board().status[id] in LANDED:
            stop = []
        elif not stop:
            stop = [
                Problem(
                    "review.unfixed", f"{id}, which is to mend the findings, has not landed", f"specproof show {id}"
                )
            ]
    data = outcome.data | {"usage": msgspec.to_builtins(spent), "fixes": fixes, "mended": mended}
    if not stop:
        return outcome._replace(data=data)
    # While the mending only waits for a person, its findings are no failure.
    is_waiting = all(problem.needs_person for problem in stop)
    open_findings = [] if is_waiting else [problem._replace(next=stop[0].next) for problem in outcome.problems]
    return Outcome(data, stop[0].next, [*stop, *open_findings])


def _tried(board: Board) -> list[str]:
    """The tickets filed since the findings began or a person decided. Neither a kill nor an undo gives a round back."""

    def goes_on(fact: Fact) -> bool:
        return fact.kind not in ("ship", "dismissal") and (fact.kind != "codereview" or bool(fact.refs))

    newest_first = sorted(board.all_facts, key=lambda fact: fact.at, reverse=True)
    return [fact.ticket for fact in takewhile(goes_on, newest_first) if fact.kind == "mending"]


def _file_ticket(project: Project, subject: str, held: list[Data]) -> str:
    title = f"Mend: {held[0]['title']}"[:100] if len(held) == 1 else f"Mend {len(held)} findings of a review"
    body = "\n".join([shipped.text("review/fix.md"), *map(_item, held)])
    with project.changing() as board:
        ticket, file, text = tickets.draft(board, {"title": title, "type": "issue"}, body, [])
        project.perform(
            Operation(
                kind="new",
                summary=f"new {ticket.id}: {ticket.title}",
                tickets=(ticket.id,),
                edits={file: Edit(None, text)},
                records=(Mending(ticket=ticket.id, subject=subject),),
            )
        )
    return ticket.id


def _item(finding: Data) -> str:
    """On one line, where a reviewer's words cannot become a heading or a criterion."""
    place = (
        f"`{finding['file']}`, its deleted line {finding['line']}"
        if finding["deleted"]
        else f"`{finding['file']}:{finding['line']}`"
    )
    said = (finding["title"], finding["why"], *finding["also"], finding["reason"])
    return f"- {place}: {' '.join(text.rstrip('.') + '.' for text in said if text)}"
