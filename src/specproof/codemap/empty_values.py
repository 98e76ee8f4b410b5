"""The emptiest value of a type, from the way that the type is written."""

import re
from functools import cache
from string import Template

from specproof.codemap.dialects import Emptying

NO_VALUE, IMPOSSIBLE = "", "?"
_NULLS = ("null", "None", "undefined")
_PATH = re.compile(r"[\w.:\\]*")
_DEEPEST = 6


class Values:
    def __init__(self, table: Emptying) -> None:
        self._table, self._values = table, by_word(tuple(table.values.items()))

    def of(self, written: str, depth: int = 0) -> str:
        """An expression, `NO_VALUE` or `IMPOSSIBLE`."""
        written = written.strip()
        if not written:
            return self._table.untyped
        if depth > _DEEPEST:
            return IMPOSSIBLE
        choices = split(written, "|")
        is_function = len(split(written, "→")) > 1
        if not is_function and (written[0] == "?" or written[-1] in "?!" or any(each in _NULLS for each in choices)):
            return self._table.nullable
        if len(choices) > 1 and not is_function:
            values = (self.of(each, depth + 1) for each in choices if each)
            return next((value for value in values if value != IMPOSSIBLE), IMPOSSIBLE)
        name, arguments = ("", []) if is_function else parts(written)
        template = self._values.get(f"{name}<>" if arguments else name, self._values.get(name, self._table.otherwise))
        inner = self.inner(arguments, depth) if "$inner" in template else ""
        if inner == IMPOSSIBLE:
            return IMPOSSIBLE
        return Template(template).safe_substitute(type=written, argument="".join(arguments[:1]), inner=inner)

    def inner(self, arguments: list[str], depth: int) -> str:
        return self.of("".join(arguments[:1]), depth + 1)

    def awaited(self, written: str) -> str:
        """For an `async` function, which is declared with the type of its promise."""
        name, arguments = parts(written)
        if name not in self._table.awaited:
            return self.of(written)
        return self.of(arguments[0]) if arguments else NO_VALUE

    def returned_by(self, written: str) -> str:
        """For a lambda, from the type of its variable."""
        return self._values.get(f"{parts(written)[0]}()", IMPOSSIBLE)


@cache
def by_word(rows: tuple[tuple[str, str], ...]) -> dict[str, str]:
    return {word: value for words, value in rows for word in words.split()}


def parts(written: str) -> tuple[str, list[str]]:
    """`a.B<C, D>` has the name B and two arguments. Any array is called `[]`, and what is unclear has no name."""
    if written.endswith("[]"):
        return "[]", []
    path = _PATH.match(written)
    rest = written[path.end() if path else 0 :].strip()
    name = re.split(r"[.:\\]", written.removesuffix(rest).strip())[-1]
    if not name and rest.startswith("[") and rest.endswith("]"):
        return "[:]" if len(split(rest[1:-1], ":")) > 1 else "[]", []
    if rest[:1] + rest[-1:] in ("<>", "[]"):
        return name, [each for each in split(rest[1:-1], ",") if each]
    return "" if rest else name, []


def split(written: str, separator: str) -> list[str]:
    """Outside all brackets. Either kind of arrow is `→`."""
    pieces, start, depth = [], 0, 0
    for found in re.finditer(r"[-=]>|[][<>(){},|:]", written):
        mark = found[0] if len(found[0]) == 1 else "→"
        depth += (mark in "[<({") - (mark in "]>)}")
        if mark == separator and not depth:
            pieces.append(written[start : found.start()].strip())
            start = found.end()
    return [*pieces, written[start:].strip()]
