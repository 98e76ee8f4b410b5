"""JSON files that hold one typed value."""

import json
import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from specproof.model import formats
from specproof.model.problems import Malformed, Refusal
from specproof.store import text
from specproof.system import files

T = TypeVar("T")
MAX_BYTES = 64 * 1024 * 1024


def save(path: Path, value: object) -> None:
    files.write(path, encoded(value))


def encoded(value: object) -> bytes:
    # The standard encoder, because it can escape the stray bytes of a file name that is not UTF-8.
    return json.dumps(msgspec.to_builtins(value), indent=1).encode() + b"\n"


def load(path: Path, type: Any, limit: int = MAX_BYTES, *, kind: str = "") -> Any:
    """Raises Malformed with the line of the fault. Only a document of a named `kind` has a format to migrate."""
    content = text.read(path, limit).removeprefix("\ufeff")
    try:
        raw = json.loads(content)
        return msgspec.convert(formats.upgraded(kind, raw, line_of(content, "format")) if kind else raw, type)
    except json.JSONDecodeError as error:
        raise Malformed(error.lineno, f"this is not valid JSON ({error.msg})") from None
    except RecursionError:
        raise Malformed(1, "this is nested too deeply") from None
    except ValueError as error:
        key = re.findall(r"\.(\w+)", str(error).partition(" - at ")[2])
        raise Malformed(line_of(content, key[-1]) if key else 1, str(error)) from None


def load_if_whole(path: Path, type: type[T]) -> T | None:
    """For a file that may not be written yet, and that can be done without."""
    try:
        value: T = load(path, type)
    except Malformed:
        return None
    return value


def load_state(path: Path, type: Any, mend: str = "specproof doctor --fix") -> Any:
    """For runtime files, which only we write."""
    try:
        return load(path, type, kind=type.__name__.lower())
    except formats.Newer as fault:
        raise fault.refusal("state", str(path)) from None
    except Malformed as fault:
        raise Refusal(fault.in_file("state", str(path))._replace(next=mend)) from None


def line_of(content: str, key: str) -> int:
    return content.count("\n", 0, max(0, content.find(f'"{key}"'))) + 1
