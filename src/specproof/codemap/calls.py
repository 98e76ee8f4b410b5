"""A call as the names and the arguments along it, which is all that most grammars agree on."""

from typing import NamedTuple

from tree_sitter import Node

from specproof.codemap.language import text_of
from specproof.codemap.source import Source, parts_of, walk

_ARGUMENTS = ("arguments", "argument_list", "value_arguments", "token_tree")
_BLOCKS = ("block", "do_block", "lambda_literal", "case_block", "colon_argument", "generator_expression")
_ASIDES = ("type_arguments", "type_argument_list", "class_body", "subscript", "parenthesized_expression")
_LONGEST = 200


class Call(NamedTuple):
    names: list[str]
    """`expect(a).not.toBe(1)` has expect, not and toBe."""
    arguments: list[Node]
    """Those of every link, and the blocks that follow them."""
    lists: list[Node]
    """The brackets that hold them."""


def is_call(source: Source, node: Node) -> bool:
    if source.dialect.calls:
        return node.type in source.dialect.calls
    # Dart has no node for a call: its parts lie flat in whatever holds it.
    return any(inner.type == "selector" and inner.children[0].type == "argument_part" for inner in node.children)


def read(source: Source, node: Node) -> Call:
    def is_whole(inner: Node) -> bool:
        return is_block(source, inner) or "string" in inner.type

    call = Call([], [], [])
    parts = walk(node, lambda inner: not (is_whole(inner) or inner.type in _ARGUMENTS or inner.type in _ASIDES))
    for _, part in zip(range(_LONGEST), parts, strict=False):
        if part.type in _ARGUMENTS:
            call.arguments.extend(map(_unwrapped, parts_of(part)))
            call.lists.append(part)
        elif is_whole(part):
            call.arguments.append(part)
        elif is_word(part):
            call.names.append(text_of(part))
    return call


def is_word(node: Node) -> bool:
    return not node.child_count and node.type.endswith(("identifier", "name", "constant", "variable"))


def is_block(source: Source, node: Node) -> bool:
    return node.type in _BLOCKS or node.type in source.dialect.lambdas


def _unwrapped(argument: Node) -> Node:
    parts = parts_of(argument) if argument.type.endswith("argument") else []
    return parts[0] if len(parts) == 1 else argument
