"""The operations of OpenAPI and Swagger documents."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import yaml

from specproof.codemap.survey.findings import Survey
from specproof.codemap.survey.routes import VERBS, Route
from specproof.codemap.survey.sources import Source, Unreadable

LABEL = "OpenAPI"
_DEEPEST, _MOST_SERVERS, _LONGEST_ADDRESS = 100, 10, 300
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_USUAL_NAME = re.compile(r"(?i)(?:^|[/.])(?:openapi|swagger)\.\w+$")
_VERSION = re.compile(r"""(?m)(?:^'?|[{,\s]")(?:openapi|swagger)["']? *+:\s*+["']?\d""")
Keys = tuple[str, ...]


class Operation(NamedTuple):
    route: Route
    """Under its first server."""
    other_paths: tuple[str, ...]
    """Under the other servers, and under none: a client is often given the server's address apart."""


def operations(survey: Survey) -> list[Operation]:
    """A document that cannot be read joins the survey's unreadable files."""
    found: list[Operation] = []
    for path in (path for path in survey.sources.own if path.endswith((".yaml", ".yml", ".json"))):
        try:
            source = survey.sources.required(path) if _USUAL_NAME.search(path) else survey.sources[path]
            if ("openapi" in source.text or "swagger" in source.text) and _VERSION.search(source.text):
                found += _operations(source)
        except Unreadable as cause:
            survey.unreadable[path] = str(cause)
    return found


def _operations(source: Source) -> Iterator[Operation]:
    try:
        nodes = {keys: (value, line) for keys, value, line in _nodes(source.text)}
    except yaml.YAMLError as fault:
        raise Unreadable.malformed(source, fault) from fault
    if not (("openapi",) in nodes or ("swagger",) in nodes):
        return
    values = {keys: value[:_LONGEST_ADDRESS] for keys, (value, _) in nodes.items()}
    shared = _bases(values, ()) or [values.get(("basePath",), "")]
    for keys, (_, line) in nodes.items():
        if len(keys) == 3 and keys[0] == "paths" and keys[2].upper() in VERBS:
            bases = _bases(values, keys) or _bases(values, keys[:2]) or shared
            first, *others = dict.fromkeys(base.rstrip("/") + keys[1] for base in (*bases, ""))
            yield Operation(Route(keys[2].upper(), first, LABEL, source.path, line), tuple(others))


def _bases(values: Mapping[Keys, str], holder: Keys) -> list[str]:
    """Only the path of each server's address, since the rest may hold a password."""
    bases = []
    for server in ((*holder, "servers", str(number)) for number in range(_MOST_SERVERS)):
        if address := values.get((*server, "url")):
            for name in re.findall(r"\{(\w+)\}", address)[:_MOST_SERVERS]:
                address = address.replace(f"{{{name}}}", values.get((*server, "variables", name, "default"), "*"), 1)
            bases.append(re.sub(r"^(?:[^/]*+//)?[^/]*+|[?#].*", "", address))
    return bases


def _nodes(text: str) -> Iterator[tuple[Keys, str, int]]:
    """The keys that lead to each, its text and its key's line. The parser's events never expand an alias."""
    # For each open collection: whether it is a mapping, and the nodes seen in it.
    are_mappings: list[bool] = []
    counts: list[int] = []
    keys: list[str] = []
    line = 0
    for event in yaml.parse(text.replace("\t", " "), Loader=_LOADER):
        if isinstance(event, yaml.CollectionEndEvent):
            del are_mappings[-1], counts[-1], keys[-1]
        elif isinstance(event, yaml.NodeEvent) and counts:
            value = getattr(event, "value", "")
            if are_mappings[-1] and not counts[-1] % 2:
                keys[-1], line = value, getattr(event.start_mark, "line", 0) + 1
            else:
                keys[-1] = keys[-1] if are_mappings[-1] else str(counts[-1])
                if len(keys) <= 3 or "servers" in keys[:4]:
                    yield tuple(keys), value, line
            counts[-1] += 1
        if isinstance(event, yaml.CollectionStartEvent):
            are_mappings.append(isinstance(event, yaml.MappingStartEvent))
            counts.append(0)
            keys.append("")
            if len(keys) > _DEEPEST:
                raise yaml.YAMLError
