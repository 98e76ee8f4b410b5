"""C#."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from specproof.codemap import expressions
from specproof.codemap.facts import EVERYTHING, TOP, UNKNOWN, Definition, Import
from specproof.codemap.files import folders_up_from
from specproof.codemap.language import text_of
from specproof.codemap.languages.namespaced import Namespaced, import_of, outwards
from specproof.codemap.languages.syntax import around, call_of_type, child, enclosing, field, modifiers

if TYPE_CHECKING:
    from tree_sitter import Node

    from specproof.codemap.files import Files

_GLOBAL = "global"
"""Stands for the namespaces that a project's global usings bring into each of its files."""
_HOLDS_USINGS = re.compile(r"(?i)(?:using|global|import)[^/]{0,40}\.cs$|\.csproj$|Directory\.Build\.props$")
_GLOBAL_USING = re.compile(r"""(?m)^global using ([\w.]+);|<Using Include="([\w.]+)" ?/>""")
_TYPES = ("class_declaration", "struct_declaration", "record_declaration")
_NAMESPACES = ("namespace_declaration", "file_scoped_namespace_declaration")


class CSharp(Namespaced):
    name = "C#"
    grammar = ("tree_sitter_c_sharp", "language")
    queries = ("csharp",)
    super_names = ("base",)
    open_types = True

    def imports(self, statement: Node) -> Iterable[Import]:
        if statement.type == "compilation_unit":
            return [Import(EVERYTHING, _GLOBAL)]
        if statement.type == "qualified_name":
            return [Import("", module, name) for name, module in call_of_type(self.respelled(text_of(statement)))]
        path = self.respelled(text_of(statement.named_children[-1])).partition("<")[0]
        alias = field(statement, "name")
        return [import_of(path, alias) if alias else Import(EVERYTHING, path)]

    def locate(self, module: str, importer: str, files: Files) -> Sequence[str]:
        if module != _GLOBAL:
            return super().locate(module, importer, files)
        usings = files.remember("global usings", lambda: _global_usings(files))
        names = tuple(name for folder in folders_up_from(importer) for name in usings.get(folder, ()))
        return files.remember(names, lambda: [file for name in names for file in files.in_package(importer, name)])

    def declared_package(self, node: Node) -> str:
        names = []
        namespace: Node | None = node
        while namespace:
            names.append(field(namespace, "name"))
            namespace = child(namespace.child_by_field_name("body"), *_NAMESPACES)
        return ".".join(names)

    def visible_packages(self, package: str) -> Sequence[str]:
        return outwards(package)

    def offered(self, definitions: Sequence[Definition]) -> Iterable[str]:
        """An extension method is used without naming its class."""
        return (each.name for each in definitions if each.scope == TOP or "(this " in each.signature)

    def calls(self, node: Node, name: str, receiver: str) -> Iterable[tuple[str, str]]:
        parent = node.parent
        if node.type in ("this", "base"):
            own = enclosing(node, _TYPES)
            return call_of_type(field(own, "name") if name == "this" else text_of(child(own, "base_list")))
        if node.type == "new":
            return call_of_type(self.respelled(field(parent, "type") or _target_type(node)))
        if parent and parent.type == "attribute":
            return call_of_type(name) + call_of_type(name + "Attribute")
        if parent and parent.type in ("base_list", "primary_constructor_base_type"):
            return call_of_type(name)
        if field(_passed_to(node), "function") == "nameof":
            return ()
        if parent and (receiver == UNKNOWN or parent.type == "member_binding_expression"):
            receiver = _conditional_receiver(parent)
        return [(name.partition("<")[0], receiver)]

    def respelled(self, text: str) -> str:
        return text.replace("global::", "")

    def kind(self, node: Node, captured: str) -> str:
        return "struct" if node.type == "record_declaration" and child(node, "struct") else captured

    def is_exported(self, node: Node, name: str, signature: str) -> bool:
        """A member of a class or a struct is private unless it says otherwise."""
        if node.type == "variable_declarator":
            node = enclosing(node, ("field_declaration", "event_field_declaration")) or node
        said, holder = modifiers(node), node.parent and node.parent.parent
        if said & {"public", "internal", "protected"} or node.type == "parameter":
            return True
        return not said & {"private", "file"} and not (holder and holder.type in _TYPES)


def _conditional_receiver(access: Node) -> str:
    """The grammar gives `a?.B.C()` the receiver `.B`."""
    is_short = access.end_byte - access.start_byte < expressions.LONGEST
    whole = enclosing(access, ("conditional_access_expression",)) if is_short and text_of(access)[:1] == "." else None
    if not whole or access.start_byte - whole.start_byte > expressions.LONGEST:
        return UNKNOWN
    return expressions.of_value(field(whole, "condition") + field(access, "expression"))


def _passed_to(name: Node) -> Node | None:
    outer = list(islice(around(name), 4))
    return next((call for argument, call in zip(outer, outer[2:], strict=False) if argument.type == "argument"), None)


def _target_type(keyword: Node) -> str:
    """The type that `new()` makes, where the declaration around it says so."""
    for outer in islice(around(keyword), 1, 4):
        if outer.type in ("variable_declaration", "property_declaration", "method_declaration"):
            return field(outer, "type") or field(outer, "returns")
        if outer.type == "return_statement":
            method = enclosing(outer, ("method_declaration", "lambda_expression", "local_function_statement"))
            return field(method, "returns")
        if outer.type not in ("variable_declarator", "arrow_expression_clause"):
            break
    return ""


def _global_usings(files: Files) -> dict[str, list[str]]:
    """By the folder of the project that has them. Only files with a telling name are read."""
    projects = {folders_up_from(path)[0] for path in files.listed if path.endswith(".csproj")}
    usings: dict[str, list[str]] = {}
    for path in filter(_HOLDS_USINGS.search, files.listed):
        above = folders_up_from(path)
        home = next((folder for folder in above if folder in projects), "") if path.endswith(".cs") else above[0]
        usings.setdefault(home, []).extend(map("".join, _GLOBAL_USING.findall(files.text(path))))
    return usings


LANGUAGE = CSharp()
