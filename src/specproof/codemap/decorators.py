"""Where a definition starts for a reader. Several grammars put its decorators and attributes beside it."""

from collections.abc import Sequence

from tree_sitter import Node

from specproof.codemap import extract

_DECORATORS = ("decorator", "attribute_item", "annotation")


def first_lines(path: str, content: bytes, lines: Sequence[int]) -> list[int]:
    """For the definition on each of `lines`, the line of its first decorator, or else its own."""
    root, texts = extract.parsed(path, content), content.split(b"\n")
    return [_first_row(root, line - 1, len(texts[line - 1]) - len(texts[line - 1].lstrip())) + 1 for line in lines]


def before(node: Node) -> list[Node]:
    """The decorators that stand beside it, in their order."""
    found, sibling = [], node.prev_named_sibling
    while sibling and (sibling.type in _DECORATORS or "comment" in sibling.type):
        found += [sibling] * (sibling.type in _DECORATORS)
        sibling = sibling.prev_named_sibling
    return found[::-1]


def _first_row(root: Node, row: int, column: int) -> int:
    first, node = row, root.descendant_for_point_range((row, column), (row, column + 1))
    while node and node.start_point[0] == row:
        first = decorators[0].start_point[0] if (decorators := before(node)) else first
        node = node.parent
    return first
