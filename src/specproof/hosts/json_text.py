"""Adding to and removing from a JSON file while every other character, comments included, stays as it is.

Removal is the exact inverse of adding, so no backup of the user's file is needed.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from specproof.model.problems import Malformed

_GAP = re.compile(r"(?:[\s\ufeff]+|//[^\n]*|/\*.*?\*/)*", re.S)
_DECODER = json.JSONDecoder()
_MAX_DEPTH = 100


class Node(NamedTuple):
    start: int
    end: int
    value: Any
    children: Sequence["Node"] = ()
    key: str | None = None
    lead: int = 0
    """Where it starts as an item: at its key, if it has one."""

    def child(self, key: str) -> "Node | None":
        return next((child for child in reversed(self.children) if child.key == key), None)


def parse(text: str) -> Node:
    root = _node(text, _skip(text, 0), 0)
    if not isinstance(root.value, dict) or _skip(text, root.end) < len(text):
        raise _fault(text, _skip(text, root.end) if isinstance(root.value, dict) else root.start)
    return root


def find(root: Node, keys: Sequence[str]) -> Node | None:
    node: Node | None = root
    for key in keys:
        node = node.child(key) if node else None
    return node


def add(text: str, container: Node, key: str | None, value: Any) -> str:
    """Appends a member or an element, laid out like its neighbours."""
    newline = "\r\n" if "\r\n" in text else "\n"
    unit = found[1] if (found := re.search(r'\n([ \t]+)"', text)) else "  "
    item = (f"{json.dumps(key)}: " if key is not None else "") + json.dumps(value, indent=unit)
    if container.children:
        last = container.children[-1]
        indent = newline + _indent_at(text, last.lead)
        is_one_line = "\n" not in text[container.start : last.lead]
        added = ", " + re.sub(r"\n\s*", " ", item) if is_one_line else "," + indent + item.replace("\n", indent)
        return text[: last.end] + added + text[last.end :]
    outer = newline + _indent_at(text, container.start)
    inner = text[container.start + 1 : container.end - 1]
    added = outer + unit + item.replace("\n", outer + unit) + (inner if inner.strip() else outer)
    return text[: container.start + 1] + added + text[container.end - 1 :]


def remove(text: str, container: Node, item: Node) -> str:
    """Removes one of several items, with its comma and the space before it."""
    start = len(text[: item.lead].rstrip())
    # Space that ends a line comment has to stay.
    start = (
        item.lead
        if "//" in text[start - len(text[:start].rpartition("\n")[2]) : start] and text[start - 1] not in ",[{"
        else start
    )
    after = _skip(text, item.end)
    if item is not container.children[-1]:
        return text[:start] + text[item.end : after] + text[after + 1 :]
    comma = _skip(text, container.children[-2].end)
    return text[:comma] + text[comma + 1 : start] + text[item.end :]


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _skip(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _node(text: str, start: int, depth: int) -> Node:
    closer = {"{": "}", "[": "]"}.get(text[start : start + 1])
    if closer is None or depth > _MAX_DEPTH:
        try:
            value, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError):
            raise _fault(text, start) from None
        return Node(start, end, value)
    children = []
    position = _skip(text, start + 1)
    while not text.startswith(closer, position):
        lead, key = position, None
        if closer == "}":
            name = _node(text, position, depth + 1)
            position = _skip(text, name.end)
            if not (isinstance(name.value, str) and text.startswith(":", position)):
                raise _fault(text, position)
            key, position = name.value, _skip(text, position + 1)
        children.append(_node(text, position, depth + 1)._replace(key=key, lead=lead))
        position = _skip(text, children[-1].end)
        if not text.startswith((",", closer), position):
            raise _fault(text, position)
        position = _skip(text, position + 1) if text[position] == "," else position
    value = {child.key: child.value for child in children} if closer == "}" else [child.value for child in children]
    return Node(start, position + 1, value, children)


def _fault(text: str, position: int) -> Malformed:
    return Malformed(text.count("\n", 0, position) + 1, "this is not valid JSON")
