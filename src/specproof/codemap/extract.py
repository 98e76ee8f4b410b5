"""From source text to facts. A file with syntax errors gives whatever could be made of it."""

import importlib
from bisect import bisect
from functools import cache
from operator import itemgetter

import tree_sitter
from tree_sitter import Node

from specproof.codemap import expressions, languages
from specproof.codemap.facts import (
    DECLARED,
    EACH,
    EXTENSION,
    PARAMETER,
    TOP,
    TYPES,
    UNKNOWN,
    VALUES,
    Definition,
    Facts,
    Import,
)
from specproof.codemap.language import Language
from specproof.system import shipped

_LONGEST_SIGNATURE = 2000
_MOST_EXPRESSIONS = 6
_DEEPEST = 100
Captures = dict[str, list[Node]]


def facts_of(path: str, content: bytes) -> Facts:
    language = languages.of(path)
    content = content.removeprefix(b"\xef\xbb\xbf")
    parser, query = _compiled(language)
    root = parser.parse(content).root_node
    reader = _Reader(language, content, _too_deep(root) if type(language).calls is not Language.calls else [])
    matches = tree_sitter.QueryCursor(query).matches(root) + [(0, match) for match in language.matches(root)]
    for role, node, captures in _in_order(matches):
        reader.take(role, node, captures)
    lines = content.count(b"\n") + (not content.endswith(b"\n") and bool(content))
    package = language.package(path, reader.package)
    imports = list(dict.fromkeys(reader.imports))
    return Facts(package, lines, root.has_error, reader.definitions, imports, reader.calls, reader.bindings)


@cache
def _compiled(language: Language) -> tuple[tree_sitter.Parser, tree_sitter.Query]:
    """Only for a language that has a changed file, since this can take most of a second."""
    module, function = language.grammar
    grammar = tree_sitter.Language(getattr(importlib.import_module(module), function)())
    source = "\n".join(shipped.text(f"queries/{name}.scm") for name in language.queries)
    return tree_sitter.Parser(grammar), tree_sitter.Query(grammar, source)


def _too_deep(root: Node) -> list[int]:
    """Where such parts start and end. Asking for a parent costs a node's depth, so `Language.calls` stays out."""
    level = [root]
    for _ in range(_DEEPEST):
        level = [inner for node in level for inner in node.children if inner.descendant_count > _DEEPEST]
    return [edge for node in level for edge in node.byte_range]


def _in_order(matches: list[tuple[int, Captures]]) -> list[tuple[str, Node, Captures]]:
    """By position, with a definition before whatever is inside it."""
    found = []
    definitions: dict[tuple[int, int], Captures] = {}
    for _, captures in matches:
        role = "call" if "call" in captures else next(filter(_is_role, captures))
        node = captures["name" if role == "call" else role][0]
        start = node.start_byte
        if role.startswith("definition"):
            first = definitions.setdefault((start, captures["name"][0].start_byte), captures)
            if first is not captures:
                for name, nodes in captures.items():
                    first[name] = list(dict.fromkeys([*first.get(name, ()), *nodes]))
                continue
            found.append(((start, -node.end_byte), (role, node, captures)))
        else:
            found.append(((start, 0), (role, node, captures)))
    found.sort(key=itemgetter(0))
    return [match for _, match in found]


@cache
def _is_role(capture: str) -> bool:
    return capture.startswith(("definition.", "variable", "returned", "import", "package"))


class _Reader:
    def __init__(self, language: Language, content: bytes, too_deep: list[int]) -> None:
        self._language, self._content, self._too_deep = language, content, too_deep
        self._open: list[tuple[int, int]] = [(len(content) + 1, TOP)]
        """The end and the position of each scope around the present place."""
        self.package = ""
        self.definitions: list[Definition] = []
        self.imports: list[Import] = []
        self.calls: dict[str, list[tuple[int, int, str]]] = {}
        self.bindings: dict[tuple[int, str], list[str]] = {}

    def take(self, role: str, node: Node, captures: Captures) -> None:
        while node.start_byte >= self._open[-1][0]:
            self._open.pop()
        scope = self._open[-1][1]
        if role == "call":
            receiver = self._value(captures["receiver"][0]) if "receiver" in captures else ""
            written, is_deep = self._text(node), bisect(self._too_deep, node.start_byte) % 2
            for name, meant in [(written, UNKNOWN)] if is_deep else self._language.calls(node, written, receiver):
                self.calls.setdefault(name, []).append((node.start_point[0] + 1, scope, meant))
        elif role.startswith("variable"):
            self._bind(role, self._text(node), scope, captures)
        elif role == "returned":
            self._note_result(scope, node)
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
        is_member = outer is not None and outer.kind in (*TYPES, EXTENSION)
        owner = outer.name if outer and is_member else ""
        owner = self._type_name(captures["owner"][0]) if "owner" in captures else owner
        kind = self._language.kind(node, kind)
        if kind == EXTENSION or "[" in name:
            name = self._type_name(captures["name"][0])
        start = node.start_byte
        end = captures["body"][0].start_byte if "body" in captures else node.end_byte
        header = self._content[start : min(end, start + _LONGEST_SIGNATURE)].decode("utf-8", "replace")
        signature = " ".join(self._without_comments(header, node, end).split()).rstrip(" :={;")
        is_reachable = outer is None or (is_member and (outer.is_exported or outer.kind == EXTENSION))
        # Some grammars put the body beside its definition.
        last = max([node, *captures.get("body", ())], key=lambda part: part.end_byte)
        self.definitions.append(
            Definition(
                name,
                "method" if kind == "function" and owner else kind,
                scope,
                owner,
                node.start_point[0] + 1,
                last.end_point[0] + 1,
                signature,
                is_reachable and "private" not in captures and self._language.is_exported(node, name, signature),
                [base for each in captures.get("bases", ()) for base in expressions.of_bases(self._code(each))],
                [result for each in captures.get("returns", ()) for result in expressions.of_type(self._code(each))],
            )
        )
        if kind not in VALUES:
            self._open.append((last.end_byte, len(self.definitions) - 1))

    def _without_comments(self, header: str, node: Node, end: int) -> str:
        pending = [node] if "#" in header or "/" in header else []
        for inner in pending:
            if "comment" in inner.type:
                header = header.replace(self._text(inner), " ", 1)
            else:
                limit = min(end, node.start_byte + _LONGEST_SIGNATURE)
                pending.extend(child for child in inner.named_children if child.start_byte < limit)
        return header

    def _bind(self, role: str, name: str, scope: int, captures: Captures) -> None:
        if "type" in captures:
            given = list(expressions.of_type(self._code(captures["type"][0])))
        elif "value" in captures:
            given = [self._value(captures["value"][0])]
        elif "items" in captures:
            given = [self._value(captures["items"][0]) + EACH]
        else:
            given = [PARAMETER if role == "variable.parameter" else UNKNOWN]
        if role == "variable.field":
            # The value is read in the method, where its parameters are.
            given = [f"{scope}@{expression}" for expression in given]
            while scope != TOP and self.definitions[scope].kind not in (*TYPES, EXTENSION):
                scope = self.definitions[scope].scope
            if scope == TOP:
                return
        known = self.bindings.setdefault((scope, name), [])
        known += [expression for expression in given if expression not in known][: _MOST_EXPRESSIONS - len(known)]

    def _note_result(self, scope: int, node: Node) -> None:
        results = (
            self.definitions[scope].results if scope != TOP and self.definitions[scope].kind not in TYPES else None
        )
        is_inferred = isinstance(results, list) and not any(result.startswith(DECLARED) for result in results)
        if isinstance(results, list) and is_inferred and len(results) < _MOST_EXPRESSIONS:
            results.append(self._value(node))

    def _type_name(self, node: Node) -> str:
        named = expressions.of_type(self._text(node))
        if named and not named[0].endswith("()"):
            # An extension of a list of things adds nothing to the things.
            return outer if (outer := self._text(node).partition("<")[0]).isidentifier() else UNKNOWN
        return named[0].removeprefix(DECLARED).partition("(")[0].rpartition(".")[2] if named else UNKNOWN

    def _value(self, node: Node) -> str:
        is_short = node.end_byte - node.start_byte < expressions.LONGEST
        return expressions.of_value(self._code(node)) if is_short else UNKNOWN

    def _code(self, node: Node) -> str:
        return self._language.respelled(self._text(node))

    def _text(self, node: Node) -> str:
        return self._content[node.start_byte : min(node.end_byte, node.start_byte + 4000)].decode("utf-8", "replace")
