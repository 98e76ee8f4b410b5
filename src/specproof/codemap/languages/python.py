"""Python."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from specproof.codemap.facts import EVERYTHING, Import
from specproof.codemap.files import folders_up_from
from specproof.codemap.language import Language, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

    from specproof.codemap.files import Files

_ENDINGS = ("/__init__.py", ".py", "/__init__.pyi", ".pyi")


class Python(Language):
    name = "Python"
    grammar = ("tree_sitter_python", "language")
    queries = ("python",)
    self_names = ("self", "cls", "Self")
    constructors = ("__init__", "__new__")
    package_file = "__init__.py"
    reexports = True

    def imports(self, statement: Node) -> Iterator[Import]:
        module = "".join(text_of(statement.child_by_field_name("module_name")).split())
        if statement.children[-1].type == "wildcard_import":
            yield Import(EVERYTHING, module)
        for child in statement.children_by_field_name("name"):
            name, alias = (
                text_of(child.child_by_field_name("name") or child),
                text_of(child.child_by_field_name("alias")),
            )
            if module:
                yield Import(alias or name, module, name)
            elif alias or "." not in name:
                yield Import(alias or name, name)
            else:
                yield from (Import(name.partition(".")[0], name.partition(".")[0]), Import("", name))

    def locate(self, module: str, importer: str, files: Files) -> Sequence[str]:
        stem = module.lstrip(".").replace(".", "/")
        above = folders_up_from(importer)
        if dots := len(module) - len(module.lstrip(".")):
            roots = above[dots - 1 : dots]
        else:
            # Beside a script or a test, at the top, or under any folder that is not itself a package.
            roots = [folder for folder in above if f"{folder}__init__.py" not in files]
            tails = (f"/{stem}{ending}" for ending in _ENDINGS)
            others = [path.removesuffix(tail[1:]) for tail in tails for path in files.ending_with(tail)]
            others = [root for root in others if f"{root}__init__.py" not in files and not _is_hidden(root, stem)]
            roots += sorted(others, key=lambda root: (-sum(map(root.startswith, above)), len(root)))
        found = (
            (root + stem).rstrip("/") + ending for root in roots for ending in (_ENDINGS if stem else _ENDINGS[::2])
        )
        return next(([path.lstrip("/")] for path in found if path.lstrip("/") in files), [])

    def submodule(self, module: str, name: str) -> str:
        return module + name if module.endswith(".") else f"{module}.{name}"

    def providers(self, path: str, files: Files) -> Sequence[str]:
        return [path, *(file for folder in folders_up_from(path) if (file := f"{folder}conftest.py") in files)]

    def kind(self, node: Node, captured: str) -> str:
        parent = node.parent if captured == "function" else None
        if parent and parent.type == "decorated_definition":
            for decorator in (text_of(child).partition("(")[0] for child in parent.children[:-1]):
                if decorator.endswith(("property", "fixture")):
                    return "property" if decorator.endswith("property") else "fixture"
        return captured

    def is_exported(self, node: Node, name: str, signature: str) -> bool:
        return not name.startswith("_") or name.endswith("__")


def _is_hidden(root: str, stem: str) -> bool:
    """A lone `json.py` in some example's folder is not what the rest of the project means by `import json`."""
    return stem.partition("/")[0] in sys.stdlib_module_names and not root.endswith(("src/", "lib/"))


LANGUAGE = Python()
