"""A place in the code that can be known again after other edits, in any clone. It holds digests and no code."""

from collections.abc import Sequence

from msgspec import Struct

from specproof.model.digest import digest
from specproof.model.review_diff import FileDiff

_REACH, _BORDER = 5, 3
_EDGE = "\0"


class Passage(Struct, frozen=True, array_like=True):
    """Lines that follow each other, blank ones aside."""

    first: str
    whole: str
    length: int

    @classmethod
    def of(cls, lines: Sequence[str]) -> "Passage":
        return cls(digest(lines[0]), digest(*lines), len(lines))

    def starts_in(self, text: Sequence[str]) -> list[int]:
        filled = [(number, line) for number, line in enumerate([_EDGE, *text, _EDGE]) if line]
        return [
            number
            for at, (number, line) in enumerate(filled)
            if digest(line) == self.first and digest(*(line for _, line in filled[at : at + self.length])) == self.whole
        ]


class Spot(Struct, frozen=True, omit_defaults=True):
    file: str
    line: int
    text: str
    """The digest of that line."""
    passage: Passage
    """The code in question: the line, or the place of a deleted one, with its neighbours."""
    before: Passage
    """What stood there before the change."""
    deleted: bool = False
    """`line` counts in the old file."""
    origin: str = ""
    """The file's name before the change, if that was another."""
    copies: int = 0
    """How often the old file had that line."""

    @classmethod
    def at(cls, file: FileDiff, line: int, *, deleted: bool = False) -> "Spot":
        edit = file.nearest(line, deleted=deleted)[1]
        here = range(edit.new.start, edit.new.start) if deleted else range(line, line + 1)
        passage = _with_neighbours(file.new, here, _REACH)
        before = Passage.of(_with_neighbours(file.old, edit.old, _BORDER))
        # In repetitive code it may be there still, and then only the whole file tells.
        if before.starts_in(file.new):
            before = Passage.of(_with_neighbours(file.old, edit.old, len(file.old) + 1))
        text = (file.old if deleted else file.new)[line - 1].strip()
        return cls(
            file.path,
            line,
            digest(text),
            Passage.of([each for each in passage if each != _EDGE] or [_EDGE, _EDGE]),
            before,
            deleted,
            file.origin * (file.origin != file.path),
            sum(each.strip() == text for each in file.old),
        )

    def is_added_in(self, text: Sequence[str]) -> bool:
        return len(self._lines_in(text)) > self.copies

    def line_in(self, text: Sequence[str]) -> int:
        """Where the line is now, or 0."""
        same = self._lines_in(text)
        starts = [] if self.line in same else self.passage.starts_in(text)
        near = starts[0] + _REACH if starts else self.line
        return min(same, key=lambda number: abs(number - near), default=0)

    def _lines_in(self, text: Sequence[str]) -> list[int]:
        return [number for number, line in enumerate(text, 1) if digest(line.strip()) == self.text]


def _with_neighbours(text: Sequence[str], numbers: range, reach: int) -> list[str]:
    edged = [_EDGE, *text, _EDGE]
    above, inside, below = edged[: numbers.start], edged[numbers.start : numbers.stop], edged[numbers.stop :]
    return [*list(filter(None, above))[-reach:], *filter(None, inside), *list(filter(None, below))[:reach]]
