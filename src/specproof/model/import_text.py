"""Imported text as a ticket's text: writing it so that it stays text, and replacing it without touching a person's."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from specproof.model import criteria_text, ticket_text
from specproof.model.digest import digest
from specproof.model.imported import Entry, Line
from specproof.model.ticket import Criterion, one_line

ROOM = ticket_text.MAX_BYTES - 64 * 1024
"""For the body and the criteria. The rest is for the front matter, and for a person's notes."""
_TITLE_WIDTH, _LABEL_WIDTH = 200, 120
_MAY_BE_MISREAD = re.compile(r"criteri|AC[-\s]?\d|```|~~~|<", re.I)
_LABEL = re.compile(
    r"(?im)(?:(?<=\n\n)|\A)((?:#+ +)?)(?=[*_]*(?:\d+[.)] *)?(?:acceptance |success )?criteri(?:a|on)[*_: ]*(?:\(.*)?$)"
)
_BOX = re.compile(r"(?m)^([-*+#\d.) \t]*)\[[ xX~-]?\]")
_CUT = "\n\n[The rest did not fit in a ticket. It is in the source.]"
_PROBE = Criterion("", "AC999999", "probe")


def title_of(entry: Entry) -> str:
    title, label = one_line(entry.title), one_line(entry.id)[:_LABEL_WIDTH]
    title = title if len(title) <= _TITLE_WIDTH else f"{title[: _TITLE_WIDTH - 1].rstrip()}…"
    return f"[{label}] {title}".strip() if label else title or one_line(entry.key)[:_TITLE_WIDTH] or "Untitled"


def criterion_of(ticket: str, id: str, line: Line) -> Criterion:
    """The label comes first, so no text can pass for a kind."""
    return Criterion(ticket, id, one_line(f"[{line.key[:_LABEL_WIDTH]}] {line.text}"), line.kind)


def words_of(line: Line) -> str:
    """A digest that leaves its id out."""
    return digest(line.kind, one_line(line.text))


def size(text: str) -> int:
    return len(text.encode("utf-8", "replace"))


def body_of(entry: Entry, room: int) -> tuple[str, bool]:
    """The body, and whether it had to be cut."""
    text = f"{entry.title}\n\n{entry.body}" if len(entry.title) > _TITLE_WIDTH else entry.body
    text = re.sub(r"\r\n?", "\n", text.encode("utf-8", "replace").decode()).replace("\0", "\ufffd").strip()
    body, kept = _inert(text), max(room, 0)
    while size(body) > max(room, len(_CUT)):
        kept = max(0, min(kept * 9 // 10, kept - len(_CUT)))
        body = (_inert(text.encode()[:kept].decode(errors="ignore").strip()) + _CUT).strip()
    return body, kept < room


def _inert(text: str) -> str:
    """Changed as little as keeps it from adding or hiding criteria."""
    if _is_inert(text):
        return text
    lines = text.split("\n")
    headings = (t.map[0] for t in criteria_text.MARKDOWN.parse(text) if t.map and t.markup[:1] == "#" and not t.level)
    sections = ("\n".join(lines[start:end]).strip() for start, end in pairwise(sorted({0, *headings, len(lines)})))
    mended = "\n\n".join(map(_inert_section, sections))
    return mended if _is_inert(mended) else _fenced(text)


def _inert_section(text: str) -> str:
    if _is_inert(text):
        return text
    marked = _LABEL.sub(r"\1§ ", text)
    return marked if _is_inert(marked) else _fenced(text)


def _is_inert(text: str) -> bool:
    if not _MAY_BE_MISREAD.search(text):
        return True
    read = criteria_text.read("", f"{text}\n\n## Criteria\n{criteria_text.write_one(_PROBE)}", 1)
    return read.criteria == (_PROBE,) and not read.faults and read.notes == text


def _fenced(text: str) -> str:
    """An approval covers fenced text, unlike a quote."""
    fence = "`" * max(3, max(map(len, re.findall("`+", text)), default=0) + 1)
    text = re.sub(r"(?m)^(?=<{7} )", " ", text)
    return f"{fence}markdown\n{text}\n{fence}"


def mark_of(body: str) -> str:
    """Enough to find the body again among a person's notes, without keeping a copy."""
    lines = body.split("\n")
    return f"{len(lines)}:{len(lines[0].rstrip())}:{_digest_of(lines)}" if body else ""


def with_body(text: str, first_line: int, mark: str, body: str) -> str | None:
    """Puts `body` in the place of the one with this mark. None if that was edited."""
    lines, start = text.split("\n"), first_line - 1
    if body and _span(lines, start, mark_of(body)) and not _span(lines, start, mark):
        return text
    if not mark:
        return "\n".join([*lines[:start], body, "", *lines[start:]])
    span = _span(lines, start, mark)
    return "\n".join([*lines[: span.start], body, *lines[span.stop :]]) if span else None


def differ_in_ticks(one: str, other: str) -> bool:
    """And in nothing else."""
    return one != other and _BOX.sub(r"\1", one) == _BOX.sub(r"\1", other)


def _span(lines: Sequence[str], start: int, mark: str) -> range | None:
    if not mark:
        return None
    length, width, wanted = mark.split(":")
    for first in range(start, len(lines) - int(length) + 1):
        if len(lines[first].rstrip()) == int(width) and _digest_of(lines[first : first + int(length)]) == wanted:
            return range(first, first + int(length))
    return None


def _digest_of(lines: Sequence[str]) -> str:
    # Editors trim the ends of lines unasked.
    return digest([line.rstrip() for line in lines])


def with_criteria(text: str, changes: Mapping[str, Criterion | None]) -> str:
    """Rewords, adds or (for None) removes criteria by id, and leaves every other line alone."""
    reading, lines = ticket_text.read(text), text.split("\n")
    spans = {}
    for criterion in reading.ticket.criteria:
        start = end = reading.lines[criterion.id] - 1
        while end + 1 < len(lines) and (words := one_line(lines[end + 1])) and words in criterion.text:
            end += 1
        spans[criterion.id] = (start, end + 1)
    written = {id: [criteria_text.write_one(new).rstrip("\n")] if new else [] for id, new in changes.items()}
    if added := [line for id, new in written.items() if id not in spans for line in new]:
        last = max((end for _, end in spans.values()), default=len(lines))
        lines[last:last] = added if spans else [*[""] * bool(lines[-1]), "## Criteria", *added, ""]
    for id in sorted(spans.keys() & written.keys(), key=spans.__getitem__, reverse=True):
        lines[slice(*spans[id])] = written[id]
    return "\n".join(lines)
