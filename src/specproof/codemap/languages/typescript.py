"""TypeScript."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from specproof.codemap.facts import UNKNOWN
from specproof.codemap.language import text_of
from specproof.codemap.languages.javascript import JavaScript

if TYPE_CHECKING:
    from tree_sitter import Node

_WRAPPER = re.compile(r"\b(?:Readonly|Partial|Required|NonNullable|Awaited)<")


class TypeScript(JavaScript):
    name = "TypeScript"
    grammar = ("tree_sitter_typescript", "language_typescript")
    queries: Sequence[str] = ("ecmascript", "typescript")

    def written_type(self, node: Node) -> str:
        inner = node.children[-1] if node.type == "type_annotation" else node
        # These start with the name of a type that they are not.
        if inner.type in ("lookup_type", "conditional_type", "type_predicate_annotation", "asserts_annotation"):
            return UNKNOWN
        return _WRAPPER.sub("Optional<", text_of(inner)).replace("ReadonlyArray<", "Array<")


LANGUAGE = TypeScript()
