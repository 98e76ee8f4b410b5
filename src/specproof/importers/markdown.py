"""A Markdown file as a tree: headings hold their sections, and list items hold what is indented under them.

This follows what authors mean where CommonMark does not: any deeper indent nests, indented text is never code, any
number starts an item, and HTML hides nothing but comments. It is also ten times as fast as markdown-it-py.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from textwrap import dedent
from typing import Literal

from specproof.model.problems import Malformed
from specproof.store import text as stored

_LIMIT = 32 * 2**20
_DEEPEST = 50
_HEADING = re.compile(r"(#{1,6})(?:\s+|$)(.*)")
_ITEM = re.compile(r"([-*+•]|\d{1,9}[.)]|\d{1,9}(?:\.\d{1,9})+\.?)(?:\s+|$|(?<=-)(?=\[.?\]))(.*)")
_BOX = re.compile(r"\[ ?([^\[\]]?)\ufe0f? ?\](?![(:]|\[\w+\]\()(?:\\?\*(?=\s))?\s*")
_FENCE = re.compile(r"(?:[-*+] +|\d+[.)] +)?(`{3,}(?=[^`]*$)|~{3,})")
_CODE_OR_BOLD = re.compile(r"(?s)(`[^`]*`)|\*\*(?=[^\s/*])((?:(?!\*\*).)+)(?<=[^\s/])\*\*")
_RULE = re.compile(r"(?:[-*_] *){3,}|={3,}")
_FRONT_MATTER = re.compile(r"---[ \t]*\n(?=[\w-]+:)(?:.*\n)*?(?:---|\.\.\.)[ \t]*(?:\n|$)")

Kind = Literal["heading", "item", "text", "row", "fence", "comment", "rule"]


@dataclass(slots=True, eq=False)
class Block:
    kind: Kind
    start: int
    """Its first line, counted from 0."""
    stop: int
    """The line after its own text."""
    end: int
    """The line after all that it holds."""
    text: str
    """Its own lines, without indent, marker or box. For a fence, what is inside."""
    level: int = 0
    """A heading's level, or anything else's indent."""
    marker: str = ""
    """An item's bullet or number: `-`, `2.`, or `1.3` as in a numbered clause."""
    box: str | None = None
    """What an item's or a heading's checkbox holds, if it has one. An empty box gives an empty string."""
    parent: "Block | None" = field(default=None, repr=False)
    children: "list[Block]" = field(default_factory=list, repr=False)

    def walk(self, skip: "Callable[[Block], bool] | None" = None) -> "Iterator[Block]":
        """All that it holds, in order. What a block that matches `skip` holds is left out."""
        waiting = self.children[::-1]
        while waiting:
            yield (block := waiting.pop())
            if not (skip and skip(block)):
                waiting += block.children[::-1]

    def above(self) -> "Iterator[Block]":
        """What holds it, nearest first."""
        block = self.parent
        while block and block.parent:
            yield block
            block = block.parent


class Document:
    def __init__(self, path: Path, text: str) -> None:
        text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        self.path = path
        self.lines = text.split("\n")
        front = _FRONT_MATTER.match(text)
        self.root = _tree(_blocks(self.lines, front[0].rstrip().count("\n") + 1 if front else 0))
        self.blocks = list(self.root.walk())

    def place(self, block: Block | None = None) -> str:
        return f"{self.path}:{block.start + 1 if block else 1}"

    def title(self) -> str:
        """The first heading, if it is of level 1."""
        first = next((block for block in self.blocks if block.kind == "heading"), None)
        return plain(first.text) if first and first.level == 1 else ""

    def between(self, start: int, end: int, without: Iterable[range] = ()) -> str:
        """These lines as they were written, less their common indent and the ranges given."""
        left_out = {number for lines in without for number in lines}
        kept = [
            self.lines[number]
            for number in range(start, end)
            if number not in left_out and (self.lines[number].strip() or number - 1 not in left_out)
        ]
        return dedent("\n".join(kept)).strip("\n").rstrip()

    def rest(self, without: Iterable[range] = ()) -> str:
        return self.between(0, len(self.lines), without)


def load(path: Path) -> Document:
    try:
        return _parsed(path, stored.read(path, _LIMIT))
    except Malformed as fault:
        raise fault.refusal("import", str(path)) from None


# Each format looks at a file before one of them reads it.
_parsed = lru_cache(maxsize=8)(Document)


def span(block: Block) -> range:
    return range(block.start, block.end)


def plain(text: str) -> str:
    """On one line, without bold. Code stays as it is."""
    if "**" in text:
        text = _CODE_OR_BOLD.sub(lambda found: found[1] or found[2], text)
    return " ".join(text.split())


def joined(blocks: Iterable[Block]) -> str:
    """The text of these blocks and all that they hold, on one line."""
    parts = [part for block in blocks for part in (block, *block.walk()) if part.kind not in ("comment", "rule")]
    return " ".join(filter(None, (" ".join(p.text.split()) if p.kind == "fence" else plain(p.text) for p in parts)))


def _blocks(lines: list[str], number: int) -> Iterator[Block]:
    last: Block | None = None
    comments_close = True
    while number < len(lines):
        start, line = number, lines[number].strip()
        number += 1
        if not line:
            continue
        indent = len(lines[start][: lines[start].index(line[0])].expandtabs(4))
        follows = last if last and last.stop == start else None
        block = Block("text", start, number, number, line, indent)
        if fence := _FENCE.match(line):
            close = _fence_close(lines, number, fence[1], indent)
            block.kind, block.text = "fence", dedent("\n".join(lines[number:close]))
            block.level += fence.start(1)
            number = close + (close < len(lines) and lines[close].strip().startswith(fence[1]))
        elif line.startswith("<!--") and comments_close:
            closing = next((at for at in range(start, len(lines)) if "-->" in lines[at]), None)
            if comments_close := closing is not None:
                number = (closing or 0) + 1
                block.kind, block.text = "comment", "\n".join(lines[start:number]).strip()
        elif _RULE.fullmatch(line):
            # `---` under several lines, or under a sentence, rules a line to its author.
            if follows and follows.kind == "text" and line[0] in "=-" and _is_title(follows.text):
                follows.kind, follows.level = "heading", 1 if line[0] == "=" else 2
                follows.stop = follows.end = number
                continue
            block.kind = "rule"
        elif heading := _HEADING.match(line):
            block.kind, block.level, block.text = "heading", len(heading[1]), re.sub(r"\s#+$", "", heading[2]).strip()
        elif item := _ITEM.match(line):
            block.kind, block.marker, block.text = "item", item[1], item[2]
        elif line[0] == "|":
            block.kind = "row"
        elif follows and follows.kind in ("item", "text") and not _is_label(line, indent, follows):
            follows.text += "\n" + line
            follows.stop = follows.end = number
            continue
        if block.kind in ("item", "heading") and (box := _BOX.match(block.text)) and not box[1].isdigit():
            block.box, block.text = box[1].strip(), block.text[box.end() :]
        block.stop = block.end = number
        if last:
            yield last
        last = block
    if last:
        yield last


def _is_title(text: str) -> bool:
    return len(text) < 80 and not re.search(r"\n|[.:*。]", text)


def _is_label(line: str, indent: int, before: Block) -> bool:
    """`**Checkpoint**: ...` straight under a list is no part of its last item."""
    return indent <= before.level and bool(re.match(r"\*\*[^*]+(?:[:\uff1a]\*\*|\*\*\s?[:\uff1a])", line))


def _fence_close(lines: list[str], start: int, fence: str, indent: int) -> int:
    """A fence that is left open in a list ends at the next heading or checkbox outside it."""
    for number in range(start, len(lines)):
        line = lines[number].strip()
        if line.startswith(fence) and not line.strip(fence[0]):
            return number
        if indent and re.match(r"##+ |[-*+] \[.\] ", lines[number]):
            return number
    return len(lines)


def _tree(blocks: Iterable[Block]) -> Block:
    root = Block("heading", 0, 0, 0, "")
    holders = [root]
    for block in blocks:
        while not _holds(holders[-1], block) or len(holders) > _DEEPEST:
            holders.pop()
        block.parent = holders[-1]
        block.parent.children.append(block)
        for holder in holders:
            holder.end = block.end
        if block.kind in ("heading", "item"):
            holders.append(block)
    return root


def _holds(holder: Block, block: Block) -> bool:
    if holder.kind == "heading":
        return block.kind != "heading" or block.level > holder.level
    return block.kind != "heading" and block.level > holder.level + (block.kind == "item")
