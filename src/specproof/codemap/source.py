"""A parsed file that can be compared without its layout, and edited without losing any of its other bytes."""

import hashlib
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from specproof.codemap import dialects, extract, languages

_BOM = b"\xef\xbb\xbf"
_LARGEST = 2_000_000
# What a formatter may add or drop. The shape of the tree keeps whatever these meant.
_PUNCTUATION = frozenset((b"", b",", b";", b"(", b")", b'"', b"'"))
_WRAPPERS = ("parenthesized_expression", "formal_parameters", "required_parameter", "expression_statement")


class Edit(NamedTuple):
    start: int
    end: int
    text: bytes


class Source:
    """Positions are those of `text`, which has no byte order mark and one kind of line ending."""

    def __init__(self, path: str, content: bytes) -> None:
        self.dialect = dialects.of(path)
        self.content, self.text = content, extract.plain(content)
        self.root = extract.parsed(path, self.text)
        self._mark = len(_BOM) * content.startswith(_BOM)
        returns = re.finditer(rb"\r\n", content)
        self._dropped = [found.start() - self._mark - count for count, found in enumerate(returns)]

    def in_content(self, edit: Edit) -> Edit:
        """The same edit, for the bytes of the file."""
        text = edit.text.replace(b"\n", b"\r\n") if self._dropped else edit.text
        return Edit(self._place(edit.start), self._place(edit.end), text)

    def edited(self, edits: Iterable[Edit]) -> bytes:
        return spliced(self.content, map(self.in_content, edits))

    def _place(self, position: int) -> int:
        return position + self._mark + bisect_left(self._dropped, position)

    def fingerprint(self, nodes: Iterable[Node]) -> str:
        """Equal for code that differs only in comments, docstrings and layout."""
        words: list[bytes] = []
        pending: list[Node | bytes] = [*reversed(list(nodes))]
        while pending:
            node = pending.pop()
            if isinstance(node, bytes):
                words.append(node)
            elif is_comment(node) or self.is_docstring(node):
                continue
            elif not node.child_count:
                word = self.text[node.start_byte : node.end_byte]
                words += [word] * (word not in _PUNCTUATION or node.type.endswith(("content", "fragment")))
            elif node.type in _WRAPPERS:
                pending += node.children[::-1]
            else:
                pending += [b"\1", *self._parts(node)[::-1], node.type.encode()]
        return hashlib.sha256(b"\0".join(words)).hexdigest()[:10]

    def _parts(self, node: Node) -> list[Node | bytes]:
        """Its children, and the text between them, for which some grammars have no node."""
        parts: list[Node | bytes] = []
        position, is_text = node.start_byte, "string" in node.type and node.type != "concatenated_string"
        for inner in [*node.children, None]:
            gap = self.text[position : inner.start_byte if inner else node.end_byte]
            if gap := gap if is_text else gap.strip(b" \t\n\\;"):
                parts.append(gap)
            if inner:
                parts.append(inner)
                position = inner.end_byte
        return parts

    def is_docstring(self, node: Node) -> bool:
        is_alone = self.dialect.has_docstrings and node.type == "expression_statement" and node.child_count == 1
        return is_alone and node.children[0].type == "string"


def read(path: str, content: bytes | None) -> Source | None:
    """None for a file that is not there, is in no known language, or is too large to have been written by hand."""
    if content is None or len(content) > _LARGEST or languages.suffix_of(path) not in languages.MODULES:
        return None
    return Source(path, content)


def spliced(content: bytes, edits: Iterable[Edit]) -> bytes:
    parts, position = [], 0
    for edit in sorted(edits, key=lambda edit: edit[:2]):
        parts += [content[position : edit.start], edit.text]
        position = edit.end
    return b"".join([*parts, content[position:]])


def walk(root: Node, enters: Callable[[Node], bool] = lambda _: True) -> Iterator[Node]:
    """In the order of the text. A node that is not entered is still given."""
    yield root
    pending = root.children[::-1]
    while pending:
        yield (node := pending.pop())
        if enters(node):
            pending += node.children[::-1]


def is_comment(node: Node) -> bool:
    return node.type.endswith("comment")


def parts_of(node: Node) -> list[Node]:
    return [inner for inner in node.named_children if not is_comment(inner)]


def written(node: Node | None) -> str:
    """Text that can be put back into the file, whatever its encoding."""
    return node.text.decode("utf-8", "surrogateescape") if node and node.text else ""


def edit(start: int, end: int, text: str) -> Edit:
    return Edit(start, end, text.encode("utf-8", "surrogateescape"))
