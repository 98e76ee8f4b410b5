"""Checking the boxes of a text diagram, since a model cannot see alignment."""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

MAX_COLUMNS, MAX_ROWS = 120, 100
_TOP_LEFT, _TOP_RIGHT, _BOTTOM_LEFT, _BOTTOM_RIGHT = "┌╭╔┏+", "┐╮╗┓+", "└╰╚┗+", "┘╯╝┛+"
_ACROSS = "-=─═━┄╌"
_ON_A_SIDE = "|│║┃┆╎├┤┼╠╣╟╢┣┫+<>◀▶◄►"
_ON_A_LID = f"{_ACROSS}┬┴┼╦╩╤╧┳┻+|│^v▲▼"


class Fault(NamedTuple):
    line: int
    column: int
    message: str


class _Box(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int


def faults(text: str) -> list[Fault]:
    """Checks each code fence if there are any, else the whole text."""
    lines = text.removeprefix("\ufeff").splitlines()
    fences = [number for number, line in enumerate(lines) if line.lstrip().startswith(("```", "~~~"))]
    spans = [(start + 1, end) for start, end in zip(fences[::2], [*fences[1::2], len(lines)], strict=False)]
    found = (
        Fault(start + row + 1, column + 1, message)
        for start, end in spans or [(0, len(lines))]
        for row, column, message in _check(lines[start:end], is_fenced=bool(spans))
    )
    return sorted(set(found))


def _check(lines: Sequence[str], *, is_fenced: bool) -> Iterator[tuple[int, int, str]]:
    grid = [_cells(line.rstrip()) for line in lines[: MAX_ROWS + 1]]
    boxes = [
        box
        for row in range(len(grid))
        for column in range(min(len(grid[row]), MAX_COLUMNS))
        if (box := _box_at(grid, row, column))
    ]
    if is_fenced and not boxes:
        return
    # Without a fence, what is above and below the boxes may be prose.
    first, last = (boxes[0].top, max(box.bottom for box in boxes)) if boxes and not is_fenced else (0, len(lines) - 1)
    if len(lines) > MAX_ROWS:
        yield MAX_ROWS, 0, f"it has more than {MAX_ROWS} rows; split it"
    for row, cells in enumerate(grid[first : last + 1], first):
        if "\t" in cells:
            yield row, cells.index("\t"), "a tab has no fixed width; use spaces"
        if len(cells) > MAX_COLUMNS:
            yield row, MAX_COLUMNS, f"the row is wider than {MAX_COLUMNS} columns"
    for index, box in enumerate(boxes):
        yield from _broken_edges(grid, box)
        for other in boxes[index + 1 :]:
            if other.top >= box.bottom:
                break
            overlaps = box.left < other.right and other.left < box.right
            if overlaps and not (_holds(box, other) or _holds(other, box)):
                yield other.top, other.left, "this box collides with the one that starts above or beside it"


def _cells(line: str) -> str:
    """One character for each terminal column."""
    visible = (character for character in line if unicodedata.category(character) not in ("Mn", "Me", "Cf"))
    return "".join(character + "\0" * (unicodedata.east_asian_width(character) in "WF") for character in visible)


def _at(grid: Sequence[str], row: int, column: int) -> str:
    return grid[row][column] if row < len(grid) and column < len(grid[row]) else " "


def _box_at(grid: Sequence[str], top: int, left: int) -> _Box | None:
    """A lid with both corners, and a base below that starts in the same column. Anything less is a connector."""
    if _at(grid, top, left) not in _TOP_LEFT or _at(grid, top, left + 1) not in _ACROSS:
        return None
    is_plain = _at(grid, top, left) == "+"
    if is_plain and _at(grid, top + 1, left) == " " and _at(grid, top + 2, left) not in "|":
        return None
    for bottom in range(top + 2, len(grid)):
        if _at(grid, bottom, left) in _BOTTOM_LEFT and _at(grid, bottom, left + 1) in _ACROSS:
            lid, base = _corners(grid, top, left, _TOP_RIGHT), _corners(grid, bottom, left, _BOTTOM_RIGHT)
            sides = sum(_at(grid, row, left) in _ON_A_SIDE for row in range(top + 1, bottom))
            if not (lid and base and sides * 2 >= bottom - top - 1):
                return None
            return _Box(top, left, bottom, next((column for column in lid if column in base), lid[-1]))
    return None


def _corners(grid: Sequence[str], row: int, left: int, corners: str) -> list[int]:
    """Where an edge may end. A title may sit in it, and `+` may also be a junction."""
    found = []
    for column in range(left + 2, min(len(grid[row]), MAX_COLUMNS + 1)):
        if grid[row][column] in corners and grid[row][column - 1] in _ON_A_LID + " ":
            found.append(column)
            if grid[row][column] != "+" or _at(grid, row, column + 1) not in _ACROSS:
                break
        elif grid[row][column : column + 2] == "  ":
            break
    return found


def _broken_edges(grid: Sequence[str], box: _Box) -> Iterator[tuple[int, int, str]]:
    if _at(grid, box.bottom, box.right) not in _BOTTOM_RIGHT:
        yield box.bottom, box.right, "the bottom edge is not as wide as the top"
    for row in range(box.top + 1, box.bottom):
        if _at(grid, row, box.left) not in _ON_A_SIDE:
            yield row, box.left, "the left edge is broken or out of line"
        elif _at(grid, row, box.right) not in _ON_A_SIDE:
            is_label = _at(grid, row, box.right) != " " or _at(grid, row, box.right - 1) not in _ON_A_SIDE + " "
            yield row, box.right, "the label does not fit its box" if is_label else "the row is not as wide as its box"


def _holds(outer: _Box, inner: _Box) -> bool:
    return (
        outer.top <= inner.top
        and outer.left <= inner.left
        and inner.bottom <= outer.bottom
        and inner.right <= outer.right
    )
