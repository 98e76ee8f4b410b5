"""Swift. Its grammar makes each pattern slow to compile, so the query only finds nodes and this module reads them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from specproof.codemap.facts import EVERYTHING, EXTENSION, TOP, Definition, Import
from specproof.codemap.language import Language, text_of
from specproof.codemap.languages.syntax import (
    Match,
    call_of_type,
    child,
    enclosing,
    field,
    implied,
    match,
    modifiers,
    stranded_calls,
)

if TYPE_CHECKING:
    from tree_sitter import Node


_MODULE = re.compile(r"(?:^|/)(?:Sources|Tests)/([^/]+)/")
_KINDS = {"actor": "class", "protocol": "interface"}
_BODIES = ("class_body", "enum_class_body", "protocol_body")
_FUNCTIONS = ("function_declaration", "protocol_function_declaration", "init_declaration")
_CALLS_OF_A_NAME = ("constructor_expression", "attribute", "macro_invocation")
_CONDITIONS = ("if_statement", "guard_statement", "while_statement")


class Swift(Language):
    name = "Swift"
    grammar = ("tree_sitter_swift", "language")
    queries = ("swift",)
    self_names = ("self", "Self")
    constructors = ("init",)
    implicit_self = True
    shares_package = True
    private_to_file = True
    open_types = True

    def imports(self, statement: Node) -> Iterable[Import]:
        module, _, name = text_of(child(statement, "identifier")).partition(".")
        return [Import(name, module, name)] if name else [Import(EVERYTHING, module), Import(module, module)]

    def package(self, path: str, declared: str) -> str:
        """Outside a package's layout, every file is taken to be in one module."""
        return ["", *_MODULE.findall(path)][-1].replace("-", "_")

    def offered(self, definitions: Sequence[Definition]) -> Iterable[str]:
        """An extension offers its members, not its type."""
        inner = (each for each in definitions if each.scope == TOP or definitions[each.scope].kind == EXTENSION)
        return (each.name for each in inner if each.kind != EXTENSION and each.is_exported and each.name != "init")

    def matches(self, root: Node) -> Iterator[Match]:
        yield from stranded_calls(root)
        pending = [(root, root.type)]
        for node, outer in pending:
            type = node.type
            pending += [(inner, type) for inner in node.named_children if inner.child_count]
            if type in ("class_declaration", "protocol_declaration"):
                yield _type(node)
            elif type in _FUNCTIONS:
                yield _function(node)
            elif type in ("property_declaration", "protocol_property_declaration", *_CONDITIONS):
                yield from _variables(node, outer)
            elif type == "call_expression":
                yield from _call(node)
            elif type != "pattern" or not outer.endswith(("property_declaration", "for_statement")):
                yield from _others(node)

    def calls(self, node: Node, name: str, receiver: str) -> Iterable[tuple[str, str]]:
        if node.type == "user_type":
            return implied("init", call_of_type(name)) if name[:1].isupper() else ()
        if name == "Self" or (name == "init" and receiver in self.self_names):
            return implied("init", call_of_type(field(enclosing(node, ("class_declaration",)), "name")))
        if name[:1].isupper():
            return implied("init", [(name, receiver)])
        is_of_type = name == "init" and receiver[:1].isupper()
        return [(name, receiver), *(call_of_type(receiver) if is_of_type else ())]

    def respelled(self, text: str) -> str:
        return text.lstrip("!-")

    def is_exported(self, node: Node, name: str, signature: str) -> bool:
        holder = node.parent and node.parent.parent
        said = modifiers(node) | (modifiers(holder) if holder else set())
        return not said & {"private", "fileprivate"}


def _type(node: Node) -> Match:
    kind, name = field(node, "declaration_kind"), node.child_by_field_name("name")
    # The result of an extension of `A.B` keeps the `A`, which its name loses.
    is_nested = kind == EXTENSION and "." in text_of(name)
    found = match(name=name or node, body=child(node, *_BODIES), returns=name if is_nested else None)
    bases = [each for each in node.children if each.type == "inheritance_specifier"]
    return {f"definition.{_KINDS.get(kind, kind)}": [node], "bases": bases, **found}


def _function(node: Node) -> Match:
    arrow = child(node, "->")
    name, body = node.child_by_field_name("name") or node, node.child_by_field_name("body")
    return match(definition_function=node, name=name, body=body, returns=arrow and arrow.next_named_sibling)


def _variables(node: Node, outer: str) -> Iterator[Match]:
    """Each name is followed by its own type and value, in one flat list."""
    parts = node.children
    for position, part in enumerate(parts):
        if part.type == "pattern":
            name = part.child_by_field_name("bound_identifier")
        else:
            name = (
                part
                if part.type == "simple_identifier" and parts[position - 1].type == "value_binding_pattern"
                else None
            )
        if not name:
            continue
        after = parts[position + 1 : position + 4]
        type = after.pop(0) if after and after[0].type == "type_annotation" else None
        value = after[1] if len(after) > 1 and after[0].type == "=" else None
        # `if let a` and `if let a = a` keep the type that `a` had.
        if node.type not in _CONDITIONS or type or (value and text_of(value) != text_of(name)):
            yield match(variable=name, type=type, value=value)
        if node.type not in _CONDITIONS and outer in (*_BODIES, "source_file"):
            kind = "definition.field" if outer in _BODIES else "definition.variable"
            yield {kind: [node], **match(name=name, body=after[0] if after else None)}


def _call(node: Node) -> Iterator[Match]:
    callee, arguments = node.children[0], node.children[-1]
    while arguments.children:
        arguments = arguments.children[0]
    if arguments.type == "[":
        return
    # The grammar reads `a + f()` as a call of `a + f`.
    while callee.type.endswith("_expression") and callee.type not in ("navigation_expression", "call_expression"):
        if not callee.children or callee.children[0].type == ".":
            break
        callee = callee.children[0 if callee.type == "postfix_expression" else -1]
    if callee.type == "simple_identifier":
        yield match(call=node, name=callee)
    elif callee.type == "navigation_expression":
        yield match(call=node, name=callee.children[-1].children[-1], receiver=callee.children[0])
    elif callee.type == "prefix_expression":
        # `.make()` leaves its type to be inferred, and the dot reads as an unknown receiver.
        # The grammar also reads `copy.a.b()` so, taking `copy` for a keyword.
        name = callee
        while name.children:
            name = name.children[-1]
        yield match(call=node, name=name, receiver=callee.children[0])


def _others(node: Node) -> Iterator[Match]:
    type = node.type
    if type in ("parameter", "lambda_parameter") and (name := node.child_by_field_name("name")):
        colon = child(node, ":")
        written = [each for each in node.named_children if colon and each.start_byte > colon.start_byte]
        yield match(variable=name, type=written[-1] if written else None)
    elif type in _CALLS_OF_A_NAME and (name := child(node, "user_type", "simple_identifier")):
        yield match(call=node, name=name)
    elif type == "for_statement" and (name := node.child_by_field_name("item")):
        yield match(variable=name, items=node.child_by_field_name("collection"))
    elif type == "pattern":
        yield from (match(variable=each) for each in node.children[-1:] if each.type == "simple_identifier")
    elif type == "enum_entry":
        yield from (match(definition_field=node, name=name) for name in node.children_by_field_name("name"))
    elif type in ("typealias_declaration", "associatedtype_declaration") and (name := child(node, "type_identifier")):
        yield match(definition_type=node, name=name, bases=child(node, "user_type"))


LANGUAGE = Swift()
