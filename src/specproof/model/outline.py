"""An outline: a Markdown document with one heading for each ticket. Plans and workflows are both written so."""

import re
from bisect import bisect
from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from specproof.model.criteria_text import MARKDOWN
from specproof.model.problems import Malformed
from specproof.model.ticket import one_line

MAX_ITEMS = 500
_SPELLINGS = {
    "deps": r"after|deps?|depends(?:[ _-]on)?|dependenc(?:y|ies)|blocked[ _-]by",
    "covers": "covers?",
    "paths": "paths?",
    **{key: key for key in ("complexity", "type", "step", "forbid", "require", "supersedes")},
}
_KEY = re.compile(
    r"\s*(?:[-*+\u2022]\s+)?[*_`]*(?:"
    + "|".join(f"(?P<{key}>{spelling})" for key, spelling in _SPELLINGS.items())
    + r")[*_`]*\s*[:\uff1a](?:[*_]+(?=\s))?\s*",
    re.I,
)
_NUMBER = re.compile(r"(?:(?:slice|step|task|ticket)[ -]*(\d{1,4})\s*[.):\u2013\u2014-]?|(\d{1,4})[.):])\s+", re.I)
_NOTHING = re.compile(r"(none|nothing|n/?a|[-\u2013\u2014])?", re.I)
_STEP = re.compile(r"\s{0,3}\d{1,4}[.)]\s")


class Item(NamedTuple):
    title: str
    number: int
    line: int
    values: dict[str, str]
    lines: dict[str, int]
    body: str
    """It starts on the line after the heading, and has a blank line in the place of each key."""


def read(text: str) -> tuple[list[Item], list[Malformed]]:
    lines = re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff"))
    tokens = MARKDOWN.parse("\n".join(lines))
    fenced = {n for token in tokens if token.type in ("fence", "html_block") and token.map for n in range(*token.map)}
    headings = [
        (int(token.tag[1]), token.map[0], token.map[1], tokens[index + 1].content)
        for index, token in enumerate(tokens)
        # `---` under a key rules a line to its author, though it makes a heading in Markdown.
        if token.type == "heading_open" and not token.level and token.map and token.markup[0] in "#="
    ]
    keys = {n: found for n, line in enumerate(lines) if n not in fenced and (found := _KEY.match(line))}
    level = _level_of_items(headings, keys)
    bounds = [heading for heading in headings if heading[0] <= level]
    items: list[Item] = []
    faults = []
    for (depth, at, start, heading), end in zip(bounds, [*(b[1] for b in bounds[1:]), len(lines)], strict=False):
        if depth < level:
            continue
        heading = one_line(heading).strip("*_ ")
        numbered = _NUMBER.match(heading)
        title, number = (heading[numbered.end() :], int(numbered[1] or numbered[2])) if numbered else (heading, 0)
        values, places, body = {}, {}, lines[start:end]
        for n in range(start, end):
            if (found := keys.pop(n, None)) and (key := found.lastgroup):
                if key in values:
                    faults.append(Malformed(n + 1, f"`{found[key]}` is given twice; keep one"))
                values[key], places[key], body[n - start] = _value(lines, n, found.end(), end), n + 1, ""
        items.append(Item(title, number or len(items) + 1, start, values, places, "\n".join(body)))
        faults += [] if title else [Malformed(at + 1, "this heading has no title")]
    faults += [Malformed(n + 1, "this key is under no ticket's heading") for n in keys]
    if not items:
        faults = [Malformed(1, "an outline has one heading for each ticket, such as `## Export one order`")]
    if len(items) > MAX_ITEMS:
        return [], [Malformed(items[MAX_ITEMS].line, f"an outline may hold at most {MAX_ITEMS} tickets; split it")]
    return items, faults


def parts(value: str) -> list[str]:
    return [part.strip(" `\"'") for part in re.split(r"[,;]", value) if part.strip()]


def criteria_in(value: str) -> list[str]:
    """`AC1, AC3 and AC5-AC7`, spelled out."""

    def spell_out(span: re.Match[str]) -> str:
        return ",".join(f"AC{number}" for number in range(int(span[1]), int(span[2]) + 1)) or span[0]

    value = re.sub(r"(?i)AC(\d{1,3}) ?(?:[-\u2013]|to|\.\.) ?(?:AC)?(\d{1,3})\b", spell_out, value)
    return parts(re.sub(r"(?i)\band\b|&|(?<=\d) +(?=AC)", ",", value))


def unchecked_steps(text: str) -> Iterator[Malformed]:
    """Each numbered step must name the check that shows that it worked."""
    lines = text.split("\n")
    starts = [n for n, line in enumerate(lines) if _STEP.match(line)]
    if not starts:
        yield Malformed(1, "there is no numbered step; write `1. What to do. Check: how to see that it worked`")
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        if not re.search(r"(?i)\bcheck[*_]*\s*:[*_\s]*[^*_\s]", "\n".join(lines[start:end])):
            yield Malformed(start + 1, "this step names no check; add `Check: ...`")


def _level_of_items(headings: Sequence[tuple[int, int, int, str]], keys: Collection[int]) -> int:
    """The shallowest that has a key right under it. With no keys, a lone first heading is the document's title."""
    starts = [line for _, line, _, _ in headings]
    if keyed := {headings[index - 1][0] for key in keys if (index := bisect(starts, key))}:
        return min(keyed)
    levels = [level for level, _, _, text in headings if "criteri" not in text.lower()]
    return min(levels[1:] if levels[1:] and levels[0] < min(levels[1:]) else levels, default=0)


def _value(lines: list[str], at: int, column: int, end: int) -> str:
    value = lines[at][column:].strip().removeprefix("[").removesuffix("]")
    if not value:
        listed = takewhile(lambda line: re.match(r"\s*[-*+]\s", line) and not _KEY.match(line), lines[at + 1 : end])
        value = ", ".join(line.strip()[2:] for line in listed)
    value = re.sub(r"(?<=[\w`])\.$", "", value).strip()
    return "" if _NOTHING.fullmatch(value) else value


def with_steps(ticket: str, steps: str) -> str:
    """A ticket's text with these steps in the place of any that it had."""
    newline = "\r\n" if "\r\n" in ticket else "\n"
    steps = re.sub(r"(?i)\A\s*#+ *steps\s*\n", "", steps).strip()
    section = f"## Steps\n{steps}\n".replace("\n", newline)
    if found := re.search(r"(?ims)^## Steps[ \t]*\r?\n.*?(?=(?:\r?\n)?^#{1,2} |\Z)", ticket):
        return (
            ticket[: found.start()]
            + section
            + newline * bool(ticket[found.end() :].startswith("#"))
            + ticket[found.end() :]
        )
    return ticket.rstrip("\r\n") + newline * 2 + section
