"""The text that tells a worker what to do and how it will be judged."""

import re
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
from specproof.model.ticket import Ticket
from specproof.store import notes, records
from specproof.system import shipped

_INTERFACE = re.compile(
    r"\b(ui|ux|css|screens?|buttons?|dialogs?|modals?|menus?|themes?|dark mode|front-?end|dashboards?|sidebars?"
    r"|(web|landing|home|settings|login) pages?)\b"
    r"|\b(components|templates|styles|pages)/|\.(tsx|jsx|vue|svelte|html|scss)\b"
)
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
        if claim.ignored:
            sections.append(f"Git ignores these files of yours, so they were left out: {listing(claim.ignored)}")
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
    if reading := _notes_to_read(project, [ticket, *ancestors]):
        yield "\n".join(["## Read first", *(f"- {file}" for file in reading)])
    history = records.of_type(project.layout, (fact for fact in board.facts if fact.ticket == ticket.id), Revocation)
    if reasons := [f"- {record.reason}" for record in history if record.reason and record.by != "undo"]:
        yield "\n".join(["## It was sent back before", *reasons[-3:]])


def _notes_to_read(project: Project, lineage: Sequence[Ticket]) -> list[str]:
    """The vision always, design tokens for interface work only, and the contract of each service that is named."""
    said = (f"{t.title} {t.prose} {' '.join(t.scope.paths)} {' '.join(c.text for c in t.criteria)}" for t in lineage)
    words = " ".join(said).lower()
    wanted = [notes.VISION, *([notes.DESIGN] if _INTERFACE.search(words) else [])]
    for file in notes.files(project.layout, notes.CONTRACTS):
        name = r"\W?".join(map(re.escape, re.split(r"[-_ ]", Path(file).stem.lower())))
        wanted += [file] if re.search(rf"(?<![^\W_]){name}(?![^\W_])", words) else []
    return [file for file in wanted if (project.layout.root / file).is_file()]


def _template(name: str) -> Template:
    return Template(shipped.text(name))
