"""Small faults to plant in the lines that a change touched. A good test notices each."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, zip_longest
from typing import NamedTuple

from tree_sitter import Node

from specproof.codemap import calls, extract, inline_tests, source
from specproof.codemap.language import text_of
from specproof.codemap.source import Edit, Source, edit, parts_of, walk, written

_OPPOSITES = {"==": "!=", "===": "!==", "&&": "||", "and": "or", "+": "-", "+=": "-=", "*": "/", "*=": "/="}
_OPPOSITES |= {"<": "<=", ">": ">=", "is": "is not", "in": "not in"}
_OPERATORS = _OPPOSITES | {after: before for before, after in _OPPOSITES.items()} | {"%": "*", "//": "*", "~/": "*"}
_BOOLEANS = {"true": "false", "false": "true", "True": "False", "False": "True", "TRUE": "FALSE", "FALSE": "TRUE"}
_OPERATION = re.compile(
    r"binary|comparison|boolean_operator|infix|additive|multiplicative|equality|relational|junction|logical|assignment"
)
_NUMBER_TYPE = re.compile(r"(integer|float|number|int|real|floating_point)(_literal)?$")
_NUMBER = re.compile(r"(0|[1-9]\d*)(\.\d+|[a-zA-Z]?|[iuf]\d+)")
_NOT_CODE = re.compile(
    r"comment|string|heredoc|regex|import|^use_|^using_|decorator|annotation|attribute_|token_tree|preproc_if$"
    r"|(^|_)type$|^type_(arg|param|alias)|^interface_decl|^declare_"
)
_IFS = ("if_statement", "if_expression", "if", "if_modifier", "unless", "unless_modifier", "elif_clause", "elsif")
_SEQUENCES = ("block", "indented_block", "statements", "body_statement", "then")
_LOADERS = ("super", "require", "require_relative", "import", "include", "extend")
_SHORT = 60


class Mutant(NamedTuple):
    line: int
    before: str
    after: str
    edit: Edit

    def apply(self, new: bytes) -> bytes:
        return source.spliced(new, [self.edit])


def mutants(path: str, old: bytes | None, new: bytes) -> list[Mutant]:
    """The first of every changed line, then the second of each, and so on."""
    parsed = source.read(path, new)
    if not parsed or parsed.root.is_error:
        return []
    rows, is_test = _changed_rows(extract.plain(old or b""), parsed.text), inline_tests.covering(parsed)

    def is_code(node: Node) -> bool:
        condition = text_of(node.child_by_field_name("condition")) if node.type in _IFS else ""
        is_guarded = any(word in condition for word in (*parsed.dialect.main_guards, "TYPE_CHECKING"))
        return not (node.is_error or is_guarded or _NOT_CODE.search(node.type) or is_test(node.start_byte))

    by_row: dict[int, list[tuple[int, Mutant]]] = {}
    for node in walk(parsed.root, is_code):
        for rank, target, text in _mutations(parsed, node) if node.is_named and is_code(node) else ():
            if (row := target.start_point[0]) in rows and not target.has_error:
                change = parsed.in_content(edit(*target.byte_range, text))
                mutant = Mutant(row + 1, _short(text_of(target)), _short(change.text.decode(errors="replace")), change)
                by_row.setdefault(row, []).append((rank, mutant))
    lines = [[mutant for _, mutant in sorted(by_row[row], key=lambda pair: pair[0])] for row in sorted(by_row)]
    return list(dict.fromkeys(mutant for turn in zip_longest(*lines) for mutant in turn if mutant))


def _changed_rows(old: bytes, new: bytes) -> set[int]:
    """A line that only moved is unchanged. Of several equal lines, the new one is told by its neighbours."""
    before, after = ([b"", *(line.strip() for line in text.split(b"\n")), b""] for text in (old, new))
    gained, neighbours = Counter(after) - Counter(before), set(pairwise(before))
    return {
        row
        for row, (above, line, below) in enumerate(zip(after, after[1:], after[2:], strict=False))
        if line in gained and not {(above, line), (line, below)} <= neighbours
    }


def _mutations(parsed: Source, node: Node) -> Iterator[tuple[int, Node, str]]:
    """Each with its rank among those of its line, the node that it replaces, and the replacement."""
    if _OPERATION.search(node.type):
        is_text = any("string" in part.type for part in node.children)
        for part in node.children[1:-1]:
            operator = text_of(part) if part.end_byte - part.start_byte < 8 else ""
            if operator in _OPERATORS and not (is_text and operator[0] in "+%*"):
                swapped = _OPERATORS[operator]
                yield from [(0, part, swapped)] * (parsed.dialect.name == "python" or "not" not in swapped)
    elif node.end_byte - node.start_byte < 20 and node.named_child_count == 0:
        text = text_of(node)
        if text in _BOOLEANS:
            yield 2, node, _BOOLEANS[text]
        elif _NUMBER_TYPE.search(node.type) and (number := _NUMBER.fullmatch(text)):
            yield 3, node, f"{int(number[1]) + 1}{number[2]}"
    if node.type in _IFS and (condition := _negatable(node)):
        yield 1, condition, parsed.dialect.negation.replace("$old", written(condition))
    for statement in _call_statements(parsed, node):
        yield 4, statement, parsed.dialect.no_statement


def _negatable(branch: Node) -> Node | None:
    """Dart has no field for the condition."""
    conditions = branch.children_by_field_name("condition")
    if not conditions and [part.type for part in branch.children[1:4:2]] == ["(", ")"]:
        conditions = branch.children[2:3]
    if len(conditions) != 1 or conditions[0].type.startswith("let_"):
        return None
    return parts_of(conditions[0])[0] if conditions[0].type == "parenthesized_expression" else conditions[0]


def _call_statements(parsed: Source, node: Node) -> list[Node]:
    if node.type == "expression_statement" and node.named_child_count:
        inner = node.named_children[0]
        inner = inner.named_children[0] if inner.type.startswith("await") and inner.named_child_count else inner
        found = [(node, inner if parsed.dialect.calls else node)]
    else:
        # The last one of a block may be its value.
        found = [(part, part) for part in parts_of(node)[:-1]] if node.type in _SEQUENCES else []
    return [
        statement
        for statement, call in found
        if calls.is_call(parsed, call) and re.split(r"\W", text_of(call)[:20])[0] not in _LOADERS
    ]


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _SHORT else f"{line[: _SHORT - 3]}..."
