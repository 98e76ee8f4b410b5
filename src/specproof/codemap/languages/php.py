"""PHP."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from specproof.codemap.facts import UNKNOWN, Import
from specproof.codemap.files import folders_up_from
from specproof.codemap.language import text_of
from specproof.codemap.languages.namespaced import Namespaced, import_of
from specproof.codemap.languages.syntax import (
    call_of_type,
    child,
    enclosing,
    field,
    implied,
    modifiers,
)

if TYPE_CHECKING:
    from tree_sitter import Node

    from specproof.codemap.files import Files

_ROOT = "__root"
"""Stands for the backslash before a fully qualified name."""
_LEADING_BACKSLASH = re.compile(r"(?<!\w)\\")
_TYPES = ("class_declaration", "trait_declaration", "enum_declaration")


class Php(Namespaced):
    name = "PHP"
    grammar = ("tree_sitter_php", "language_php")
    queries = ("php",)
    self_names = ("$this", "self", "static")
    super_names = ("parent",)
    constructors = ("__construct",)
    implicit_self = False

    def imports(self, statement: Node) -> Iterator[Import]:
        if statement.type == "qualified_name":
            if not (statement.parent and statement.parent.type == "namespace_use_clause"):
                yield import_of(_dotted(statement))._replace(local="")
        elif statement.type == "namespace_use_declaration":
            prefix = _dotted(child(statement, "namespace_name"))
            for clause in (statement.child_by_field_name("body") or statement).named_children:
                if clause.type == "namespace_use_clause":
                    path = f"{prefix}.{_dotted(child(clause, 'qualified_name', 'name'))}".lstrip(".")
                    yield import_of(path if "." in path else f"{_ROOT}.{path}", field(clause, "alias"))
        elif found := re.search(r"""['"]([^'"$]+\.php)['"]\W*$""", text_of(statement)[:500]):
            levels = text_of(statement).count("dirname(") - ("__FILE__" in text_of(statement))
            yield Import("", "./" + "../" * levels + found[1].lstrip("/"))

    def locate(self, module: str, importer: str, files: Files) -> Sequence[str]:
        if module.startswith("./"):
            paths = (posixpath.normpath(folder + module) for folder in (folders_up_from(importer)[0], ""))
            return [path for path in paths if path in files][:1]
        if module.startswith(_ROOT):
            return files.in_package(importer, module.removeprefix(_ROOT).lstrip("."))
        return super().locate(module, importer, files)

    def visible_packages(self, package: str) -> Sequence[str]:
        return (package, "")

    def calls(self, node: Node, name: str, receiver: str) -> Iterable[tuple[str, str]]:
        if node.type == "variable_name":
            return [("__construct", UNKNOWN)]
        if receiver:
            return [(name, receiver)]
        callees = call_of_type(
            field(enclosing(node, _TYPES), "name") if name in self.self_names else self.respelled(name)
        )
        is_function = node.parent and node.parent.type == "function_call_expression"
        return callees if is_function else implied("__construct", callees)

    def respelled(self, text: str) -> str:
        return _LEADING_BACKSLASH.sub(_ROOT + ".", text)

    def is_exported(self, node: Node, name: str, signature: str) -> bool:
        return node.type != "anonymous_class" and "private" not in modifiers(node)


def _dotted(name: Node | None) -> str:
    return text_of(name).strip("\\").replace("\\", ".")


LANGUAGE = Php()
