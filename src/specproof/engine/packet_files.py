"""The code that goes into a packet: what the ticket names, then what the map suggests, for as long as it fits."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from specproof.engine import excerpts, mapping
from specproof.engine.excerpts import Target
from specproof.engine.mapping import CodeMap
from specproof.engine.project import Project
from specproof.model import tokens
from specproof.model.config import PacketSettings
from specproof.model.problems import Refusal, listing
from specproof.model.terms import Terms
from specproof.model.ticket import Ticket

_MENTION = re.compile(
    rf"(?<![\w/.@+-])(?P<path>[\w.@+\[\]-]{{0,200}}[./][\w./@+\[\]-]{{0,400}}\w)(?:{excerpts.RANGE})?"
)
_AROUND_A_LINE = 10
_TESTS, _SIGNATURES, _ALSO_RANKED = 5, 4, 5
_FOR_OMISSIONS = 200


def sections(
    project: Project, lineage: Sequence[Ticket], terms: Terms, settings: PacketSettings, spent: int, *, quote: bool
) -> list[str]:
    """`spent` is what the rest of the packet takes, which is never cut. Without `quote`, files are only named."""
    left = settings.tokens - spent - _FOR_OMISSIONS
    named = list(dict.fromkeys(_named(lineage, terms, excerpts.readable(project))))
    parts: dict[str, list[str]] = {}
    omitted: list[str] = []

    def offer(heading: str, name: str, text: str) -> None:
        nonlocal left
        if (cost := tokens.at_most(f"{text}\n" + heading * (heading not in parts))) > left:
            omitted.append(name)
        else:
            parts.setdefault(heading, []).append(text)
            left -= cost

    for target in named:
        text = f"- {target}"
        with suppress(Refusal):
            text = excerpts.excerpt(project, target).text() if quote and left > 0 else text
        offer("## Files that the ticket names", str(target), text)
    likely, tests, others = mapping.ask(
        project, lambda code: _suggested(code, lineage[0], terms, named, settings.files)
    )
    for path, line in likely:
        offer("## Likely files", path, line)
    for path in tests:
        offer("## Nearest tests", path, f"- {path}")
    found = ["\n".join([heading, *texts]) for heading, texts in parts.items()]
    over = [f"Over this packet's budget: {listing(omitted, 8)}"] * bool(omitted)
    over += [f"Ranked lower: {listing(others)}"] * bool(others)
    return [*found, *["\n".join(["## Left out", *over])] * bool(over)]


def _named(lineage: Sequence[Ticket], terms: Terms, listed: Collection[str]) -> Iterator[Target]:
    """The ticket's own first. A bare file name counts if only one file has it."""
    by_name: dict[str, list[str]] = {}
    for path in listed:
        by_name.setdefault(path.rpartition("/")[2], []).append(path)
    own, *ancestors = (f"{ticket.title}\n{ticket.notes}" for ticket in lineage)

    def mentions(text: str) -> Iterator[Target]:
        for found in _MENTION.finditer(text.replace("\\", "/")):
            typed = found["path"].removeprefix("./").lstrip("[")
            alike = (
                [typed]
                if typed in listed
                else [p for p in by_name.get(typed.rpartition("/")[2], ()) if p.endswith(f"/{typed}")]
            )
            first, last = int(found["first"] or 0), int(found["last"] or 0)
            if first and not last:
                first, last = max(1, first - _AROUND_A_LINE), first + _AROUND_A_LINE
            yield from [Target(path, first, last) for path in alike] * (len(alike) == 1)

    said = list(mentions("\n".join([own, *(criterion.text for criterion in terms.criteria.values())])))
    yield from said
    in_part = {target.path for target in said}
    yield from (
        Target(p) for p in (*lineage[0].scope.require, *lineage[0].scope.paths) if p in listed and p not in in_part
    )
    yield from (target for target in mentions("\n".join(ancestors)) if target.first)


def _suggested(
    code: CodeMap, ticket: Ticket, terms: Terms, named: Sequence[Target], most: int
) -> tuple[list[tuple[str, str]], list[str], list[str]]:
    """The likely files with a line on each, the tests nearest to them, and the files that came next."""
    from specproof.codemap import search

    if not (most and code.index.indexed):
        return [], [], []
    description = " ".join(
        [ticket.title, *(criterion.text for criterion in terms.criteria.values()), ticket.prose[:2000]]
    )
    known = list(dict.fromkeys(target.path for target in named))
    hits = [hit for hit in search.find(code.index, code.history, description, 40) if hit.file not in known]
    sources = [hit for hit in hits if hit.file not in code.tests]
    # What the ticket may change comes before what it can only read.
    sources.sort(key=lambda hit: not all(scope.allows(hit.file) for scope in terms.scopes))
    chosen, ranked_tests = sources[:most], [hit.file for hit in hits if code.tests.is_module(hit.file)]
    users = [user for path in (*known, *(hit.file for hit in chosen[:2])) for user in code.graph.used_by.get(path, ())]
    importing = dict.fromkeys(user for user in users if code.tests.is_module(user) and user not in known)
    tests = dict.fromkeys([*(path for path in ranked_tests if path in importing), *importing, *ranked_tests[:2]])
    lines = [(hit.file, _outline(code, hit.file, hit.symbols)) for hit in chosen]
    return lines, list(tests)[:_TESTS], [hit.file for hit in sources[most : most + _ALSO_RANKED]]


def _outline(code: CodeMap, path: str, relevant: Sequence[str]) -> str:
    definitions = code.index.facts(path).definitions
    matching = [d for d in definitions if d.qualified in relevant]
    shown = list(
        dict.fromkeys(d[4:7:2] for d in (*matching, *(d for d in definitions if d.is_exported and not d.owner)))
    )
    imports = f" (imports {listing(code.graph.uses[path], 4)})" * bool(code.graph.uses[path])
    return "\n".join(
        [f"- {path}{imports}", *(f"  {line}: {signature[:160]}" for line, signature in shown[:_SIGNATURES])]
    )
