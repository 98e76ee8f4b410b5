"""The HTTP routes that a project serves, and its pages."""

import re
from typing import NamedTuple

from specproof.codemap.survey.findings import Finding, Survey

ANY = "ANY"
VERBS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")


class Route(NamedTuple):
    method: str
    path: str
    framework: str
    file: str
    line: int


def served(survey: Survey) -> list[Route]:
    return [
        Route(method, path_of(found), found.label, found.file, found.line)
        for found in survey.find("route")
        for method in methods(found.verb)
    ]


def methods(written: str) -> list[str]:
    return [word for word in re.findall("[A-Z]+", written.upper()) if word in VERBS] or [ANY]


def path_of(found: Finding) -> str:
    """A folder in round brackets groups pages, and is no part of their address."""
    name = found.name.removeprefix("^").removesuffix("$")
    parts = (part for part in f"{found.prefix}/{name}".split("/") if part and not re.fullmatch(r"\([\w-]+\)", part))
    return "".join(f"/{part}" for part in parts) + "/" * name.endswith("/") or "/"
