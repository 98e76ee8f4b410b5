"""Colour, and keeping users' text from steering the terminal."""

import os
import re
import sys
from functools import partial
from typing import Any

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def is_terminal() -> bool:
    return sys.stdout.isatty() and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


def _paint(code: str, text: str) -> str:
    return f"\x1b[{code}m{text}\x1b[0m" if text and is_terminal() and not os.environ.get("NO_COLOR") else text


bold, dim, red, green, yellow, cyan = (partial(_paint, code) for code in ("1", "2", "31", "32", "33", "36"))
_STATUS_COLOURS = {"done": green, "review": yellow, "blocked": red, "building": cyan, "dropped": dim}


def status(name: str, width: int = 0) -> str:
    return _STATUS_COLOURS.get(name, str)(name.ljust(width))


def mark(passed: bool) -> str:
    return green("✓") if passed else red("✗")


def harmless(value: Any) -> Any:
    """The same value with control characters made visible, at any depth."""
    if isinstance(value, str):
        return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], value.replace("\r\n", "\n"))
    if isinstance(value, dict):
        return {harmless(key): harmless(item) for key, item in value.items()}
    return [harmless(item) for item in value] if isinstance(value, list | tuple) else value
