"""JavaScript, with ES modules and CommonJS."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from specproof.codemap.facts import ENTRY, EVERYTHING, EXPORTED, Import
from specproof.codemap.language import Language, text_of
from specproof.codemap.languages import node_modules

if TYPE_CHECKING:
    from tree_sitter import Node

    from specproof.codemap.files import Files

_DEFAULT = "default"
_FUNCTIONS = ("arrow_function", "function_expression", "generator_function")
_MODULE_EXPORTS = ("module.exports", "exports")
_WRAPPERS = ("variable_declarator", "lexical_declaration", "variable_declaration", "ambient_declaration")


class JavaScript(Language):
    name = "JavaScript"
    family = "JavaScript"
    grammar = ("tree_sitter_javascript", "language")
    queries: Sequence[str] = ("ecmascript", "javascript", "jsx")
    constructors = ("constructor",)
    structural_types = open_types = has_blocks = hoists = explicit_exports = True
    overloads = False

    def imports(self, statement: Node) -> Iterator[Import]:
        parent = statement.parent
        assert parent
        if statement.type == "import_statement":
            yield from _imported(statement)
        elif statement.type == "call_expression":
            yield Import("", _required(statement))
        elif parent.type == "export_statement":
            yield from _exported(parent)
        elif parent.type == "assignment_expression":
            yield from _assigned(statement, parent.child_by_field_name("right"))
        elif statement == parent.child_by_field_name("value"):
            yield Import(text_of(parent.child_by_field_name("name")), "", text_of(statement))
        else:
            yield from _bound(statement, parent.child_by_field_name("value"))

    def locate(self, module: str, importer: str, files: Files) -> Sequence[str]:
        return node_modules.locate(module, importer, files)

    def may_be_ours(self, module: str, importer: str, files: Files) -> bool:
        return not node_modules.is_foreign(module, importer, files)

    def submodule(self, module: str, name: str) -> str:
        return ""

    def kind(self, node: Node, captured: str) -> str:
        value = node.child_by_field_name("value")
        if value and captured in ("variable", "field"):
            if value.type in _FUNCTIONS or value.type == "class":
                return "class" if value.type == "class" else "function"
            return "object" if _has_functions(value) else captured
        holder = node.parent
        if holder and holder.type == "object" and not (holder.parent and holder.parent.type == "variable_declarator"):
            return ENTRY
        is_accessor = node.type.startswith("method_") and any(child.type in ("get", "set") for child in node.children)
        return "property" if is_accessor else captured

    def is_exported(self, node: Node, name: str, signature: str) -> bool:
        outer = node.parent
        while outer and outer.type in _WRAPPERS:
            outer = outer.parent
        if node.type == "assignment_expression":
            return text_of(node.child_by_field_name("left")).startswith(_MODULE_EXPORTS) or ".prototype." in signature
        if outer and outer.type == "object" and outer.parent and outer.parent.type != "variable_declarator":
            return text_of(outer.parent.child_by_field_name("left")) in _MODULE_EXPORTS
        if not outer or outer.type in ("program", "statement_block", "expression_statement"):
            return node.type == "export_statement"
        return not name.startswith("#") and not any(text_of(child) == "private" for child in node.children[:2])


def _has_functions(value: Node) -> bool:
    members = value.named_children if value.type == "object" else ()
    return any(
        (each.child_by_field_name("value") or each).type in ("method_definition", *_FUNCTIONS) for each in members
    )


def _unquoted(node: Node | None) -> str:
    return text_of(node).strip("'\"`")


def _required(value: Node | None) -> str:
    """The module of a `require("x")` or an `await import("x")`."""
    if value and value.type == "await_expression":
        value = value.named_children[-1]
    if not value or value.type != "call_expression":
        return ""
    function, arguments = value.child_by_field_name("function"), value.child_by_field_name("arguments")
    first = arguments.named_child(0) if arguments and arguments.named_child_count else None
    is_import = function and (
        function.type == "import" or (function.type == "identifier" and function.text == b"require")
    )
    return _unquoted(first) if is_import and first and first.type == "string" else ""


def _specifiers(clause: Node) -> Iterator[tuple[str, str]]:
    for each in clause.named_children:
        if name := _unquoted(each.child_by_field_name("name")):
            yield _unquoted(each.child_by_field_name("alias")) or name, name


def _whole(local: str, module: str) -> tuple[Import, Import]:
    """`require` gives the exports, or the one value that has replaced them."""
    return Import(local, module), Import(local, module, _DEFAULT)


def _imported(statement: Node) -> Iterator[Import]:
    module = _unquoted(statement.child_by_field_name("source"))
    yield Import("", module)
    for clause in statement.named_children:
        if clause.type == "import_require_clause":
            yield from _whole(text_of(clause.children[0]), _unquoted(clause.child_by_field_name("source")))
        for part in clause.named_children if clause.type == "import_clause" else ():
            if part.type == "identifier":
                yield Import(text_of(part), module, _DEFAULT)
            elif part.type == "namespace_import":
                yield Import(text_of(part.children[-1]), module)
            else:
                yield from (Import(local, module, name) for local, name in _specifiers(part))


def _exported(statement: Node) -> Iterator[Import]:
    module = _unquoted(statement.child_by_field_name("source"))
    for part in statement.children:
        if part.type == "*":
            yield Import(EVERYTHING, module, "", EXPORTED)
        elif part.type == "namespace_export":
            yield Import(_unquoted(part.children[-1]), module, "", EXPORTED)
        elif part.type == "export_clause":
            yield from (Import(local, module, name, EXPORTED) for local, name in _specifiers(part))
        elif part.type in (_DEFAULT, "=") and part.next_named_sibling:
            yield from _offered(_DEFAULT, part.next_named_sibling)


def _offered(local: str, value: Node) -> Iterator[Import]:
    if module := _required(value):
        yield from (each._replace(scope=EXPORTED) for each in _whole(local, module))
    elif value.type in ("identifier", "shorthand_property_identifier"):
        yield Import(local, "", text_of(value), EXPORTED)
    elif local == _DEFAULT and (name := value.child_by_field_name("name")):
        yield Import(local, "", text_of(name), EXPORTED)


def _assigned(target: Node, value: Node | None) -> Iterator[Import]:
    while value and value.type == "assignment_expression":
        value = value.child_by_field_name("right")
    if not value:
        return
    if text_of(target) not in _MODULE_EXPORTS:
        yield from _offered(text_of(target.child_by_field_name("property")), value)
        return
    yield from _offered(_DEFAULT, value)
    if value.type in (*_FUNCTIONS, "class") and not value.child_by_field_name("name"):
        yield Import(_DEFAULT, "", "exports", EXPORTED)
    for member in value.named_children if value.type == "object" else [value]:
        if module := _required(member.named_children[-1] if member.type == "spread_element" else member):
            yield Import(EVERYTHING, module, "", EXPORTED)
        elif member.type == "shorthand_property_identifier":
            yield from _offered(text_of(member), member)
        elif member.type == "pair":
            yield from _offered(_unquoted(member.child_by_field_name("key")), member.children[-1])


def _bound(pattern: Node, value: Node | None) -> Iterator[Import]:
    if value and value.type == "member_expression":
        module = _required(value.child_by_field_name("object"))
        yield Import(text_of(pattern), module, text_of(value.child_by_field_name("property")))
    elif pattern.type == "identifier":
        yield from _whole(text_of(pattern), _required(value))
    for part in pattern.named_children:
        name = part.child_by_field_name("key") or part.child_by_field_name("left") or part
        yield Import(text_of(part.child_by_field_name("value") or name), _required(value), _unquoted(name))


LANGUAGE = JavaScript()
