"""The number of the stored format, and the steps that bring older documents up to it.

A document is migrated in memory each time that it is read. Its file stays as it is, since records are immutable
and a teammate may still run the older version.
"""

from collections.abc import Callable, Mapping
from typing import Any

from specproof.model.problems import Malformed, Problem

Document = dict[str, Any]
Step = Callable[[str, Document], Document]

FORMAT = 1
# The step numbered N takes a document of format N to N + 1. It is told the kind: `config`, `record`, `claim` or
# `operation`. Adding a key with a default needs no step.
STEPS: Mapping[int, Step] = {}


class Newer(Malformed):
    def __init__(self, line: int, format: int) -> None:
        super().__init__(line, f"this is format {format}, from a newer specproof; this one reads up to format {FORMAT}")

    def in_file(self, kind: str, file: str) -> Problem:
        return Problem("format.newer", f"{file}:{self.line}: {self.message}", "upgrade specproof; nothing was changed")


def upgraded(kind: str, document: Any, line: int) -> Any:
    """`line` is where the document says its format."""
    format = document.get("format") if isinstance(document, dict) else None
    if not isinstance(format, int) or format < 1:
        return document
    if format > FORMAT:
        raise Newer(line, format)
    for number in range(format, FORMAT):
        document = STEPS[number](kind, document) | {"format": number + 1}
    return document
