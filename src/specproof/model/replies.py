"""Reading JSON out of what a model wrote, which may have prose or a code fence around it."""

import json
import re
from typing import TypeVar

import msgspec

from specproof.model.problems import Malformed

T = TypeVar("T")
_OPENING = re.compile(r'\{\s*["}]')
_MOST_OPENINGS = 200


def document(text: str, type: type[T]) -> T:
    """The last JSON object in the text that has the right shape. Raises Malformed."""
    objects, end, fault = [], 0, "it holds no JSON object"
    for _ in range(_MOST_OPENINGS):
        if not (opening := _OPENING.search(text, end)):
            break
        try:
            found, end = json.JSONDecoder(strict=False).raw_decode(text, opening.start())
            objects.append(found)
        except json.JSONDecodeError as error:
            # What lies inside a broken object is no answer.
            objects, end, fault = [], max(error.pos, opening.end()), f"it is not valid JSON ({error.msg})"
        except (RecursionError, ValueError):
            raise Malformed(1, "it is nested too deeply, or holds too long a number") from None
    for found in reversed(objects):
        try:
            return msgspec.convert(found, type, strict=False)
        except msgspec.ValidationError as error:
            fault = str(error) if found is objects[-1] else fault
    raise Malformed(1, fault)
