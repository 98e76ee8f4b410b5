"""Finding one's way around a syntax tree."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from specproof.codemap import expressions
from specproof.codemap.facts import DECLARED
from specproof.codemap.language import text_of

if TYPE_CHECKING:
    from tree_sitter import Node

Match = dict[str, list["Node"]]
Variables = ChainMap[str, None]
_FARTHEST = 40


def around(node: Node) -> Iterator[Node]:
    """Nearest first. Each step searches down from the root, so there is a limit."""
    for _ in range(_FARTHEST):
        if not (parent := node.parent):
            return
        yield (node := parent)


def enclosing(node: Node, types: Collection[str]) -> Node | None:
    return next((outer for outer in around(node) if outer.type in types), None)


def child(node: Node | None, *types: str) -> Node | None:
    return next((inner for inner in node.children if inner.type in types), None) if node else None


def with_roles(node: Node) -> Iterator[tuple[Node, str | None]]:
    """Each child and the name of its field. Asking by position would count from the first child each time."""
    cursor = node.walk()
    has_more = cursor.goto_first_child()
    while has_more and cursor.node:
        yield cursor.node, cursor.field_name
        has_more = cursor.goto_next_sibling()


def field(node: Node | None, name: str) -> str:
    return text_of(node.child_by_field_name(name)) if node else ""


def modifiers(node: Node) -> set[str]:
    """From the tree, since a signature may have the same words in an annotation."""
    listed = child(node, "modifiers") or node
    return {text_of(each) for each in listed.children if each.type.endswith("modifier") or not each.is_named}


def call_of_type(written: str) -> list[tuple[str, str]]:
    """The name and the receiver for a call of the constructor of `a.B<C>`."""
    return [(base.rpartition(".")[2], base.rpartition(".")[0]) for base in expressions.of_bases(written)[:1]]


def implied(method: str, callees: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """These calls, and for each the method that it runs without naming it, which may be an inherited one."""
    return callees + [(method, DECLARED + f"{receiver}.{name}".lstrip(".")) for name, receiver in callees]


def nested(variables: Variables) -> Variables:
    """Past a limit scopes are merged, since each look-up goes through them all."""
    return variables.new_child() if len(variables.maps) < _FARTHEST else variables


def stranded_calls(root: Node) -> Iterator[Match]:
    """A name before a bracket, in text that the parser gave up on. The bracket reads as an unknown receiver."""
    pending = [root] * root.has_error
    for node in pending:
        pending += [inner for inner in node.children if inner.has_error]
        for name, bracket in pairwise([*node.children, node.next_sibling or node] if node.is_error else ()):
            while name.children:
                name = name.children[-1]
            while bracket.children:
                bracket = bracket.children[0]
            if bracket.type == "(" and name.type.endswith(("identifier", "name")) and not name.is_missing:
                yield match(call=name, name=name, receiver=bracket)


def match(**captures: Node | None) -> Match:
    """`variable_field=node` stands for `@variable.field`."""
    return {name.replace("_", "."): [node] for name, node in captures.items() if node}
