"""The edits that make one function do nothing, and still compile. No edits means that it cannot be done."""

import re
from collections.abc import Iterator
from functools import cached_property
from string import Template

from tree_sitter import Node

from specproof.codemap import calls, decorators, empty_values, routines, rust_values
from specproof.codemap.empty_values import IMPOSSIBLE, NO_VALUE, Values
from specproof.codemap.languages.syntax import child, modifiers
from specproof.codemap.routines import Routine
from specproof.codemap.source import Edit, Source, edit, parts_of, walk, written

_BLOCKS = ("block", "statement_block", "constructor_body", "compound_statement")
_YIELDS = ("yield", "yield_expression", "yield_statement")


class Hollower:
    def __init__(self, source: Source) -> None:
        self.source, self.table = source, source.dialect.emptying
        self.values = Values(self.table)
        self._by_name = empty_values.by_word(tuple(self.table.by_name.items()))

    def edits(self, routine: Routine) -> list[Edit]:
        value = self.value(routine)
        if not (block := self.block(routine)):
            return [] if value == IMPOSSIBLE else self.instead(routine, value)
        statement = self.statement(routine, value)
        return [] if statement == IMPOSSIBLE else self.early(routine, block, statement)

    def block(self, routine: Routine) -> Node | None:
        """None for a body that is replaced as a whole."""
        return routine.body if routine.body.type in _BLOCKS else None

    def result(self, routine: Routine) -> str:
        return written(routine.node.child_by_field_name(self.source.dialect.result_field))

    def value(self, routine: Routine) -> str:
        if routines.is_constructor(self.source, routine):
            return NO_VALUE
        is_async = any(child(part, "async") or "async" in modifiers(part) for part in (routine.node, routine.body))
        return (self.values.awaited if is_async else self.values.of)(self.result(routine))

    def statement(self, routine: Routine, value: str) -> str:
        if self.is_generator(routine):
            return self.table.generator
        usual = "return;" if value == NO_VALUE else self.filled(self.table.statement, value)
        return self._by_name.get(routine.name, usual)

    def is_generator(self, routine: Routine) -> bool:
        return any(node.type in _YIELDS for node in routines.own_nodes(self.source, routine.body))

    def early(self, routine: Routine, block: Node, statement: str) -> list[Edit]:
        position = self.start(routine, block)
        return [edit(position, position, f" {Template(self.table.guard).safe_substitute(statement=statement)} ")]

    def start(self, routine: Routine, block: Node) -> int:
        return block.start_byte + 1

    def instead(self, routine: Routine, value: str) -> list[Edit]:
        start, end = self.expression(routine)
        text = self.filled(self.table.expression, value) if value else self.table.no_expression
        if text.endswith("$old"):
            return [edit(start, start, text.removesuffix("$old"))]
        return [edit(start, end, text)] if text else []

    def expression(self, routine: Routine) -> tuple[int, int]:
        return routine.body.byte_range

    @staticmethod
    def filled(template: str, value: str) -> str:
        return value if value == IMPOSSIBLE else template.replace("$value", value)


class _Python(Hollower):
    def edits(self, routine: Routine) -> list[Edit]:
        # Without `__iter__`, a loop asks for one index after another until that fails.
        is_endless = routine.name == "__getitem__" and "def __iter__" not in written(routine.owner)
        is_unfinished = routine.body.type == "block" and not parts_of(routine.body)
        return [] if is_endless or is_unfinished else super().edits(routine)

    def result(self, routine: Routine) -> str:
        return super().result(routine).strip("'\"")

    def statement(self, routine: Routine, value: str) -> str:
        # A context manager that never yields raises an error.
        marks = "".join(map(written, decorators.before(routine.node)))
        if self.is_generator(routine) and ("contextmanager" in marks or "fixture" in marks):
            return "yield; return"
        parameters = routine.node.child_by_field_name("parameters")
        first = next(filter(calls.is_word, walk(parameters)), None) if parameters else None
        return super().statement(routine, value).rstrip(";").replace("$self", written(first))

    def early(self, routine: Routine, block: Node, statement: str) -> list[Edit]:
        first = parts_of(block)[0]
        if self.source.is_docstring(first):
            return [edit(first.end_byte, first.end_byte, f"; {statement}")]
        before = self.source.text[first.start_byte - first.start_point[1] : first.start_byte]
        return [
            Edit(first.start_byte, first.start_byte, statement.encode() + (b"; " if before.strip() else b"\n" + before))
        ]


class _JavaScript(Hollower):
    def result(self, routine: Routine) -> str:
        return super().result(routine).removeprefix(":").strip()

    def is_generator(self, routine: Routine) -> bool:
        return bool(child(routine.node, "*"))

    def value(self, routine: Routine) -> str:
        if self.block(routine) and not self.result(routine):
            # A value would turn an inferred `void` into `undefined`.
            nodes = routines.own_nodes(self.source, routine.body)
            if not any(node.type == "return_statement" and parts_of(node) for node in nodes):
                return NO_VALUE
        return super().value(routine)

    def start(self, routine: Routine, block: Node) -> int:
        return self._last_of_super(routine, block).end_byte

    def early(self, routine: Routine, block: Node, statement: str) -> list[Edit]:
        (early,) = super().early(routine, block, statement)
        return [early._replace(text=b";" * self._last_of_super(routine, block).is_named + early.text)]

    def _last_of_super(self, routine: Routine, block: Node) -> Node:
        """The statement that calls the base's constructor, or else the opening brace."""
        for statement in parts_of(block) if routines.is_constructor(self.source, routine) else ():
            if any(node.type == "call_expression" and child(node, "super") for node in walk(statement)):
                return statement
        return block.children[0]


class _Go(Hollower):
    def value(self, routine: Routine) -> str:
        return NO_VALUE

    def early(self, routine: Routine, block: Node, statement: str) -> list[Edit]:
        """Results that have names are zero already, and no parameter can hide the name of their type."""
        edits, result = super().early(routine, block, statement), routine.node.child_by_field_name("result")
        if result and result.type != "parameter_list":
            return [edit(*result.byte_range, f"(_ {written(result)})"), *edits]
        unnamed = [each for each in parts_of(result) if not each.child_by_field_name("name")] if result else []
        return [edit(each.start_byte, each.start_byte, "_ ") for each in unnamed] + edits


class _Rust(Hollower):
    @cached_property
    def _types(self) -> dict[str, Node]:
        return rust_values.definitions(self.source.root)

    def edits(self, routine: Routine) -> list[Edit]:
        body = routine.body
        if not re.fullmatch(r"impl Iterator<[^+]*(\+ '\w+)?", self.result(routine)):
            return super().edits(routine)
        if any(node.type == "return_expression" for node in walk(body)):
            return []
        # The hidden type must be one type, so the old iterator becomes part of the empty one.
        opening, closing = "{ (if true { None } else { Some(", ") }).into_iter().flatten() }"
        return [edit(body.start_byte, body.start_byte, opening), edit(body.end_byte, body.end_byte, closing)]

    def value(self, routine: Routine) -> str:
        result = self.result(routine)
        value = rust_values.RustValues(self.source, self._types, routine.owner).of(result)
        if "default()" in value and child(child(routine.node, "function_modifiers"), "const"):
            value = IMPOSSIBLE
        receiver = written(child(routine.node.child_by_field_name("parameters"), "self_parameter"))
        is_fluent = receiver and re.sub(r"^mut ", "", receiver).replace("self", "Self") == result
        return "self" if is_fluent and value == IMPOSSIBLE else value

    def start(self, routine: Routine, block: Node) -> int:
        return max(part.end_byte for part in block.children if part.type in ("{", "inner_attribute_item"))


class _Java(Hollower):
    def edits(self, routine: Routine) -> list[Edit]:
        if routine.node.type != "compact_constructor_declaration":
            return super().edits(routine)
        start, end = routine.body.byte_range
        return [edit(start, start, "{ if (false) "), edit(end, end, " }")]

    def result(self, routine: Routine) -> str:
        return super().result(routine) + written(routine.node.child_by_field_name("dimensions"))

    def value(self, routine: Routine) -> str:
        return super().value(routine) if routine.head == routine.node else _lambda_value(self.values, routine)

    def is_generator(self, routine: Routine) -> bool:
        return False

    def start(self, routine: Routine, block: Node) -> int:
        return (child(block, "explicit_constructor_invocation") or block.children[0]).end_byte

    def statement(self, routine: Routine, value: str) -> str:
        delegates = child(child(routine.body, "explicit_constructor_invocation"), "this")
        if delegates or not routines.is_constructor(self.source, routine):
            return super().statement(routine, value)
        if routine.owner and routine.owner.type == "record_declaration":
            return IMPOSSIBLE
        blanks = (f"this.{name} = {self.values.of(declared)}; " for name, declared in self._blank_finals(routine))
        return "".join(blanks) + super().statement(routine, value)

    def _blank_finals(self, constructor: Routine) -> Iterator[tuple[str, str]]:
        """The name and the type of each field that it must assign before it may return."""
        targets = (node.children[0] for node in walk(constructor.body) if node.type == "assignment_expression")
        assigned = {written(target).removeprefix("this.") for target in targets}
        for field in constructor.node.parent.children if constructor.node.parent else ():
            if field.type == "field_declaration" and modifiers(field) & {"final", "static"} == {"final"}:
                for variable in field.children_by_field_name("declarator"):
                    name, size = (written(variable.child_by_field_name(part)) for part in ("name", "dimensions"))
                    if name in assigned and not variable.child_by_field_name("value"):
                        yield name, written(field.child_by_field_name("type")) + size


class _CSharp(Hollower):
    def result(self, routine: Routine) -> str:
        if child(routine.node, "set", "init", "add", "remove"):
            return "void"
        return super().result(routine) or written(routine.head.child_by_field_name("type"))

    def value(self, routine: Routine) -> str:
        if self.result(routine).startswith("ref ") or (self._outputs(routine) and not self.block(routine)):
            return IMPOSSIBLE
        is_lambda = routine.node.type in self.source.dialect.lambdas
        return _lambda_value(self.values, routine) if is_lambda else super().value(routine)

    def statement(self, routine: Routine, value: str) -> str:
        if value == IMPOSSIBLE:
            return value
        return "".join(f"{name} = default; " for name in self._outputs(routine)) + super().statement(routine, value)

    def expression(self, routine: Routine) -> tuple[int, int]:
        is_clause = routine.body.type == "arrow_expression_clause"
        return (parts_of(routine.body)[0] if is_clause else routine.body).byte_range

    def _outputs(self, routine: Routine) -> list[str]:
        listed = routine.node.child_by_field_name("parameters")
        parameters = parts_of(listed) if listed else []
        return [written(each.child_by_field_name("name")) for each in parameters if "out" in modifiers(each)]


class _Kotlin(Hollower):
    def block(self, routine: Routine) -> Node | None:
        return child(routine.body, "block") if routine.node.type != "lambda_literal" else None

    def result(self, routine: Routine) -> str:
        if routine.node.type == "setter":
            return "Unit"
        if routine.node.type in ("getter", "lambda_literal"):
            declared = _after(child(routine.head, "variable_declaration"), ":")
            return declared if routine.node.type == "getter" else "".join(empty_values.split(declared, "→")[1:2])
        return _after(routine.node, ":") or ("Unit" if self.block(routine) else "")

    def value(self, routine: Routine) -> str:
        # Each `val` must be assigned, and most types have no empty value.
        return IMPOSSIBLE if routines.is_constructor(self.source, routine) else super().value(routine)

    def expression(self, routine: Routine) -> tuple[int, int]:
        if routine.node.type != "lambda_literal":
            return parts_of(routine.body)[0].start_byte, routine.body.end_byte
        return (child(routine.node, "->") or routine.node.children[0]).end_byte, routine.node.end_byte - 1


class _Scala(Hollower):
    def block(self, routine: Routine) -> Node | None:
        return None

    def result(self, routine: Routine) -> str:
        declared = routine.head.child_by_field_name("type")
        if routine.head != routine.node:
            return written(declared.child_by_field_name("return_type")) if declared else ""
        return super().result(routine) or ("" if child(routine.node, "=") else "Unit")

    def value(self, routine: Routine) -> str:
        return IMPOSSIBLE if routines.is_constructor(self.source, routine) else super().value(routine)

    def expression(self, routine: Routine) -> tuple[int, int]:
        """An indented block may end with the comments of the next definition."""
        parts = parts_of(routine.body) if routine.body.type == "indented_block" else [routine.body]
        return parts[0].start_byte, parts[-1].end_byte


class _Swift(Hollower):
    def block(self, routine: Routine) -> Node | None:
        return None

    def result(self, routine: Routine) -> str:
        if routine.node.type in ("computed_property", "computed_getter"):
            return _after(child(routine.head, "type_annotation"), ":") or _after(routine.head, "->")
        if routine.node.type == "lambda_literal":
            return _after(routine.node.child_by_field_name("type"), "->")
        return _after(routine.node, "->") or "Void"

    def value(self, routine: Routine) -> str:
        return IMPOSSIBLE if routines.is_constructor(self.source, routine) else super().value(routine)

    def expression(self, routine: Routine) -> tuple[int, int]:
        body = routine.body
        return (body.start_byte + 1, body.end_byte - 1) if body.type == "function_body" else body.byte_range

    def instead(self, routine: Routine, value: str) -> list[Edit]:
        return [each._replace(text=b" " + each.text + b" ") for each in super().instead(routine, value)]


class _Dart(Hollower):
    def block(self, routine: Routine) -> Node | None:
        return child(routine.body, "block")

    def is_generator(self, routine: Routine) -> bool:
        return bool(child(routine.body, "sync*", "async*"))

    def result(self, routine: Routine) -> str:
        name = child(routine.head, "get", "operator") or routine.head.child_by_field_name("name")
        return (
            self.source.text[routine.head.start_byte : name.start_byte].decode(errors="replace").strip() if name else ""
        )

    def value(self, routine: Routine) -> str:
        if routine.head.type == "setter_signature":
            return NO_VALUE
        # A lambda's type is inferred, and so is that of a method which overrides another.
        is_inferred = routine.node.type != "function_body" or (routine.owner and not self.result(routine))
        is_constructor = routines.is_constructor(self.source, routine)
        return IMPOSSIBLE if is_inferred and not is_constructor else super().value(routine)

    def expression(self, routine: Routine) -> tuple[int, int]:
        parts = parts_of(routine.body) or [routine.body]
        return parts[0].start_byte, parts[-1].end_byte


class _Ruby(Hollower):
    def edits(self, routine: Routine) -> list[Edit]:
        """The old code stays, since the text of a here document lies outside the body that opens it."""
        value, (start, end) = self._by_name.get(routine.name, self.table.untyped), routine.body.byte_range
        if routine.body.type not in ("body_statement", "block_body"):
            return [edit(start, start, f"true ? {value} : ("), edit(end, end, ")")]
        leave = "next" if routine.node.type in self.source.dialect.lambdas else "return"
        early = f"{leave}({value}) if true; "
        ensured = child(child(routine.body, "ensure"), "ensure")
        return [edit(start, start, early), *([edit(*ensured.byte_range, f"ensure {early}")] if ensured else [])]


class _Php(Hollower):
    def value(self, routine: Routine) -> str:
        is_own = self.result(routine) in ("self", "static", *routine.owners[-1:])
        if is_own and routine.node.type == "method_declaration" and not child(routine.node, "static_modifier"):
            return "$this"
        return IMPOSSIBLE if child(routine.node, "reference_modifier") else super().value(routine)


def _after(node: Node | None, mark: str) -> str:
    found = child(node, mark)
    return written(found.next_named_sibling) if found else ""


def _lambda_value(values: Values, routine: Routine) -> str:
    declaration = routine.head.parent
    return values.returned_by(written(declaration.child_by_field_name("type"))) if declaration else IMPOSSIBLE


_HOLLOWERS: dict[str, type[Hollower]] = {
    "python": _Python,
    "javascript": _JavaScript,
    "typescript": _JavaScript,
    "tsx": _JavaScript,
    "go": _Go,
    "rust": _Rust,
    "java": _Java,
    "csharp": _CSharp,
    "kotlin": _Kotlin,
    "scala": _Scala,
    "swift": _Swift,
    "dart": _Dart,
    "ruby": _Ruby,
    "php": _Php,
}


def hollower(source: Source) -> Hollower:
    return _HOLLOWERS[source.dialect.name](source)
