"""The text that tells a worker what to do and how it will be judged."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from string import Template
from textwrap import indent

from specproof.engine.project import Project
from specproof.model.board import Board
from specproof.model.claim import Claim
from specproof.model.config import Config
from specproof.model.problems import listing
from specproof.model.records import Revocation
from specproof.model.terms import Terms
from specproof.store import records
from specproof.system import shipped

_HOW_PROVEN = {
    "default": "A plain criterion needs a test that fails without your change and passes with it.",
    "keep": "A (keep) criterion needs a test that passes both before and after.",
    "command": "A (command) criterion is proven when its command succeeds.",
    "manual": "A (manual) criterion is checked by a person afterwards.",
}


def for_session(project: Project, board: Board, config: Config, claim: Claim) -> str:
    linked = [name for name, criterion in claim.terms.criteria.items() if criterion.kind in ("default", "keep")]
    is_automatic = len(linked) == 1 and claim.terms.criteria[linked[0]].kind == "default"
    proves = "" if is_automatic or not linked else f", with `--proves {linked[0]}=TEST` for each of {', '.join(linked)}"
    ending = _template("session_packet.md").substitute(ticket=claim.terms.ticket, proves=proves)
    return "\n\n".join([*_task(project, board, config.test.command, claim.terms, ()), ending])


def for_worker(project: Project, board: Board, command: str, claim: Claim, failing: Sequence[str], result: Path) -> str:
    sections = [*_task(project, board, command, claim.terms, failing)]
    if claim.problems:
        refusals = (f"- {p.message}\n  Mend: {p.next}\n{indent(p.detail, '      ')}".rstrip() for p in claim.problems)
        sections.append("## Your last try was refused\nIts edits are still in place.\n" + "\n".join(refusals))
    return "\n\n".join([*sections, _template("worker_packet.md").substitute(result=result)])


def _task(project: Project, board: Board, command: str, terms: Terms, failing: Sequence[str]) -> Iterator[str]:
    ticket, *ancestors = project.lineage(board, terms.ticket)
    yield f"# {ticket.id}: {ticket.title}"
    if ticket.notes:
        yield ticket.notes
    for ancestor in ancestors:
        yield f"## Part of {ancestor.id}: {ancestor.title}\n{ancestor.notes}".rstrip()
    if terms.criteria:
        lines = [f"- {name}: {criterion.describe()}" for name, criterion in terms.criteria.items()]
        kinds = dict.fromkeys(_HOW_PROVEN[criterion.kind] for criterion in terms.criteria.values())
        yield "\n".join(["## Criteria", *lines, "", *kinds])
    limits = [
        f"- {wording}: {', '.join(paths)}"
        for scope in terms.scopes
        for wording, paths in zip(("Change only", "Do not change", "Must change"), scope, strict=True)
        if paths
    ]
    limits += ["- A prototype hands in its report, never its code."] if terms.type == "prototype" else []
    limits += [f"- The tests run with: {command}"] if command else []
    limits += [f"- Failing before this ticket: {listing(failing)}"] if failing else []
    if limits:
        yield "\n".join(["## Limits", *limits])
    history = records.of_type(project.layout, (fact for fact in board.facts if fact.ticket == ticket.id), Revocation)
    if reasons := [f"- {record.reason}" for record in history if record.reason and record.by != "undo"]:
        yield "\n".join(["## It was sent back before", *reasons[-3:]])


def _template(name: str) -> Template:
    return Template(shipped.text(name))
