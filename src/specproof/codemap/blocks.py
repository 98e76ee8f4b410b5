"""Names that belong to a block or a closure. Facts know only definitions as scopes, so each gets a name of its own."""

from bisect import bisect_right, insort
from typing import NamedTuple

from specproof.codemap.facts import DECLARED, TOP

_DEEPEST = 200


class Local(NamedTuple):
    visible_from: int
    unique: str
    may_be_type: bool


class Block:
    def __init__(self, outer: "Block | None" = None, end: float = float("inf"), scope: int = TOP) -> None:
        self.outer, self.end, self.scope = outer, end, scope
        self.is_closure = False
        self._depth: int = outer._depth + 1 if outer else 0
        self._locals: dict[str, list[Local]] = {}

    def opened(self, end: int, scope: int) -> "Block":
        """Blocks too deep share a parent, which keeps every look-up short."""
        return Block(self, end, scope) if self._depth < _DEEPEST else self

    def around(self, position: int) -> "Block":
        block = self
        while block.outer and position >= block.end:
            block = block.outer
        return block

    def closures(self, scope: int) -> int:
        """How many lie between here and that definition."""
        return self.is_closure + self.outer.closures(scope) if self.outer and self.scope == scope else 0

    def declare(self, name: str, local: Local) -> None:
        insort(self._locals.setdefault(name, []), local)

    def renamed(self, expression: str, position: int) -> str:
        """With its first name replaced by that of the local which it means at this position."""
        is_type = expression.startswith(DECLARED)
        name = expression[is_type:].partition(".")[0].partition("(")[0].partition("[")[0].partition("<")[0]
        block: Block | None = self
        while block:
            declared = block._locals.get(name, ())
            count = bisect_right(declared, position, key=lambda local: local.visible_from)
            if count and (declared[count - 1].may_be_type or not is_type):
                return expression.replace(name, declared[count - 1].unique, 1)
            block = block.outer
        return expression
