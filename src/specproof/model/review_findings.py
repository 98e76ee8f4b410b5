"""Findings: holding each of a reviewer's remarks against the real lines, and merging those that say the same."""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate

from msgspec import Struct
from msgspec.structs import replace

from specproof.model.digest import digest
from specproof.model.review_answers import CONFIRMED, DISMISSED, LIKELY, SERIOUS, UNCHECKED, Citation, Remark
from specproof.model.review_diff import CONTEXT, FileDiff
from specproof.model.review_spots import Spot

ID_PREFIX = "f-"
_NEARBY = 30
_ROW_START = re.compile(r"^\s*(?:\d+(?: ?[-+:|] |\s{2,}|\t)|[-+])")
_VERDICT_ORDER = (CONFIRMED, UNCHECKED, LIKELY, DISMISSED)


class Finding(Struct, frozen=True, omit_defaults=True):
    id: str
    spot: Spot
    severity: str
    title: str
    why: str = ""
    lenses: tuple[str, ...] = ()
    also: tuple[str, ...] = ()
    """What other reviewers said of the same place."""
    verdict: str = UNCHECKED
    reason: str = ""
    receipts: tuple[str, ...] = ()
    """The landings that had changed its file."""

    @property
    def is_grave(self) -> bool:
        return (self.severity, self.verdict) == (SERIOUS, CONFIRMED)

    @property
    def rank(self) -> tuple[bool, bool, int, str, int]:
        order = _VERDICT_ORDER.index(self.verdict)
        return self.verdict == DISMISSED, self.severity != SERIOUS, order, self.spot.file, self.spot.line


class Unfounded(Exception):
    """The code does not bear a citation out."""


def checked(remark: Remark, lens: str, files: Mapping[str, FileDiff], *, anywhere: bool = False) -> Finding:
    """Raises Unfounded."""
    spot = spot_of(remark.cited, files, reach=None if anywhere else CONTEXT)
    if not remark.title:
        raise Unfounded("it does not say what is wrong")
    id = ID_PREFIX + digest(spot.file, spot.text, spot.passage.whole, spot.deleted)[:6]
    return Finding(id, spot, remark.severity, remark.title, remark.why, (lens,))


def spot_of(cited: Citation, files: Mapping[str, FileDiff], *, reach: int | None) -> Spot:
    """The cited line, if it is within `reach` of an edit, or the nearest that has the quote. Raises Unfounded."""
    file = _file(cited.file, files)
    if pieces := _pieces(cited.quote):
        places = [(line, False) for line in _occurrences(pieces, file.new, file.old)]
        places += [(line, True) for line in _occurrences(pieces, file.old, file.new) if file.is_deleted(line)]
        places = [place for place in places if not cited.line or _distance(cited, place[0]) <= _NEARBY]
        fault = "the quoted code is not there"
    else:
        span = range(max(cited.line, 1), min(cited.last, cited.line + _NEARBY) + 1)
        places = [(line, False) for line in span if line <= len(file.new)]
        places += [(line, True) for line in span if file.is_deleted(line)]
        fault = "there is no such line"
    if not places:
        raise Unfounded(fault)

    def gap(line: int, deleted: bool) -> int:
        # The rest of a longer quote may be what the change wrote.
        return min(file.nearest(line + more, deleted=deleted)[0] for more in range(len(pieces) or 1))

    line, deleted = min(places, key=lambda p: (_distance(cited, p[0]), p[1] != cited.deleted, gap(*p)))
    if reach is not None and gap(line, deleted) > reach:
        raise Unfounded("the change did not touch that code")
    return Spot.at(file, line, deleted=deleted)


def merged(findings: Iterable[Finding]) -> list[Finding]:
    kept: list[Finding] = []
    for finding in sorted(findings, key=lambda each: each.rank):
        at = next((at for at, other in enumerate(kept) if _is_same(finding, other)), None)
        if at is None:
            kept.append(finding)
            continue
        first = kept[at]
        said = [f"{finding.title}. {finding.why}".strip()[:600]] * (not _is_alike(first.title, finding.title))
        kept[at] = replace(
            first,
            lenses=tuple(dict.fromkeys([*first.lenses, *finding.lenses])),
            also=tuple(dict.fromkeys([*first.also, *said]))[:5],
        )
    return kept


def _is_same(one: Finding, other: Finding) -> bool:
    apart = abs(one.spot.line - other.spot.line)
    is_beside = (one.spot.file, one.spot.deleted) == (other.spot.file, other.spot.deleted) and apart <= 2
    return one.id == other.id or (is_beside and _is_alike(one.title, other.title))


def _is_alike(one: str, other: str) -> bool:
    ours, theirs = (set(re.findall(r"\w+", text.lower())) for text in (one, other))
    return len(ours & theirs) >= 0.7 * len(ours | theirs)


def _file(typed: str, files: Mapping[str, FileDiff]) -> FileDiff:
    if typed in files:
        return files[typed]
    path = posixpath.normpath("/" + typed.replace("\\", "/")).lower()
    is_rooted = bool(re.match(r"[/\\~]|[ab]/|\.\./|\w:", typed))
    names = {f"/{name.lower()}": file for file in files.values() for name in (file.origin, file.path)}
    if within := [name for name in names if name == path or (is_rooted and path.endswith(name))]:
        return names[max(within, key=len)]
    if len(ends := {file for name, file in names.items() if name.endswith(path)}) == 1:
        return ends.pop()
    raise Unfounded("the change has no such file")


def _pieces(quote: str) -> list[tuple[str, str]]:
    """Each line of a quote without its spaces: as it is, and without the number and sign of a packet's row."""
    rows = re.split(r"\n|\.\.\.|…", re.sub(r"(?m)^\s*```.*$", "", quote).strip().strip("`"))
    pieces = [(_squeezed(row), _squeezed(_ROW_START.sub("", row))) for row in rows]
    return [piece for piece in pieces if piece[1]]


def _occurrences(pieces: Sequence[tuple[str, str]], side: Sequence[str], other: Sequence[str]) -> list[int]:
    """The lines on which the quote starts. It may join lines, and may mix the two sides of the diff."""
    squeezed = list(map(_squeezed, side))
    text, ends = "".join(squeezed), list(accumulate(map(len, squeezed)))
    both = text + _squeezed("".join(other))
    if 2 * sum(any(form in both for form in piece) for piece in pieces) <= len(pieces):
        return []
    form = next((form for form in pieces[0] if form in text), "")
    starts = re.finditer(re.escape(form), text) if form else ()
    return sorted({bisect_right(ends, found.start()) + 1 for found in starts})


def _squeezed(text: str) -> str:
    return "".join(text.split()).replace("'", '"')


def _distance(cited: Citation, line: int) -> int:
    return max(cited.line - line, line - cited.last, 0) if cited.line else 0
