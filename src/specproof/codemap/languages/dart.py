"""Dart. Its grammar gives a type or a chain of calls as a row of siblings, with no node around them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from specproof.codemap.facts import EVERYTHING, EXPORTED, PART, UNKNOWN, WHOLE, Import
from specproof.codemap.files import folder_of, joined
from specproof.codemap.language import Language, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

    from specproof.codemap.files import Files

_NAME = re.compile(r"""^name:[ \t]*["']?(\w+)""", re.M)
_LIBRARY = re.compile(r"^library[ \t]+([\w.]+)", re.M)
_URI = re.compile(r"""["']([^"'\n]*)["']""")
_TYPE_PARTS = ("type_identifier", "type_arguments", "nullable_type", "function_type", "record_type", ".", "get")
_MEMBERS = ("unconditional_assignable_selector", "conditional_assignable_selector", "cascade_selector")
_LINKS = ("selector", "argument_part", *_MEMBERS)
_LONGEST_CHAIN = 300


class Dart(Language):
    name = "Dart"
    grammar = ("tree_sitter_dart", "language")
    queries = ("dart",)
    constructors = ("new",)
    implicit_self = open_types = has_blocks = explicit_exports = True
    overloads = False

    def imports(self, statement: Node) -> Iterator[Import]:
        parts = {child.type: child for child in statement.named_children}
        # A conditional import names a file for each platform.
        modules = [uri for uri in _URI.findall(text_of(statement)) if uri.endswith(".dart") or ":" in uri]
        if statement.type == "part_of_directive":
            yield Import(WHOLE, modules[0] if modules else f"library:{text_of(parts.get('dotted_identifier_list'))}")
            return
        filters = [
            text_of(child).replace(",", " ").split() for child in statement.children if child.type == "combinator"
        ]
        shown, hidden = (
            [name for kind, *names in filters if kind == word for name in names] for word in ("show", "hide")
        )
        for module in modules:
            found = [Import(name, module, name) for name in shown] or [Import(EVERYTHING, module)]
            found += [Import("", module, name) for name in hidden]
            if statement.type == "import_specification":
                yield from [Import(text_of(parts["identifier"]), module)] if "identifier" in parts else found
            else:
                yield from (each._replace(scope=EXPORTED) for each in found)
                yield from [Import(PART, module)] * (statement.type == "part_directive")

    def locate(self, module: str, importer: str, files: Files) -> Sequence[str]:
        scheme, _, rest = module.rpartition(":")
        package, _, inner = rest.partition("/")
        if scheme == "package":
            found = [f"{home}lib/{inner}" for home in _packages(files).get(package, ())]
            found.sort(key=lambda path: not importer.startswith(path.removesuffix(f"lib/{inner}")))
        elif scheme == "library":
            found = _libraries(files).get(rest, [])
        else:
            found = [] if scheme else [joined(folder_of(importer), module)]
        return [path for path in found if path in files][:1]

    def may_be_ours(self, module: str, importer: str, files: Files) -> bool:
        scheme, _, rest = module.rpartition(":")
        if scheme == "package":
            return rest.partition("/")[0] in _packages(files) or not _packages(files)
        return scheme != "dart"

    def submodule(self, module: str, name: str) -> str:
        return ""

    def is_exported(self, node: Node, name: str, signature: str) -> bool:
        return not name.startswith("_")

    def calls_in(self, tokens: Node) -> Iterator[tuple[Node, str]]:
        if tokens.type == "relational_expression" and tokens.children[0].type == "relational_expression":
            yield from _misread_generic_call(tokens.children[0])
        yield from _calls_in(tokens.children, "")

    def written_type(self, node: Node) -> str:
        """`node` is what comes after the type."""
        if node.parent and "constructor_signature" in node.parent.type:
            return next(text_of(child) for child in node.parent.children if child.type == "identifier")
        text, before = "", node.prev_sibling
        while before and before.type in _TYPE_PARTS and len(text) < _LONGEST_CHAIN:
            text, before = text_of(before) * (before.type != "get") + text, before.prev_sibling
        return UNKNOWN if "(" in text else text.replace("FutureOr<", "Future<").replace("Stream<", "List<")

    def written_value(self, node: Node) -> str:
        """`node` is where the expression starts."""
        text, after = text_of(node), node.next_sibling
        while after and after.type in _LINKS and len(text) < _LONGEST_CHAIN:
            text, after = text + _link(after)[1], after.next_sibling
        return text if len(text) < _LONGEST_CHAIN or not after or after.type not in _LINKS else UNKNOWN


def _link(node: Node) -> tuple[Node | None, str]:
    """The name in one link of a chain, and the link without its arguments."""
    inner = node.children[0] if node.type == "selector" and node.child_count else node
    if inner.type == "argument_part":
        return None, "()"
    if inner.type not in _MEMBERS:
        return None, ""
    last = inner.children[-1]
    return (last, f".{text_of(last)}") if last.type == "identifier" else (None, "[]")


def _calls_in(row: Sequence[Node], chain: str) -> Iterator[tuple[Node, str]]:
    name: Node | None = None
    receiver = ""
    for node in row:
        if node.type == "cascade_section":
            yield from _calls_in(node.children[1:], chain or UNKNOWN)
        elif node.type in _LINKS:
            member, link = _link(node)
            if name and link == "()":
                yield name, receiver
            if link:
                name, receiver = member, chain or UNKNOWN
                chain = receiver + link if len(chain) < _LONGEST_CHAIN else UNKNOWN
        elif "comment" not in node.type:
            # The grammar may put the arguments of `(a) => (b) => f(b)` after the closures.
            is_closure = node.type == "function_expression"
            last = _last_token(node) if is_closure else node
            name, receiver = last if last.type == "identifier" else None, UNKNOWN * is_closure
            chain = text_of(node) if node.is_named and node.end_byte - node.start_byte < _LONGEST_CHAIN else UNKNOWN


def _last_token(node: Node) -> Node:
    while node.child_count:
        node = node.children[-1]
    return node


def _misread_generic_call(comparison: Node) -> Iterator[tuple[Node, str]]:
    """The grammar takes `f<T>(x)` for two comparisons, which Dart does not allow in a row."""
    operators = [at for at, child in enumerate(comparison.children) if child.type == "relational_operator"]
    last = _last_token(comparison.children[operators[0] - 1] if operators else comparison)
    if last.type == "identifier":
        start = (comparison.text or b"")[: last.start_byte - comparison.start_byte].decode("utf-8", "replace").strip()
        yield last, (start.rstrip("?.") or UNKNOWN) if start.endswith(".") else ""


def _packages(files: Files) -> dict[str, list[str]]:
    def work_out() -> dict[str, list[str]]:
        homes: dict[str, list[str]] = {}
        for path in files.named("pubspec.yaml"):
            if found := _NAME.search(files.text(path)):
                homes.setdefault(found[1], []).append(folder_of(path))
        return homes

    return files.remember("dart packages", work_out)


def _libraries(files: Files) -> dict[str, list[str]]:
    def work_out() -> dict[str, list[str]]:
        sources = (path for path in files.listed if path.endswith(".dart") and path in files)
        return {found[1]: [path] for path in sources if (found := _LIBRARY.search(files.text(path)))}

    return files.remember("dart libraries", work_out)


LANGUAGE = Dart()
