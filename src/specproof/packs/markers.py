"""The lines that frame the text form, such as `=== FILE path ===`, written cleanly and read as chats dress them up."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_MARKER = re.compile(
    r"(?P<bar>={2,}+) ?[*_]*+(?P<end>END[ _](?:OF )?)?(?:SPECPROOF )?(?P<kind>PACK|SOURCE|REPLY|FILE|DELETE|RESULT)"
    r"(?![a-z0-9])(?P<subject>.{0,1200}?)={2,}+",
    re.I,
)
_DRESS = " \t*_#`>-\u200b\ufeff"
_LONGEST_LINE = 20_000


class Marker(NamedTuple):
    kind: str
    """In capitals, with `END ` before it if it closes."""
    subject: str
    bar: int


def line(kind: str, subject: str, bar: str) -> str:
    # Without the backticks, Markdown would turn `__init__.py` into a bold `init.py`.
    return f"{bar} {kind} `{subject}` {bar}"


def bar_for(texts: Iterable[str]) -> str:
    """Longer than that of any marker in the texts, so that none of those can close a block."""
    bars = [marker.bar for text in texts for line in text.splitlines() for marker in found_in(line)]
    return "=" * max(3, max(bars, default=0) + 1)


def found_in(line: str) -> list[Marker]:
    """If it holds nothing else. Rendered Markdown runs neighbouring lines together, so there may be several."""
    if "=" not in line or len(line) > _LONGEST_LINE:
        return []
    found, rest = [], line.replace("\\=", "=").replace("\xa0", " ")
    while rest := rest.lstrip(_DRESS):
        if not (match := _MARKER.match(rest)):
            return []
        kind = "END " * bool(match["end"]) + match["kind"].upper()
        found.append(Marker(kind, _bare(match["subject"]), len(match["bar"])))
        rest = rest[match.end() :]
    return found


def _bare(subject: str) -> str:
    subject = subject.strip(" \t:*")
    if quoted := re.fullmatch(r"[`\"'\u201c](.*)[`\"'\u201d]", subject):
        return quoted[1]
    # Elsewhere the backslash is Windows' separator, as in `src\_private.py`.
    is_escaped = "/" in subject or not re.search(r"\\[^][_]", subject)
    return re.sub(r"\\([][_])", r"\1", subject) if is_escaped else subject
