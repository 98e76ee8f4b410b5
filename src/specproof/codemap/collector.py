"""Turning the matches of a query, in the order of the source, into facts."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from tree_sitter import Node

from specproof.codemap import expressions
from specproof.codemap.facts import (
    DECLARED,
    EACH,
    ENTERED,
    EXTENSION,
    PARAMETER,
    TOP,
    TYPES,
    UNKNOWN,
    VALUES,
    Definition,
    Import,
    scope_at,
)
from specproof.codemap.language import Language

_LONGEST_NAME, _LONGEST_SIGNATURE, _LONGEST_TEXT = 200, 2000, 4000
_MOST_EXPRESSIONS = 6
_COMMENT = re.compile(rb"(?<=\s)#.*\n")
_LIKE_A_CALL = re.compile(rb"(?<![\w$])([\w$]++)(?:<[^()\n]{1,80}>)?\(")
_WITH_MEMBERS = frozenset({*TYPES, EXTENSION})
Captures = dict[str, list[Node]]
Match = tuple[str, Node, Captures]


class Collector:
    def __init__(self, language: Language, content: bytes, too_deep: list[int]) -> None:
        self._language, self._content, self._too_deep = language, content, too_deep
        self._open: list[tuple[int, int]] = [(len(content) + 1, TOP)]
        """The end and the position of each scope around the present place."""
        self.package = ""
        self.definitions: list[Definition] = []
        self.imports: list[Import] = []
        self.calls: dict[str, list[tuple[int, int, str]]] = defaultdict(list)
        self.bindings: dict[tuple[int, str], list[str]] = {}

    def read(self, matches: Sequence[Match]) -> None:
        # Most matches are calls and variables, so their way through this loop is kept short.
        content, scopes = self._content, self._open
        line, counted = 1, 0
        for role, node, captures in matches:
            start, end = node.byte_range
            while start >= scopes[-1][0]:
                scopes.pop()
            scope = scopes[-1][1]
            if role == "callee":
                line, counted = line + content.count(b"\n", counted, end), end
                is_short = end - start < expressions.LONGEST
                name, receiver = _called(content[start:end] if is_short else content[end - _LONGEST_NAME : end])
                self.calls[name].append((line, scope, receiver if is_short else UNKNOWN))
            elif role.startswith("variable"):
                self._bind(role, content[start:end].decode("utf-8", "replace"), scope, captures)
            else:
                self._take(role, node, captures, scope)

    def add_unparsed_calls(self, root: Node | None) -> None:
        """A syntax error or great depth can hide calls from the query. These count by name.

        `root` tells code from comments and strings, where it is shallow enough to ask.
        """
        known = {(name, line) for name, calls in self.calls.items() for line, _, _ in calls}
        known |= {(definition.name, definition.line) for definition in self.definitions}
        line, counted = 1, 0
        for found in _LIKE_A_CALL.finditer(self._content):
            line, counted = line + self._content.count(b"\n", counted, found.start()), found.start()
            if (name := found[1].decode(), line) in known:
                continue
            known.add((name, line))
            node = root.descendant_for_byte_range(*found.span(1)) if root else None
            if not node or ("identifier" in node.type and node.byte_range == found.span(1)):
                self.calls[name].append((line, scope_at(self.definitions, line), UNKNOWN))

    def _take(self, role: str, node: Node, captures: Captures, scope: int) -> None:
        if role == "call":
            receiver = self._value(captures["receiver"][0]) if "receiver" in captures else ""
            written, is_deep = self._text(node), bisect(self._too_deep, node.start_byte) % 2
            for name, meant in [(written, UNKNOWN)] if is_deep else self._language.calls(node, written, receiver):
                self.calls[name].append((node.start_point[0] + 1, scope, meant))
        elif role == "returned":
            self._note_result(scope, self._value(node))
        elif role == "import":
            self.imports.extend(each._replace(scope=scope) for each in self._language.imports(node))
        elif role == "package":
            self.package = self.package or expressions.of_value(self._language.declared_package(node))
        else:
            self._define(role.partition(".")[2], node, scope, captures)

    def _define(self, kind: str, node: Node, scope: int, captures: Captures) -> None:
        name = self._text(captures["name"][0]).removeprefix(":")
        if kind == "field" and scope != TOP and self.definitions[scope].name in self._language.constructors:
            scope = self.definitions[scope].scope
        outer = self.definitions[scope] if scope != TOP else None
        is_member = outer is not None and outer.kind in _WITH_MEMBERS
        owner = outer.name if outer and is_member else ""
        owner = self._type_name(captures["owner"][0]) if "owner" in captures else owner
        kind = self._language.kind(node, kind)
        if kind == EXTENSION or "[" in name:
            name = self._type_name(captures["name"][0])
        (start, end), last = node.byte_range, node
        if body := captures.get("body"):
            # Some grammars put the body beside its definition.
            end, last = body[0].start_byte, node if body[-1].end_byte <= end else body[-1]
        header = self._content[start : min(end, start + _LONGEST_SIGNATURE)].decode("utf-8", "replace")
        header = self._without_comments(header, node, end) if "#" in header or "/" in header else header
        signature = " ".join(header.split()).rstrip(" :={;")
        is_reachable = outer is None or (is_member and (outer.is_exported or outer.kind == EXTENSION))
        bases = [] if "bases" not in captures else self._bases(captures["bases"])
        results = [] if "returns" not in captures else [r for each in captures["returns"] for r in self._types(each)]
        self.definitions.append(
            Definition(
                name,
                "method" if kind == "function" and owner else kind,
                scope,
                owner,
                node.start_point[0] + 1,
                last.end_point[0] + 1,
                signature,
                is_reachable and "private" not in captures and self._is_exported(node, name, signature, scope),
                bases,
                results,
            )
        )
        if kind not in VALUES:
            self._open.append((last.end_byte, len(self.definitions) - 1))

    def _bases(self, nodes: Sequence[Node]) -> list[str]:
        return [base for node in nodes for base in expressions.of_bases(self._code(node))]

    def _without_comments(self, header: str, node: Node, end: int) -> str:
        pending = [node]
        for inner in pending:
            if "comment" in inner.type:
                header = header.replace(self._text(inner), " ", 1)
            else:
                limit = min(end, node.start_byte + _LONGEST_SIGNATURE)
                pending.extend(child for child in inner.named_children if child.start_byte < limit)
        return header

    def _bind(self, role: str, name: str, scope: int, captures: Captures) -> None:
        if "type" in captures:
            given = list(self._types(captures["type"][0]))
        elif "value" in captures:
            given = [self._value(captures["value"][0])]
        elif "items" in captures:
            given = [self._value(captures["items"][0]) + EACH]
        elif "entered" in captures:
            given = [self._value(captures["entered"][0]) + ENTERED]
        else:
            given = [PARAMETER if role == "variable.parameter" else UNKNOWN]
        self._give(role, name, scope, given)

    def _give(self, role: str, name: str, scope: int, given: list[str]) -> None:
        if role == "variable.field":
            # The value is read in the method, where its parameters are.
            given = [f"{scope}@{expression}" for expression in given]
            while scope != TOP and self.definitions[scope].kind not in _WITH_MEMBERS:
                scope = self.definitions[scope].scope
            if scope == TOP:
                return
        known = self.bindings.setdefault((scope, name), [])
        for expression in given:
            if expression not in known and len(known) < _MOST_EXPRESSIONS:
                known.append(expression)

    def _note_result(self, scope: int, expression: str) -> None:
        results = (
            self.definitions[scope].results if scope != TOP and self.definitions[scope].kind not in TYPES else None
        )
        is_inferred = isinstance(results, list) and not any(result.startswith(DECLARED) for result in results)
        if isinstance(results, list) and is_inferred and len(results) < _MOST_EXPRESSIONS:
            results.append(expression)

    def _is_exported(self, node: Node, name: str, signature: str, scope: int) -> bool:
        return self._language.is_exported(node, name, signature)

    def _types(self, node: Node) -> Sequence[str]:
        return expressions.of_type(self._code(node))

    def _type_name(self, node: Node) -> str:
        named = expressions.of_type(self._text(node))
        if named and not named[0].endswith("()"):
            # An extension of a list of things adds nothing to the things.
            return outer if (outer := self._text(node).partition("<")[0]).isidentifier() else UNKNOWN
        return named[0].removeprefix(DECLARED).partition("(")[0].rpartition(".")[2] if named else UNKNOWN

    def _value(self, node: Node) -> str:
        start, end = node.byte_range
        ending = b""
        # Arguments say nothing of the value, and are most of its text.
        if self._content[end - 1 : end] == b")" and (arguments := node.child_by_field_name("arguments")):
            end, ending = arguments.start_byte, b"()"
        is_short = end - start < expressions.LONGEST
        return _value_of(self._language, self._content[start:end] + ending) if is_short else UNKNOWN

    def _code(self, node: Node) -> str:
        return self._language.respelled(self._text(node))

    def _text(self, node: Node) -> str:
        start, end = node.byte_range
        if end - start > _LONGEST_TEXT:
            end = start + _LONGEST_TEXT
        return self._content[start:end].decode("utf-8", "replace")


@lru_cache(maxsize=4096)
def _value_of(language: Language, code: bytes) -> str:
    return expressions.of_value(language.respelled(code.decode("utf-8", "replace")))


@lru_cache(maxsize=1 << 14)
def _called(callee: bytes) -> tuple[str, str]:
    """The name and the receiver."""
    receiver, _, name = _COMMENT.sub(b"\n", callee).decode("utf-8", "replace").rpartition(".")
    return name.strip(" \t\n\\") or UNKNOWN, receiver and expressions.of_value(receiver.rstrip(" \t\n\\"))
