"""Comparing and merging texts line by line, as git does."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

Lines = Sequence[bytes]


class Hunk(NamedTuple):
    """The old lines from `start` up to `end` give way to `lines`."""

    start: int
    end: int
    lines: Lines


def is_binary(content: bytes) -> bool:
    return b"\0" in content[:8000]


def split(content: bytes) -> list[bytes]:
    """Unlike `splitlines`, only a line feed ends a line."""
    return re.findall(rb"[^\n]*\n|[^\n]+", content)


def hunks(old: Lines, new: Lines) -> list[Hunk]:
    head, tail = _shared_ends(old, new)
    matcher = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
    found = [
        Hunk(head + start, head + end, new[head + first : head + last])
        for tag, start, end, first, last in matcher.get_opcodes()
        if tag != "equal"
    ]
    limit = len(old)
    for position in reversed(range(len(found))):
        found[position] = _slid_down(found[position], old, limit)
        limit = found[position].start
    return found


def merge(latest: bytes, before: bytes, change: bytes) -> tuple[bytes, bool] | None:
    """The merged text and whether it is free of conflict markers, or None for a binary file."""
    if any(map(is_binary, (latest, before, change))):
        return None
    old = split(before)
    newline = b"\r\n" if latest.partition(b"\n")[0].endswith(b"\r") else b"\n"
    merged: list[bytes] = []
    done, is_clean = 0, True
    for start, end, sides in _regions(hunks(old, split(latest)), hunks(old, split(change))):
        ours, theirs = (_applied(side, old, start, end) for side in sides)
        merged += old[done:start]
        if all(sides) and ours != theirs:
            merged += _marked(ours, theirs, newline)
            is_clean = False
        else:
            merged += ours if sides[0] else theirs
        done = end
    return b"".join([*merged, *old[done:]]), is_clean


def _shared_ends(one: Lines, other: Lines) -> tuple[int, int]:
    most = min(len(one), len(other))
    head = next((count for count in range(most) if one[count] != other[count]), most)
    tail = next((count for count in range(most - head) if one[-1 - count] != other[-1 - count]), most - head)
    return head, tail


def _slid_down(hunk: Hunk, old: Lines, limit: int) -> Hunk:
    """Among repeated lines an edit has several places. Were two sides to differ in that, it would be made twice."""
    start, end, lines = hunk
    if start == end:
        while end < limit and lines[0] == old[end]:
            start, end, lines = start + 1, end + 1, [*lines[1:], lines[0]]
    elif not lines:
        while end < limit and old[start] == old[end]:
            start, end = start + 1, end + 1
    return Hunk(start, end, lines)


def _regions(ours: list[Hunk], theirs: list[Hunk]) -> Iterator[tuple[int, int, tuple[list[Hunk], list[Hunk]]]]:
    """Runs of hunks that overlap or touch, with each side's share."""
    tagged = [(hunk, side) for side, found in enumerate((ours, theirs)) for hunk in found]
    waiting = sorted(tagged, key=lambda pair: pair[0].start)[::-1]
    while waiting:
        start = end = waiting[-1][0].start
        sides: tuple[list[Hunk], list[Hunk]] = ([], [])
        while waiting and waiting[-1][0].start <= end:
            hunk, side = waiting.pop()
            sides[side].append(hunk)
            end = max(end, hunk.end)
        yield start, end, sides


def _applied(edits: Sequence[Hunk], old: Lines, start: int, end: int) -> list[bytes]:
    lines: list[bytes] = []
    for hunk in edits:
        lines += [*old[start : hunk.start], *hunk.lines]
        start = hunk.end
    return [*lines, *old[start:end]]


def _marked(ours: Lines, theirs: Lines, newline: bytes) -> list[bytes]:
    head, tail = _shared_ends(ours, theirs)
    conflict = [
        b"<<<<<<< latest",
        *ours[head : len(ours) - tail],
        b"=======",
        *theirs[head : len(theirs) - tail],
        b">>>>>>> change",
    ]
    ended = [line if line.endswith(b"\n") else line + newline for line in conflict]
    return [*ours[:head], *ended, *ours[len(ours) - tail :]]
