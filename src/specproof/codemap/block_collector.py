"""Collecting facts in a language whose variables belong to blocks and closures."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from specproof.codemap import expressions
from specproof.codemap.blocks import Block, Local
from specproof.codemap.collector import Captures, Collector, Match
from specproof.codemap.facts import ENTRY, EXPORTED, EXTENSION, LOCAL, TOP, TYPES, UNKNOWN, VALUES, Import
from specproof.codemap.language import Language

_TYPE_PATH = re.compile(r"(?:[&*(\s]|'\w+|(?:mut|dyn|const)\s)*([\w$]+(?:(?:\.|::)[\w$]+)*)")


class BlockCollector(Collector):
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
                self._take(role, node, captures, scope)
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
        self.calls[name].append((node.start_point[0] + 1, scope, receiver))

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
