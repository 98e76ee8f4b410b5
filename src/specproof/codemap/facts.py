"""What is known about one source file, whatever its language. Only plain values, since marshal stores them.

An *expression* is a chain of names joined by dots, each of which may end in `()`: `self.store.load()`. A declared
type is the expression that makes one, after `DECLARED`: `x: Store` binds `x` to `:Store()`. A name
may also end in `[]` for a subscript, `EACH` for an item of a loop, `LIST` or `MAP` for a collection of it,
and `ENTERED` for what `with` makes of it.
"""

from bisect import bisect_right
from collections.abc import Sequence
from operator import attrgetter
from typing import Any, NamedTuple

TOP = -1
"""The scope of a file's top level. Any other scope is the position of a definition."""
EXPORTED = -2
"""The scope of an import that only the file's importers see."""
LOCAL = "'"
"""Joins a block's own name to a mark that no other name in the file has. Such names are bound at the top level."""
UNKNOWN, LITERAL, PARAMETER, DECLARED = "?", "!", "", ":"
EACH, LIST, MAP, ENTERED = "<>", "[L", "[M", "[E"
EVERYTHING, OWN_NAME, PART, WHOLE = "*", "=", "+", "^"

TYPES = ("class", "interface", "struct", "enum", "trait", "module", "type", "object")
VALUES = ("variable", "field")
EXTENSION = "extension"
"""A block that adds members to a type defined elsewhere. It has that type's name."""
ENTRY = "entry"
"""What `Language.kind` calls a function that is no name of its scope, such as one in an object without a name."""
CONSTRUCTOR = "constructor"
"""One that has its type's name, and must not hide the type."""


class Definition(NamedTuple):
    name: str
    kind: str
    scope: int
    owner: str
    """The name of the type that it is a member of."""
    line: int
    last_line: int
    signature: str
    is_exported: bool
    bases: Sequence[str] = ()
    results: Sequence[str] = ()
    """Expressions for what calling it gives."""

    @property
    def qualified(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name

    @property
    def stands_for_type(self) -> bool:
        """A constructor with a name of its own is an ordinary member."""
        return self.kind == CONSTRUCTOR and self.name == self.owner


class Import(NamedTuple):
    local: str
    """What the file calls it. `EVERYTHING` brings in all of the module's names, and "" none: with a `name`, it
    hides that one. `OWN_NAME` is the name that the module gives itself. `PART` is a file whose definitions count as
    this one's, and `WHOLE` the file that this one is a part of."""
    module: str
    """As written. Empty for another name of something in the same file."""
    name: str = ""
    """Empty for the module itself."""
    scope: int = TOP
    """Filled in by the reader, unless it is `EXPORTED`."""


class Call(NamedTuple):
    line: int
    scope: int
    receiver: str
    """An expression, or "" for a call of a bare name, or the `LOCAL` mark of that name. After `DECLARED` it marks a
    call that may be implied, as that of an inherited constructor is."""


class Facts(NamedTuple):
    package: str
    lines: int
    has_errors: bool
    definitions: Sequence[Definition]
    imports: Sequence[Import]
    calls: dict[str, list[tuple[int, int, str]]]
    """Each `Call`, by the name that is called."""
    bindings: dict[tuple[int, str], list[str]]
    """The expressions given to a name in a scope. A type's scope holds its fields."""

    def plain(self) -> tuple[object, ...]:
        return (*self[:3], list(map(tuple, self.definitions)), list(map(tuple, self.imports)), *self[5:])

    @staticmethod
    def from_plain(plain: Sequence[Any]) -> "Facts":
        package, lines, has_errors, definitions, imports, calls, bindings = plain
        defined, imported = list(map(Definition._make, definitions)), list(map(Import._make, imports))
        return Facts(package, lines, has_errors, defined, imported, calls, bindings)

    def names(self) -> tuple[set[str], set[str]]:
        """Those that it defines, and those that it calls or imports under another."""
        renamed = {each.name for each in self.imports if each.name and each.name != each.local}
        return {definition.name for definition in self.definitions}, self.calls.keys() | renamed


def scope_at(definitions: Sequence[Definition], line: int) -> int:
    """The innermost one that holds this line."""
    scope = bisect_right(definitions, line, key=attrgetter("line")) - 1
    while scope != TOP and (definitions[scope].last_line < line or definitions[scope].kind in VALUES):
        scope = definitions[scope].scope
    return scope
