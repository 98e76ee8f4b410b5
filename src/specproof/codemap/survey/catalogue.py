"""The tables of `data/survey.toml`, which says what their keys mean."""

import re
import tomllib
from functools import cache
from typing import Any

from specproof.system import shipped


@cache
def tables() -> dict[str, Any]:
    return tomllib.loads(shipped.text("survey.toml"))


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(_expanded(pattern), re.M)


@cache
def suffixes(languages: str) -> frozenset[str]:
    known = tables()["suffixes"]
    return frozenset(suffix for each in languages.split() for suffix in known.get(each, f".{each}").split())


def _expanded(pattern: str) -> str:
    return re.sub(r"<([A-Z]+)>", lambda found: _expanded(tables()["shorthand"][found[1]]), pattern)
