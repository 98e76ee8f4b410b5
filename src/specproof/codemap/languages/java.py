"""Java."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from specproof.codemap.facts import Import
from specproof.codemap.language import text_of
from specproof.codemap.languages.namespaced import Namespaced, import_of, named_in_full
from specproof.codemap.languages.syntax import call_of_type, child, enclosing, field, modifiers

if TYPE_CHECKING:
    from tree_sitter import Node


_TYPES = ("class_declaration", "record_declaration", "enum_declaration")


class Java(Namespaced):
    name = "Java"
    family = "JVM"
    grammar = ("tree_sitter_java", "language")
    queries = ("java",)

    def imports(self, statement: Node) -> Iterable[Import]:
        if statement.type != "import_declaration":
            return named_in_full(statement)
        path = text_of(child(statement, "scoped_identifier", "identifier"))
        return [import_of(path + ".*" * bool(child(statement, "asterisk")))]

    def calls(self, node: Node, name: str, receiver: str) -> Iterable[tuple[str, str]]:
        if node.type == "identifier":
            return [(name, receiver)]
        if node.type == "new":
            return call_of_type(receiver)
        if node.type == "super":
            return call_of_type(field(enclosing(node, _TYPES), "superclass"))
        is_own = node.type in ("this", "argument_list")
        return call_of_type(field(enclosing(node, _TYPES), "name") if is_own else name)

    def is_exported(self, node: Node, name: str, signature: str) -> bool:
        declaration = node.parent if node.type == "variable_declarator" and node.parent else node
        return node.type != "class_body" and "private" not in modifiers(declaration)


LANGUAGE = Java()
