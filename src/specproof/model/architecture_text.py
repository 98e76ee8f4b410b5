"""The architecture's files: reading them with every fault at once, and changing one value in place."""

import difflib
import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, NamedTuple

import yaml

from specproof.model import front_matter, graph, ticket_text
from specproof.model.architecture import CONTRACTS, Entry
from specproof.model.problems import Malformed, Problem, listing
from specproof.model.scope import matches_any, portable_path


class _Registry(NamedTuple):
    prefix: str
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()


_CONTRACT, _DETAIL = ("module", "name", "file"), ("text", "signature", "status")
_REGISTRIES = {
    "requirements": _Registry("REQ-", ("text",), ("criteria",)),
    "modules": _Registry("MOD-", ("paths",), ("text", "uses")),
    "interfaces": _Registry("INT-", (*_CONTRACT, "kind"), _DETAIL),
    "data": _Registry("DATA-", _CONTRACT, ("kind", *_DETAIL)),
    "http": _Registry("HTTP-", _CONTRACT, _DETAIL),
    "sockets": _Registry("SOCK-", _CONTRACT, _DETAIL),
    "naming": _Registry("", ("text",)),
    "decisions": _Registry("DEC-", ("text",), ("why", "confidence")),
}
_SINGLES = {"summary": "text", "out_of_scope": "paths"}
_LISTS = ("criteria", "paths", "uses")
_CHOICES = {"status": ("locked", "proposed"), "confidence": ("low", "medium", "high")}
_CLEANERS: dict[str, Callable[[str], str]] = {
    "criteria": ticket_text.criterion_reference,
    "paths": portable_path,
    "file": lambda typed: _one_file(portable_path(typed)),
}


class Placed(NamedTuple):
    entry: Entry
    file: str
    line: int
    nodes: Mapping[str, Any]
    """The YAML node of each key's value."""

    def fault(self, message: str, key: str = "") -> Problem:
        line = _line(self.nodes[key]) if key in self.nodes else self.line
        return Malformed(line, message).in_file("architecture", self.file)


class Reading(NamedTuple):
    placed: list[Placed]
    problems: list[Problem]

    @property
    def entries(self) -> list[Entry]:
        return [placed.entry for placed in self.placed]

    @property
    def locked(self) -> tuple[Entry, ...]:
        return tuple(entry for entry in self.entries if entry.is_locked)


def read(files: Mapping[str, str], criteria: Callable[[], Collection[str]]) -> Reading:
    """`criteria` gives the names of all criteria that exist."""
    reading = Reading([], [])
    is_whole = True
    for file, text in files.items():
        try:
            for document in _documents(text):
                _read_document(document, file, reading)
        except Malformed as fault:
            is_whole = False
            reading.problems.append(fault.in_file("architecture", file))
    reading.problems.extend(_duplicates(reading.placed))
    # A file that cannot be read may hold whatever seems to be missing.
    if is_whole:
        reading.problems.extend([*_module_faults(reading.placed), *_uncovered(reading.placed, criteria)])
    return reading


def edit(text: str, placed: Placed, values: Mapping[str, str]) -> str:
    """Sets keys of one contract, and leaves every other character alone."""
    bom = "\ufeff" * text.startswith("\ufeff")
    text, name = text.removeprefix(bom), placed.nodes["name"]
    splices = []
    for key, value in values.items():
        quoted = json.dumps(value, ensure_ascii=False)
        if node := placed.nodes.get(key):
            start = node.start_mark.index
            splices.append((start, start + len(text[start : node.end_mark.index].rstrip()), quoted))
        else:
            start = text.lower().rindex("name", 0, name.start_mark.index)
            start -= text[start - 1] in "'\""
            newline = "\r\n" if "\r\n" in text else "\n"
            indent = " " * (start - text.rfind("\n", 0, start) - 1)
            splices.append(
                (start, start, f"{key}: {quoted}" + (", " if placed.nodes[""].flow_style else newline + indent))
            )
    for start, end, new in sorted(splices, reverse=True):
        text = text[:start] + " " * (text[start - 1] == ":") + new + text[end:]
    return bom + text


def _documents(text: str) -> list[Any]:
    # Of one length, so that positions still hold in the file.
    text = text.removeprefix("\ufeff").replace("\xa0", " ")
    try:
        # Only the pure-Python parser reports positions in characters.
        return list(yaml.compose_all(text, Loader=yaml.BaseLoader))
    except yaml.YAMLError as error:
        raise front_matter.explain(error, text, 1, "this") from None
    except RecursionError:
        raise Malformed(1, "this is nested too deeply") from None


def _read_document(document: Any, file: str, reading: Reading) -> None:
    def fault(node: Any, message: str) -> None:
        reading.problems.append(Malformed(_line(node), message).in_file("architecture", file))

    def pairs(node: Any, form: str) -> Iterator[tuple[Any, str, Any]]:
        if isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if isinstance(key, yaml.ScalarNode):
                    yield key, key.value.strip(), value
                else:
                    fault(key, f"expected {form}")
        elif node.value:
            fault(node, f"expected {form}")

    def add(registry: str, id: str, key: Any, nodes: dict[str, Any]) -> None:
        faults_before = len(reading.problems)
        fields = {name: _value(name, node, fault) for name, node in nodes.items() if name}
        is_explained = len(reading.problems) > faults_before
        for name in _REGISTRIES[registry].required if registry in _REGISTRIES else ():
            if name not in nodes or not (fields[name] or is_explained):
                fault(key, f"{id} has no `{name}`")
        entry = Entry(registry, id, **{name: value for name, value in fields.items() if value})
        reading.placed.append(Placed(entry, file, _line(key), nodes))

    for key, typed, section in pairs(document, "sections such as `modules:`"):
        name = re.sub(r"[- ]", "_", typed.lower())
        if name in _SINGLES:
            add(name, name, key, {_SINGLES[name]: section})
        elif name in _REGISTRIES:
            prefix, required, optional = _REGISTRIES[name]
            for id_node, id, body in pairs(
                section, f"entries such as `{prefix or 'term'}{'1' * bool(prefix)}:`, with no `-` before them"
            ):
                if prefix and not re.fullmatch(rf"{prefix}\w[\w.-]*", id):
                    fault(id_node, f"the id {id!r} must be `{prefix}` and then letters, digits or dashes")
                is_short = isinstance(body, yaml.ScalarNode) and "text" in required
                nodes = {"text": body} if is_short else {"": body}
                for field_node, field, value in () if is_short else pairs(body, f"keys such as `{required[0]}:`"):
                    if field.lower() not in (*required, *optional):
                        comma = "; if it is part of a value with a comma, put that in double quotes" * (not value.value)
                        fault(field_node, _unknown(field, (*required, *optional)) + comma)
                    elif nodes.setdefault(field.lower(), value) is not value:
                        fault(field_node, f"`{field}` is given twice; keep one")
                add(name, id, id_node, nodes)
        else:
            is_slices = name == "slices"
            fault(
                key,
                "the slices are the tickets; take this out"
                if is_slices
                else _unknown(typed, (*_SINGLES, *_REGISTRIES)),
            )


def _line(node: Any) -> int:
    return int(node.start_mark.line) + 1


def _value(key: str, node: Any, fault: Callable[[Any, str], None]) -> Any:
    is_list = key in _LISTS
    cleaned = []
    for item in node.value if is_list and isinstance(node, yaml.SequenceNode) else [node]:
        if not isinstance(item, yaml.ScalarNode):
            fault(item, f"`{key}` must be {'a list such as [a, b]' if is_list else 'text; put it in double quotes'}")
            continue
        mark: Any = item.end_mark
        if not item.style and item.value and re.match(r" #[^\s#]", mark.buffer[mark.pointer : mark.pointer + 3]):
            fault(item, "` #` starts a comment, which cuts this short; put the value in double quotes")
        if not item.style and item.value.lower() in ("~", "null", "none"):
            continue
        for text in filter(None, map(str.strip, item.value.split(",") if is_list and item is node else [item.value])):
            if key in _CHOICES and (text := text.lower()) not in _CHOICES[key]:
                fault(item, f"`{key}` is {text!r}; use one of {listing(_CHOICES[key])}")
                continue
            if key == "paths" and " " in text and not item.style:
                fault(item, f"{text!r} does not read as a path; write one such as web/, in quotes if it has a space")
                continue
            try:
                cleaned.append(_CLEANERS[key](text) if key in _CLEANERS else " ".join(text.split()))
            except ValueError as error:
                fault(item, str(error))
    return tuple(dict.fromkeys(cleaned)) if is_list else "".join(cleaned)


def _one_file(path: str) -> str:
    if path.endswith("/") or path == "." or "*" in path:
        raise ValueError(f"`file` must be the one file that holds the name, and {path} is not")
    return path


def _unknown(key: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(key.lower(), known, 1)
    return f"`{key}` means nothing here; " + (f"did you mean `{close[0]}`?" if close else f"use {listing(known)}")


def _duplicates(everything: list[Placed]) -> Iterator[Problem]:
    first: dict[object, Placed] = {}
    for placed in everything:
        entry = placed.entry
        claims: list[tuple[object, str, str]] = [((entry.registry, entry.id.lower()), f"the id {entry.id}", "")]
        if entry.registry == "modules":
            claims += [(path.rstrip("/").lower(), f"the path {path}", "paths") for path in entry.paths]
        if entry.name:
            home = entry.file if entry.registry in ("interfaces", "data") else ""
            claims.append(((entry.registry, home, entry.name), f"the name `{entry.name}`", "name"))
        for claim, what, key in claims:
            if (other := first.setdefault(claim, placed)) is not placed:
                yield placed.fault(f"{what} is already used at {other.file}:{other.line}", key)


def _module_faults(everything: list[Placed]) -> Iterator[Problem]:
    modules = {placed.entry.id: placed for placed in everything if placed.entry.registry == "modules"}
    barred = [path for placed in everything if placed.entry.registry == "out_of_scope" for path in placed.entry.paths]
    for placed in everything:
        entry = placed.entry
        for key, id in (*(("uses", id) for id in entry.uses), ("module", entry.module)):
            if id and id not in modules:
                yield placed.fault(f"{entry.id} names {id}, which is no module", key)
        owned = modules[entry.module].entry.paths if entry.module in modules else ()
        if entry.registry in CONTRACTS and entry.file and owned and not matches_any(entry.file, owned):
            yield placed.fault(f"{entry.file} is outside {entry.module}, which owns {listing(owned)}", "file")
        if entry.registry == "modules" and (clash := [p for p in entry.paths if matches_any(p.rstrip("/"), barred)]):
            yield placed.fault(f"{listing(clash)} is also listed as out of scope", "paths")
    for ring in graph.rings({id: placed.entry.uses for id, placed in modules.items()}):
        yield modules[ring[0]].fault(f"these modules use each other in a cycle: {listing(ring)}", "uses")


def _uncovered(everything: list[Placed], criteria: Callable[[], Collection[str]]) -> Iterator[Problem]:
    requirements = [placed for placed in everything if placed.entry.registry == "requirements"]
    known = criteria() if requirements else ()
    for placed in requirements:
        id = placed.entry.id
        if "criteria" not in placed.nodes or not placed.nodes["criteria"].value:
            yield placed.fault(f"no criterion covers {id}; add `criteria: [t-k3f9qa.AC1]`")
        if unknown := [name for name in placed.entry.criteria if name not in known]:
            yield placed.fault(f"{id} names {listing(unknown)}, which does not exist", "criteria")
