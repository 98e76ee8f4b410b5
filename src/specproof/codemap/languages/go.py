"""Go."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from specproof.codemap.facts import EVERYTHING, OWN_NAME, Import
from specproof.codemap.files import folder_of
from specproof.codemap.language import Language, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

    from specproof.codemap.files import Files

_MODULE = re.compile(r'^[ \t]*module[ \t]+"?([^\s"]+)', re.M)
_KINDS = {"struct_type": "struct", "interface_type": "interface"}


class Go(Language):
    name = "Go"
    grammar = ("tree_sitter_go", "language")
    queries = ("go",)
    self_names = super_names = ()
    shares_package = structural_types = open_types = has_blocks = True
    overloads = False

    def imports(self, statement: Node) -> Iterator[Import]:
        alias = text_of(statement.child_by_field_name("name"))
        local = {"": OWN_NAME, ".": EVERYTHING}.get(alias, alias)
        yield Import(local, text_of(statement.child_by_field_name("path")).strip('"`'))

    def locate(self, module: str, importer: str, files: Files) -> Sequence[str]:
        def work_out() -> list[str]:
            members = (path for folder in _folders(module, files) for path in files.in_folder(folder))
            return [path for path in members if path.endswith(".go") and _is_importable(files.package_of(path))]

        return files.remember(("go package", module), work_out)

    def may_be_ours(self, module: str, importer: str, files: Files) -> bool:
        return bool(_folders(module, files)) if _modules(files) else "/" in module

    def own_name(self, module: str, importer: str, files: Files) -> str:
        if found := self.locate(module, importer, files):
            return files.package_of(found[0]).rpartition("/")[2]
        return re.sub(r"[/.]v\d+$", "", module).rpartition("/")[2].removeprefix("go-")

    def submodule(self, module: str, name: str) -> str:
        return ""

    def package(self, path: str, declared: str) -> str:
        return folder_of(path) + declared

    def kind(self, node: Node, captured: str) -> str:
        defined = node.child_by_field_name("type")
        return _KINDS.get(defined.type, captured) if defined and captured == "type" else captured

    def is_exported(self, node: Node, name: str, signature: str) -> bool:
        return name[:1].isupper()

    def written_type(self, node: Node) -> str:
        if node.type == "map_type":
            return f"Map<_, {text_of(node.child_by_field_name('value'))}>"
        return text_of(node)

    def written_value(self, node: Node) -> str:
        return re.sub(r"^new\(([\w.]+)\)", r"\1()", text_of(node))


def _is_importable(package: str) -> bool:
    name = package.rpartition("/")[2]
    return name != "main" and not name.endswith("_test")


def _modules(files: Files) -> dict[str, str]:
    def work_out() -> dict[str, str]:
        declared = ((_MODULE.search(files.text(path)), path) for path in sorted(files.named("go.mod"), key=len)[::-1])
        return {found[1]: folder_of(path) for found, path in declared if found}

    return files.remember("go modules", work_out)


def _folders(module: str, files: Files) -> list[str]:
    """The one that the longest module path gives, if any."""
    parts, modules = module.split("/"), _modules(files)
    for count in range(min(len(parts), 32), 0, -1):
        if (home := modules.get("/".join(parts[:count]))) is not None:
            return [home + "".join(f"{part}/" for part in parts[count:])]
    return []


LANGUAGE = Go()
