"""Rust. A module is spelled with dots, or as a slash and the text of its `#[path]`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from specproof.codemap.facts import EVERYTHING, UNKNOWN, Import
from specproof.codemap.language import Language, text_of
from specproof.codemap.languages import crates

if TYPE_CHECKING:
    from tree_sitter import Node

    from specproof.codemap.files import Files

_PRELUDE = ("Vec", "String", "Box", "Option", "Result")
_PATH = re.compile(r'#\[path\s*=\s*"([^"]*)"')
_CONDITION = re.compile(r"\b(?:all|any|not)\(")
# This is how a pointer's method forwards to its namesake in whatever it points to.
_DEREFERENCED_SELF = re.compile(r"\(\*+self\)")
_WRAPPER = re.compile(r"\b(?:Option|Result)<")
_UNWRAPS = re.compile(r"\?|\.expect\b")
_KEEPS_TYPE = re.compile(r"\.(?:clone|as_ref|as_mut)\(\)")
_BEFORE_DEFINITION = ("fn", "struct", "enum", "trait", "impl", "for", "->")
_LONGEST_CHAIN = 300


class Rust(Language):
    name = "Rust"
    grammar = ("tree_sitter_rust", "language")
    queries = ("rust",)
    self_names = ("self", "Self")
    super_names = ()
    reexports = open_types = has_blocks = imports_through_names = True
    overloads = False

    def imports(self, statement: Node) -> Iterator[Import]:
        inline, name = _inline_modules(statement), text_of(statement.child_by_field_name("name"))
        if statement.type == "{":
            yield Import("super", _module(["super"], inline))
        elif statement.type == "mod_item":
            yield Import(name, _attributed_path(statement) or _module(["self", name], inline))
        elif statement.type == "extern_crate_declaration":
            yield Import(text_of(statement.child_by_field_name("alias")) or name, name)
        elif statement.type == "use_declaration":
            for local, path in _used(statement.child_by_field_name("argument")):
                is_module = local == EVERYTHING or len(path) == 1 or path[-1] == "super"
                yield Import(local, _module(path if is_module else path[:-1], inline), "" if is_module else path[-1])
        elif text_of(statement)[:1].islower():
            yield Import("", _module(_steps(statement), inline))

    def locate(self, module: str, importer: str, files: Files) -> Sequence[str]:
        return crates.locate(module, importer, files)

    def may_be_ours(self, module: str, importer: str, files: Files) -> bool:
        return not crates.is_foreign(module.partition(".")[0], importer, files)

    def unbound(self, name: str) -> Import | None:
        if name in _PRELUDE:
            return Import(name, "std", name)
        return Import(name, name) if name.islower() and name != "self" else None

    def is_exported(self, node: Node, name: str, signature: str) -> bool:
        outer = node.parent and node.parent.parent
        if node.type in ("enum_variant", "impl_item") or signature.startswith("pub"):
            return True
        return bool(outer and (outer.type == "trait_item" or outer.child_by_field_name("trait")))

    def calls_in(self, tokens: Node) -> Iterator[tuple[Node, str]]:
        """A macro's arguments are only tokens to the grammar."""
        if _is_in_attribute(tokens):
            return
        chain, receiver, generics = "", "", 0
        name: Node | None = None
        for token in tokens.children[1:-1]:
            kind = token.type
            if generics or (kind == "<" and chain.endswith("::")):
                generics = max(0, generics + (kind.count("<") - kind.count(">") if kind.strip("<>") == "" else 0))
                chain = chain.removesuffix("::")
            elif kind == "token_tree":
                opening = token.children[0].type
                if name and (opening == "(" or chain.endswith("!") or (opening == "{" and text_of(name)[0].isupper())):
                    yield name, receiver
                name, chain = None, (chain or UNKNOWN) + ("[]" if opening == "[" else "()")
            elif kind in (".", "::", "?") or (kind == "!" and name):
                name = name if kind in ("::", "!") else None
                chain = (chain or UNKNOWN) + (".unwrap()" if kind == "?" else kind)
            elif token.child_count == 0 and (word := text_of(token)).isidentifier() and _may_be_name(token, chain):
                receiver = chain.rstrip(".:") if chain.endswith((".", "::")) else ""
                name, chain = None if chain in _BEFORE_DEFINITION else token, chain + word if receiver else word
            else:
                name, chain = None, kind * (kind in _BEFORE_DEFINITION)
            chain = chain if len(chain) < _LONGEST_CHAIN else UNKNOWN + chain[-2:]

    def written_type(self, node: Node) -> str:
        """An `Option` or a `Result` reads as a list, since its value too must be taken out."""
        return _WRAPPER.sub("Vec<", text_of(node))

    def written_value(self, node: Node) -> str:
        if _DEREFERENCED_SELF.match(text_of(node)):
            return UNKNOWN
        text = _KEEPS_TYPE.sub("", text_of(node))
        return _UNWRAPS.sub(lambda found: ".unwrap()" if found[0] == "?" else ".unwrap", text)


def _is_in_attribute(tokens: Node) -> bool:
    """`cfg(all(a, b))` calls nothing. Such trees are small, and asking for a parent is costly in a large one."""
    if tokens.end_byte - tokens.start_byte > _LONGEST_CHAIN or not _CONDITION.search(text_of(tokens)):
        return False
    outer = tokens.parent
    while outer and outer.type == "token_tree" and outer.end_byte - outer.start_byte < _LONGEST_CHAIN:
        outer = outer.parent
    return bool(outer and outer.type == "attribute")


def _may_be_name(token: Node, chain: str) -> bool:
    return token.is_named or token.type in ("default", "union") or chain.endswith((".", "::"))


def _inline_modules(node: Node) -> list[str]:
    names, outer = [], node.parent
    while outer:
        names += [text_of(outer.child_by_field_name("name"))] if outer.type == "mod_item" else []
        outer = outer.parent
    return names[::-1]


def _module(path: list[str], inline: list[str]) -> str:
    """As seen from the top of the file."""
    if not inline or path[0] not in ("self", "super"):
        return ".".join(path)
    path = path[path[0] == "self" :]
    while inline and path[:1] == ["super"]:
        inline, path = inline[:-1], path[1:]
    return ".".join(path if path[:1] == ["super"] else ["self", *inline, *path])


def _attributed_path(item: Node) -> str:
    before = item.prev_named_sibling
    while before and before.type in ("attribute_item", "line_comment"):
        if found := _PATH.match(text_of(before)):
            return f"/{found[1]}"
        before = before.prev_named_sibling
    return ""


def _steps(path: Node | None) -> list[str]:
    return re.findall(r"\w+", text_of(path).partition("<")[0].replace("r#", ""))


def _used(tree: Node | None) -> Iterator[tuple[str, list[str]]]:
    pending: list[tuple[Node, list[str]]] = [(tree, [])] if tree else []
    for node, start in pending:
        if node.type == "use_list":
            pending += [(child, start) for child in node.named_children if "comment" not in child.type]
        elif node.type == "scoped_use_list":
            pending.append((node.children[-1], start + _steps(node.child_by_field_name("path"))))
        elif path := start + _steps(node.child_by_field_name("path") if node.type == "use_as_clause" else node):
            path = path[:-1] if len(path) > 1 and path[-1] == "self" else path
            alias = EVERYTHING if node.type == "use_wildcard" else text_of(node.child_by_field_name("alias"))
            yield alias or path[-1], path


LANGUAGE = Rust()
