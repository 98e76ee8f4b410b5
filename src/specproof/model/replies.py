"""Reading JSON out of what a model wrote, which may have prose or a code fence around it."""

import json
import re
from typing import Any, TypeVar

import msgspec

from specproof.model.problems import Malformed

T = TypeVar("T")
_OPENING = re.compile(r"""(?:\[\s*)?\{\s*(?:["'}]|\w+\s*:|//)|^[ \t]*\[\s*\][ \t\r]*$""", re.MULTILINE)
_STRING = r'"(?:\\.|[^"\\])*+"'
_STRUCTURE = re.compile(rf"{_STRING}|[][{{}}]|^[ \t]*```", re.MULTILINE | re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[]}}])", re.DOTALL)
_MOST_OPENINGS = 2000


def document(text: str, type: type[T]) -> T:
    """The last JSON object in the text that has the right shape. Raises Malformed."""
    objects = [found for found in values(text) if isinstance(found, dict)]
    # Where every key is optional, any object in the closing prose would pass for the answer.
    keys = set(getattr(type, "__struct_encode_fields__", ()))
    faults = []
    for found in reversed([found for found in objects if keys & found.keys()] or objects):
        try:
            return msgspec.convert(found, type, strict=False)
        except msgspec.ValidationError as error:
            faults.append(str(error))
    raise Malformed(1, faults[0] if faults else "it holds no JSON object")


def values(text: str) -> list[Any]:
    """The outermost objects, and lists of objects, in their order. There is at least one, or it raises Malformed."""
    text, found = text.removeprefix("\ufeff"), list[Any]()
    end, fault = 0, "it holds no JSON object"
    for _ in range(_MOST_OPENINGS):
        if not (opening := _OPENING.search(text, end)):
            if found:
                return found
            raise Malformed(1, fault)
        end = _end_of(text, opening.start())
        try:
            found.append(json.loads(_TRAILING_COMMA.sub(r"\1", text[opening.start() : end]), strict=False))
        except json.JSONDecodeError as error:
            # Neither a draft before a broken answer nor anything inside it may stand in for it. Quoted code may follow.
            if '"' in opening[0] or not found:
                found, fault = [], f"it is not valid JSON ({error.msg})"
        except (RecursionError, ValueError):
            raise Malformed(1, "it is nested too deeply, or holds too long a number") from None
    raise Malformed(1, "it holds too many JSON objects")


def _end_of(text: str, start: int) -> int:
    """Where its bracket closes, or else its code fence."""
    depth = 0
    for token in _STRUCTURE.finditer(text, start):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if not depth or token[0].endswith("`"):
            return token.end()
    return len(text)
