"""From source text to facts. A file with syntax errors gives whatever could be made of it."""

import importlib
import re
from bisect import bisect, bisect_right
from collections.abc import Sequence
from functools import cache
from operator import itemgetter

import tree_sitter
from tree_sitter import Node

from specproof.codemap import expressions, languages
from specproof.codemap.blocks import Block, Local
from specproof.codemap.facts import (
    DECLARED,
    EACH,
    ENTRY,
    EXPORTED,
    EXTENSION,
    LOCAL,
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
_DEEPEST_QUERIED = 400
_LIKE_A_CALL = re.compile(rb"(?<![\w$])([\w$]++)(?:<[^()\n]{1,80}>)?\(")
_TYPE_PATH = re.compile(r"(?:[&*(\s]|'\w+|(?:mut|dyn|const)\s)*([\w$]+(?:(?:\.|::)[\w$]+)*)")
_DEEPEST = 100
Captures = dict[str, list[Node]]
Match = tuple[str, Node, Captures]


def facts_of(path: str, content: bytes) -> Facts:
    language = languages.of(path)
    content = content.removeprefix(b"\xef\xbb\xbf")
    parser, query = _compiled(language)
    root = parser.parse(content).root_node
    too_deep = _too_deep(root) if type(language).calls is not Language.calls else []
    reader = (_BlockReader if language.has_blocks else _Reader)(language, content, too_deep)
    cursor, is_cut = tree_sitter.QueryCursor(query), language.has_blocks and _is_too_deep(root)
    if is_cut:
        cursor.set_max_start_depth(_DEEPEST_QUERIED)
    reader.read(_in_order(cursor.matches(root) + [(0, match) for match in language.matches(root)]))
    if is_cut or (root.has_error and language.has_blocks):
        reader.add_unparsed_calls(None if is_cut else root)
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


def _is_too_deep(root: Node) -> bool:
    """A query's cost grows with the square of the depth."""
    level = [root]
    for depth in range(_DEEPEST_QUERIED, 0, -1):
        level = [inner for node in level for inner in node.children if inner.descendant_count >= depth]
    return bool(level)


def _in_order(matches: list[tuple[int, Captures]]) -> list[Match]:
    """By position, with a definition, and then a block, before whatever is inside it."""
    found: list[tuple[tuple[int, float], Match]] = []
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
        elif "block" in role:
            found.append(((start, 0.5 - node.end_byte), (role, node, captures)))
        else:
            found.append(((start, 0), (role, node, captures)))
    found.sort(key=itemgetter(0))
    return [match for _, match in found]


@cache
def _is_role(capture: str) -> bool:
    return capture.startswith(("definition.", "variable", "returned", "import", "package", "block", "calls"))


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

    def read(self, matches: Sequence[Match]) -> None:
        for role, node, captures in matches:
            self.take(role, node, captures)

    def add_unparsed_calls(self, root: Node | None) -> None:
        """A syntax error or great depth can hide calls from the query. These count by name.

        `root` tells code from comments and strings, where it is shallow enough to ask.
        """
        known = {(name, line) for name, calls in self.calls.items() for line, _, _ in calls}
        known |= {(definition.name, definition.line) for definition in self.definitions}
        scopes = [(d.line, position) for position, d in enumerate(self.definitions) if d.kind not in VALUES]
        line, counted = 1, 0
        for found in _LIKE_A_CALL.finditer(self._content):
            line, counted = line + self._content.count(b"\n", counted, found.start()), found.start()
            if (name := found[1].decode(), line) in known:
                continue
            known.add((name, line))
            node = root.descendant_for_byte_range(*found.span(1)) if root else None
            if not node or ("identifier" in node.type and node.byte_range == found.span(1)):
                before = bisect_right(scopes, line, key=itemgetter(0))
                scope = scopes[before - 1][1] if before else TOP
                while scope != TOP and self.definitions[scope].last_line < line:
                    scope = self.definitions[scope].scope
                self.calls.setdefault(name, []).append((line, scope, UNKNOWN))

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
                is_reachable and "private" not in captures and self._is_exported(node, name, signature, scope),
                [base for each in captures.get("bases", ()) for base in expressions.of_bases(self._code(each))],
                [result for each in captures.get("returns", ()) for result in self._types(each)],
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
            given = list(self._types(captures["type"][0]))
        elif "value" in captures:
            given = [self._value(captures["value"][0])]
        elif "items" in captures:
            given = [self._value(captures["items"][0]) + EACH]
        else:
            given = [PARAMETER if role == "variable.parameter" else UNKNOWN]
        self._give(role, name, scope, given)

    def _give(self, role: str, name: str, scope: int, given: list[str]) -> None:
        if role == "variable.field":
            # The value is read in the method, where its parameters are.
            given = [f"{scope}@{expression}" for expression in given]
            while scope != TOP and self.definitions[scope].kind not in (*TYPES, EXTENSION):
                scope = self.definitions[scope].scope
            if scope == TOP:
                return
        known = self.bindings.setdefault((scope, name), [])
        known += [expression for expression in given if expression not in known][: _MOST_EXPRESSIONS - len(known)]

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
        is_short = node.end_byte - node.start_byte < expressions.LONGEST
        return expressions.of_value(self._code(node)) if is_short else UNKNOWN

    def _code(self, node: Node) -> str:
        return self._language.respelled(self._text(node))

    def _text(self, node: Node) -> str:
        return self._content[node.start_byte : min(node.end_byte, node.start_byte + 4000)].decode("utf-8", "replace")


class _BlockReader(_Reader):
    """Reads all declarations before any use, since a name may be used above the place that declares it."""

    def __init__(self, language: Language, content: bytes, too_deep: list[int]) -> None:
        super().__init__(language, content, too_deep)
        self._block = Block()
        self._exported: set[str] = set()
        self._unique: dict[int, str] = {}
        """The names of local variables, by where they are declared."""
        self._is_closure: dict[int, bool] = {}
        """Whether a function is a closure that was given a name."""
        self._named: set[int] = set()
        """Where functions and types have their names, which patterns for variables also match."""

    def read(self, matches: Sequence[Match]) -> None:
        imports = {node.id: list(self._language.imports(node)) for role, node, _ in matches if role == "import"}
        offered = (each for found in imports.values() for each in found if each.scope == EXPORTED)
        self._exported = {each.name for each in offered if not each.module}
        uses: list[tuple[str, Node, Captures, int, Block]] = []
        for role, node, captures in _without_repeats(matches):
            while node.start_byte >= self._open[-1][0]:
                self._open.pop()
            scope, self._block = self._open[-1][1], self._block.around(node.start_byte)
            if role == "import":
                self.imports += [e if e.scope == EXPORTED else e._replace(scope=scope) for e in imports[node.id]]
            elif role == "package":
                self.take(role, node, captures)
            elif role.startswith("block"):
                self._take_block(role, node, scope)
            elif role.startswith("definition"):
                self._define(role.partition(".")[2], node, scope, captures)
                uses.append(("definition", node, captures, len(self.definitions) - 1, self._block))
            elif not role.startswith("variable") or self._declare(role, node, scope, captures):
                uses.append((role, node, captures, scope, self._block))
        for role, node, captures, scope, self._block in uses:
            self._use(role, node, captures, scope)

    def _take_block(self, role: str, node: Node, scope: int) -> None:
        # The body of a definition needs no block of its own, and that of a namespace must have none.
        is_body = self._open[-1][0] == node.end_byte
        if role != "block" or not is_body:
            self._open_block(node.end_byte, scope, role == "block.selfless")
            self._block.is_closure = role != "block"
        if role != "block" and is_body:
            self._is_closure[scope] = True

    def _open_block(self, end: int, scope: int, is_selfless: bool) -> None:
        self._block = self._block.opened(end, scope)
        for name in self._language.self_names if is_selfless else ():
            self._block.declare(name, Local(0, UNKNOWN, False))

    def _is_in_block(self, scope: int) -> bool:
        return self._block.outer is not None and self._block.scope == scope

    def _define(self, kind: str, node: Node, scope: int, captures: Captures) -> None:
        super()._define(kind, node, scope, captures)
        position, made = len(self.definitions) - 1, self.definitions[-1]
        unique, is_entry = f"{made.name}{LOCAL}{position}", made.kind == ENTRY
        is_in_module = scope != TOP and self.definitions[scope].kind == "module"
        if made.kind != EXTENSION and (is_entry or self._is_in_block(scope)):
            self.bindings[TOP, unique] = []
            if is_entry and made.is_exported:
                self.imports.append(Import(made.name, "", unique, EXPORTED))
            elif not is_entry and "owner" not in captures:
                self._block.declare(made.name, Local(0, unique, True))
                self._unique[captures["name"][0].start_byte] = unique
            made = made._replace(is_exported=is_entry and made.is_exported, owner=made.owner * ("owner" in captures))
        if is_entry or (made.kind == "method" and (is_in_module or not made.owner)):
            made = made._replace(kind="function")
        if made.kind == "constructor" and made.name == made.owner:
            made = made._replace(name=self._language.constructors[0])
        self.definitions[position] = made._replace(signature=made.signature.removesuffix("=>").rstrip())
        if made.kind not in VALUES:
            self._named.add(captures["name"][0].start_byte)
        if made.kind not in (*VALUES, *TYPES, EXTENSION):
            self._open_block(self._open[-1][0], position, is_entry)

    def _declare(self, role: str, node: Node, scope: int, captures: Captures) -> bool:
        start, name = node.start_byte, self._text(node)
        if start in self._named:
            return False
        is_new = role not in ("variable.field", "variable.assigned") and start not in self._unique
        if is_new and self._is_in_block(scope):
            after = max(nodes[-1].end_byte for nodes in captures.values())
            self._unique[start] = f"{name}{LOCAL}v{start}"
            local = Local(0 if self._language.hoists else after, self._unique[start], role == "variable.type")
            self._block.declare(name, local)
        return True

    def _use(self, role: str, node: Node, captures: Captures, scope: int) -> None:
        if role == "call":
            self._call(node, scope, self._value(captures["receiver"][0]) if "receiver" in captures else "")
        elif role == "calls":
            for at, receiver in self._language.calls_in(node):
                self._call(at, scope, receiver and self._block.renamed(expressions.of_value(receiver), at.start_byte))
        elif role == "returned":
            # What a closure returns is not the result of the function around it.
            if self._block.closures(scope) <= self._is_closure.get(scope, False):
                self._note_result(scope, self._value(node))
        elif role == "definition":
            made = self.definitions[scope]
            self.definitions[scope] = made._replace(
                bases=[self._block.renamed(base, node.start_byte) for base in made.bases],
                results=[r if LOCAL in r else self._block.renamed(r, node.end_byte) for r in made.results],
            )
        else:
            if "type" in captures and not self._language.written_type(captures["type"][0]):
                captures = {name: nodes for name, nodes in captures.items() if name != "type"}
            name = self._text(node)
            if role == "variable.assigned":
                name = self._block.renamed(name, node.start_byte)
            elif role != "variable.field":
                name = self._unique.get(node.start_byte, name)
            self._bind(role, name, scope, captures)

    def _call(self, node: Node, scope: int, receiver: str) -> None:
        name, language = self._text(node), self._language
        if not receiver and language.constructors and name in (*language.super_names, *language.self_names):
            name, receiver = language.constructors[0], self._block.renamed(name, node.start_byte)
        elif not receiver and name in language.self_names and scope != TOP:
            name = self.definitions[scope].owner or name
        elif not receiver:
            receiver = self._block.renamed(name, node.start_byte).removeprefix(name)
        self.calls.setdefault(name, []).append((node.start_point[0] + 1, scope, receiver))

    def _give(self, role: str, name: str, scope: int, given: list[str]) -> None:
        if LOCAL in name or role == "variable.assigned":
            scope, given = TOP, [f"{scope}@{expression}" for expression in given]
        super()._give(role, name, scope, given)

    def _is_exported(self, node: Node, name: str, signature: str, scope: int) -> bool:
        return (scope == TOP and name in self._exported) or super()._is_exported(node, name, signature, scope)

    def _types(self, node: Node) -> Sequence[str]:
        is_short = node.end_byte - node.start_byte < expressions.LONGEST
        found = expressions.of_type(self._language.written_type(node)) if is_short else [UNKNOWN]
        return [self._block.renamed(each, node.start_byte) for each in found]

    def _type_name(self, node: Node) -> str:
        """With its path, since `io::Error` is not the `Error` of this file."""
        named = _TYPE_PATH.match(self._text(node))
        return named[1].replace("::", ".") if named else UNKNOWN

    def _value(self, node: Node) -> str:
        if node.end_byte - node.start_byte >= expressions.LONGEST:
            return UNKNOWN
        return self._block.renamed(expressions.of_value(self._language.written_value(node)), node.start_byte)


def _without_repeats(matches: Sequence[Match]) -> list[Match]:
    """One match for each variable, the one that says most, and none for a name that an import binds."""
    imported = {at for role, node, _ in matches if role == "import" for at in range(node.start_byte, node.end_byte)}
    kept: dict[object, Match] = {}
    for role, node, captures in matches:
        if node.start_byte in imported and role.startswith(("variable", "definition.variable")):
            continue
        key = (role, node.id, captures["name"][0].id if "name" in captures else 0)
        if key not in kept or _weight(captures) > _weight(kept[key][2]):
            kept[key] = role, node, captures
    return list(kept.values())


def _weight(captures: Captures) -> tuple[bool, int]:
    return "type" in captures, len(captures)
