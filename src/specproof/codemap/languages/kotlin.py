"""Kotlin."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from specproof.codemap.facts import UNKNOWN, Import
from specproof.codemap.language import text_of
from specproof.codemap.languages.namespaced import Namespaced, import_of, named_in_full
from specproof.codemap.languages.syntax import around, call_of_type, child, enclosing, field, modifiers

if TYPE_CHECKING:
    from tree_sitter import Node


_REBINDS_THIS = re.compile(rb"\b(?:apply|run|with|build[A-Z]\w*)\Z")
_PREFIX = re.compile(r"^[!+-]+")


class Kotlin(Namespaced):
    name = "Kotlin"
    family = "JVM"
    grammar = ("tree_sitter_kotlin", "language")
    queries = ("kotlin",)
    constructors = ("constructor",)
    private_to_file = True
    open_types = True

    def imports(self, statement: Node) -> Iterable[Import]:
        if statement.type != "import":
            return named_in_full(statement)
        path = text_of(child(statement, "qualified_identifier")) + ".*" * text_of(statement).rstrip(";").endswith("*")
        return [import_of(path.replace(".Companion.", "."), text_of(child(statement, "identifier")))]

    def calls(self, node: Node, name: str, receiver: str) -> Iterable[tuple[str, str]]:
        if node.type == "user_type":
            return call_of_type(name)
        if node.type in ("this", "super"):
            own = enclosing(node, ("class_declaration",))
            return call_of_type(field(own, "name") if name == "this" else text_of(child(own, "delegation_specifiers")))
        if not _is_called(node, receiver):
            return ()
        if receiver in ("", "this") and name[:1].islower() and _has_other_this(node):
            return [(name, UNKNOWN)]
        return [(name, receiver)]

    def respelled(self, text: str) -> str:
        # The grammar binds a prefix operator tighter than a dot. A companion's members count as its class's.
        return _PREFIX.sub("", text).replace(".Companion", "")

    def kind(self, node: Node, captured: str) -> str:
        if node.type == "class_declaration":
            return "interface" if child(node, "interface") else "enum" if "enum" in modifiers(node) else captured
        return captured

    def is_exported(self, node: Node, name: str, signature: str) -> bool:
        return node.type != "object_literal" and "private" not in modifiers(node)


def _is_called(name: Node, receiver: str) -> bool:
    """`a.b` is no call, unless arguments follow it or it is a reference such as `a::b`."""
    outer = name.parent
    if not outer or child(outer, "::") or (receiver and outer.type != "navigation_expression"):
        return True
    after = name.next_sibling
    for outer in around(name):
        if after or not outer.type.endswith("_expression"):
            break
        after = outer.next_sibling
    if after and after.type == "<":
        # The grammar takes some type arguments for comparisons.
        return after.start_byte == name.end_byte
    return bool(after and after.type in ("value_arguments", "annotated_lambda", "type_arguments"))


def _has_other_this(node: Node) -> bool:
    """Inside `apply { }` and its kin, or an extension that is itself a member."""
    for outer in around(node):
        if outer.type == "annotated_lambda" and (callee := outer.prev_named_sibling):
            callee = callee.children[0] if callee.type == "call_expression" else callee
            last = callee.children[-1] if callee.children else callee
            if last.type == "identifier" and _REBINDS_THIS.match(last.text or b""):
                return True
        elif outer.type == "function_declaration" and child(outer, "."):
            return bool(outer.parent and outer.parent.type != "source_file")
    return False


LANGUAGE = Kotlin()
