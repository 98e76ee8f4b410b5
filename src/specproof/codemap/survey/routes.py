"""The HTTP routes that a project serves or describes, and its pages."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import yaml

from specproof.codemap.survey.findings import Finding, Survey

ANY, OPENAPI = "ANY", "OpenAPI"
VERBS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
_DEEPEST = 100
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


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


def described(survey: Survey) -> list[Route]:
    """By OpenAPI documents. One that cannot be read joins the survey's malformed files."""
    routes: list[Route] = []
    candidates = (path for path in survey.sources.own if path.endswith((".yaml", ".yml", ".json")))
    for source in map(survey.sources.__getitem__, candidates):
        if re.search(r"""(?m)(?:^|[{,\s]")(?:openapi|swagger)"?: *["']?\d""", source.text[:2000]):
            try:
                routes += list(_operations(source.path, source.text))
            except yaml.YAMLError:
                survey.malformed.append(source.path)
    return routes


def methods(written: str) -> list[str]:
    return [word for word in re.findall("[A-Z]+", written.upper()) if word in VERBS] or [ANY]


def path_of(found: Finding) -> str:
    """A folder in round brackets groups pages, and is no part of their address."""
    name = found.name.removeprefix("^").removesuffix("$")
    parts = (part for part in f"{found.prefix}/{name}".split("/") if part and not re.fullmatch(r"\([\w-]+\)", part))
    return "".join(f"/{part}" for part in parts) + "/" * name.endswith("/") or "/"


def _operations(file: str, text: str) -> Iterator[Route]:
    """From the parser's events, which have lines and never expand an alias."""
    # For each open collection: the nodes seen in it, and its latest key.
    counts: list[int] = []
    keys: list[str] = []
    for event in yaml.parse(text.replace("\t", " "), Loader=_LOADER):
        if isinstance(event, yaml.CollectionEndEvent):
            del counts[-1], keys[-1]
        elif isinstance(event, yaml.NodeEvent) and counts:
            counts[-1] += 1
            if counts[-1] % 2 and isinstance(event, yaml.ScalarEvent):
                keys[-1] = event.value
                if len(keys) == 3 and keys[0] == "paths" and event.value.upper() in VERBS:
                    yield Route(event.value.upper(), keys[1], OPENAPI, file, getattr(event.start_mark, "line", 0) + 1)
        if isinstance(event, yaml.CollectionStartEvent):
            counts.append(0)
            keys.append("")
            if len(keys) > _DEEPEST:
                raise yaml.YAMLError
