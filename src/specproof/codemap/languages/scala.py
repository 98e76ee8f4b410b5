"""Scala."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from specproof.codemap.facts import UNKNOWN, Import
from specproof.codemap.language import text_of
from specproof.codemap.languages.namespaced import Namespaced, import_of, named_in_full, outwards
from specproof.codemap.languages.syntax import (
    Match,
    Variables,
    call_of_type,
    enclosing,
    field,
    implied,
    match,
    modifiers,
    nested,
    stranded_calls,
    with_roles,
)

if TYPE_CHECKING:
    from tree_sitter import Node


_NOT_READ = ("name", "pattern", "field", "operator", "function", "parameters", "alias")
_KEYWORDS = ("this", "super")
_NO_CALLS = ("import_declaration", "export_declaration", "package_identifier", "stable_type_identifier")
_SCOPES = (
    "function_definition",
    "function_declaration",
    "lambda_expression",
    "case_clause",
    "block",
    "indented_block",
    "for_expression",
    "extension_definition",
)
_BINDERS = {("parameter", "name"), ("binding", "name"), ("lambda_expression", "parameters")}
_TYPE_ARGUMENTS = re.compile(r"(?<=\w)\[([^\[\]]*)\]")


class Scala(Namespaced):
    name = "Scala"
    family = "JVM"
    grammar = ("tree_sitter_scala", "language")
    queries = ("scala",)
    constructors = ("this",)
    open_types = True

    def imports(self, statement: Node) -> Iterator[Import]:
        if statement.type != "import_declaration":
            yield from named_in_full(statement)
            return
        path: list[str] = []
        for part in statement.children[1:]:
            if part.type == "identifier":
                path += [text_of(part)] * (text_of(part) != "_root_")
            elif part.type == ",":
                yield from [import_of(".".join(path))] if path else ()
                path = []
            elif part.is_named and "comment" not in part.type:
                for selector in part.named_children if part.type == "namespace_selectors" else [part]:
                    name = "*" if selector.type == "namespace_wildcard" else field(selector, "name")
                    if "comment" not in selector.type and (alias := field(selector, "alias")) != "_":
                        yield import_of(".".join([*path, name or text_of(selector)]), alias)
                path = []
        yield from [import_of(".".join(path))] if path else ()

    def declared_package(self, node: Node) -> str:
        """Clauses that follow each other add up, and so does a package object that is alone in its file."""
        body = [each for each in node.named_children if each.type not in ("import_declaration", "comment")]
        body = [each for each in body if each.type != "block_comment"]
        clauses = [each for each in body if each.type == "package_clause" and not each.child_by_field_name("body")]
        rest = body[len(clauses) :]
        clauses += rest if len(rest) == 1 and rest[0].type in ("package_object", "package_clause") else ()
        return ".".join(field(clause, "name") for clause in clauses)

    def visible_packages(self, package: str) -> Sequence[str]:
        return outwards(package)[:-1] or [""]

    def calls(self, node: Node, name: str, receiver: str) -> Iterable[tuple[str, str]]:
        if node.type.endswith(("type_identifier", "generic_type")):
            return call_of_type(name)
        if name == "this":
            return call_of_type(field(enclosing(node, ("class_definition",)), "name"))
        outer = node.parent
        outer = outer.parent if outer and outer.type == "field_expression" and receiver else outer
        is_applied = outer and outer.type in ("call_expression", "generic_function") and UNKNOWN not in receiver
        return implied("apply", [(name, receiver)]) if is_applied else [(name, receiver)]

    def matches(self, root: Node) -> Iterator[Match]:
        """A method with no parameter list is called by its bare name, unless a variable hides it."""
        yield from stranded_calls(root)
        pending: list[tuple[Node, str, str | None, Variables]] = [(root, "", None, Variables())]
        while pending:
            node, outer, role, variables = pending.pop()
            if node.type == "identifier":
                name = text_of(node)
                if _is_bound(node, outer, role):
                    variables[name] = None
                elif role not in _NOT_READ and name[:1].islower() and name not in variables and name not in _KEYWORDS:
                    yield from [match(call=node, name=node)] * ((outer, role) != ("assignment_expression", "left"))
            elif node.type not in _NO_CALLS:
                variables = nested(variables) if node.type in _SCOPES else variables
                # A field is a member, which a subtype may make a method.
                type = "field" if outer == "template_body" and node.type.startswith(("val_", "var_")) else node.type
                pending += reversed([(each, type, its_role, variables) for each, its_role in with_roles(node)])

    def respelled(self, text: str) -> str:
        count = text.count("[")
        while count:
            text, count = _TYPE_ARGUMENTS.subn(r"<\1>", text)
        return text.removeprefix("_root_.")

    def kind(self, node: Node, captured: str) -> str:
        if captured == "function" and not node.child_by_field_name("parameters"):
            return "property"
        return captured

    def is_exported(self, node: Node, name: str, signature: str) -> bool:
        return node.type != "template_body" and "private" not in modifiers(node)


def _is_bound(node: Node, outer: str, role: str | None) -> bool:
    if outer == "enumerator":
        return not node.prev_sibling
    return (outer, role) in _BINDERS or outer.endswith("_pattern") or (role == "pattern" and outer != "field")


LANGUAGE = Scala()
