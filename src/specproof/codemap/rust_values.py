"""Empty values in Rust, which has no null. One of the file's own types is built from its definition."""

import re

from tree_sitter import Node

from specproof.codemap import decorators, empty_values
from specproof.codemap.empty_values import IMPOSSIBLE, Values
from specproof.codemap.languages.syntax import child
from specproof.codemap.source import Source, parts_of, walk, written

_LIFETIME = re.compile(r"'\w+\s*,?\s*")
_DEFINITIONS = ("struct_item", "enum_item", "type_item")
_LONGEST = 2000


def definitions(scope: Node | None) -> dict[str, Node]:
    items = scope.named_children if scope else []
    return {written(item.child_by_field_name("name")): item for item in items if item.type in _DEFINITIONS}


class RustValues(Values):
    def __init__(self, source: Source, types: dict[str, Node], owner: Node | None) -> None:
        super().__init__(source.dialect.emptying)
        is_nested = owner is not None and owner.type == "mod_item"
        members = definitions(owner.child_by_field_name("body") if owner else None)
        self._types, self._associated = (members, {}) if is_nested else (types, members)
        self._self = written(owner.child_by_field_name("type")) if owner else ""

    def of(self, written: str, depth: int = 0) -> str:
        bare = _LIFETIME.sub("", written).strip()
        if not bare or depth > 5:
            return IMPOSSIBLE if depth else super().of(bare)
        if bare.startswith("&"):
            target = re.sub(r"\[.*\]", "[]", "".join(bare.split())) if ";" not in bare else ""
            return self._values.get(target, IMPOSSIBLE)
        if bare.startswith("("):
            values = [self.of(each, depth + 1) for each in empty_values.split(bare[1:-1], ",") if each]
            return _joined("(", values, ")")
        if bare.startswith("Self::"):
            return self._built("", self._associated.get(bare.removeprefix("Self::")), depth)
        name, arguments = empty_values.parts(self._self if bare == "Self" else bare)
        definition = self._types.get(name) if bare.startswith((name, "Self")) else None
        if definition and not (definition.type == "type_item" and name == "Result" and arguments):
            return self._built("Self" if bare == "Self" else name, definition, depth)
        if name.endswith("Result") and name != "Result":
            return IMPOSSIBLE
        return super().of(self._self if bare == "Self" else written, depth + 1)

    def inner(self, arguments: list[str], depth: int) -> str:
        """`fmt::Result` has no argument."""
        types = [each for each in arguments if not each.startswith("'")]
        return self.of(types[0], depth) if types else "()"

    def _built(self, name: str, definition: Node | None, depth: int) -> str:
        if not definition:
            return IMPOSSIBLE
        is_generic, body = child(definition, "type_parameters"), definition.child_by_field_name("body")
        if definition.type == "type_item":
            return self.of(written(definition.child_by_field_name("type")), depth + 1)
        # A `default` that is written by hand often calls the very function that is being emptied.
        derived = (written(word) for each in decorators.before(definition) for word in walk(each))
        if "Default" in derived and not is_generic:
            return "Default::default()"
        if definition.type == "struct_item":
            return self._with_fields(name, body, depth)
        variants = [each for each in parts_of(body) if each.type == "enum_variant"] if body else []
        variants.sort(key=lambda variant: variant.child_by_field_name("body") is not None)
        for variant in variants[:3]:
            path = f"{name}::{written(variant.child_by_field_name('name'))}"
            if (value := self._with_fields(path, variant.child_by_field_name("body"), depth)) != IMPOSSIBLE:
                return value
        return IMPOSSIBLE

    def _with_fields(self, name: str, fields: Node | None, depth: int) -> str:
        if not fields:
            return name
        if "cfg" in written(fields):
            return IMPOSSIBLE
        values = []
        is_tuple = fields.type == "ordered_field_declaration_list"
        for field in fields.children_by_field_name("type") if is_tuple else parts_of(fields):
            if is_tuple or field.type == "field_declaration":
                value = self.of(written(field if is_tuple else field.child_by_field_name("type")), depth + 1)
                if value == IMPOSSIBLE:
                    return IMPOSSIBLE
                values.append(value if is_tuple else f"{written(field.child_by_field_name('name'))}: {value}")
        return _joined(f"{name}(", values, ")") if is_tuple else _joined(f"{name} {{ ", values, "}")


def _joined(opening: str, values: list[str], closing: str) -> str:
    text = opening + "".join(f"{value}, " for value in values) + closing
    return IMPOSSIBLE if IMPOSSIBLE in values or len(text) > _LONGEST else text
