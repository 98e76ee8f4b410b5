"""What workers tell their siblings, and how they departed from their tickets, in whatever shape a model chose."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Literal

from msgspec import Struct

from specproof.model.ticket import one_line

_MOST, _LONGEST = 200, 1000
_LEVEL = re.compile(r"(?i)\W*(hard|soft|scope)(?: deviation)?(?:[\]*)]*\s*[:\u2013\u2014]|\s-\s|[\]*)]+|$)[\s*]*")
_KINDS = ("hard", "soft", "scope")
_LEVEL_KEYS = ("kind", "type", "level", "severity", "class", "category")


class Shared(Struct, frozen=True, omit_defaults=True):
    kind: Literal["contract", "decision", "progress"]
    text: str
    """For a contract, its signature."""
    name: str = ""

    def differs_from(self, other: "Shared") -> bool:
        return "".join(self.text.split()).rstrip(":;") != "".join(other.text.split()).rstrip(":;")

    def line(self, ticket: str) -> str:
        said = {"contract": self.name, "signature": self.text} if self.name else {self.kind: self.text}
        return json.dumps({"ticket": ticket, **said}, ensure_ascii=False)


class Deviation(Struct, frozen=True, omit_defaults=True):
    """`hard` was forced and is resolved, `soft` is a note, and `scope` asks a person first."""

    kind: str
    text: str
    files: tuple[str, ...] = ()


def in_lines(text: str) -> Iterator[Shared]:
    """A line that is half written, or no JSON, is passed over."""
    for line in text.removeprefix("\ufeff").split("\n"):
        with suppress(ValueError, RecursionError):
            if isinstance(said := json.loads(line), dict):
                yield from _shared(said)


def in_answer(contracts: Any, decisions: Any) -> Iterator[Shared]:
    if isinstance(contracts, dict) and "signature" not in contracts:
        contracts = [{"name": name, "signature": signature} for name, signature in contracts.items()]
    for contract in _several(contracts):
        yield from _shared(contract if isinstance(contract, dict) else {"decision": contract})
    yield from (Shared("decision", _text(decision)) for decision in _several(decisions))


def latest(entries: Iterable[Shared]) -> tuple[Shared, ...]:
    """Each contract's last signature, each decision once, and the last word on progress."""
    kept: dict[tuple[str, str], Shared] = {}
    for entry in entries:
        kept[entry.kind, entry.text if entry.kind == "decision" else entry.name] = entry
    # Contracts are checked, so chatter must not push them out.
    return tuple(sorted(kept.values(), key=lambda entry: entry.kind != "contract")[:_MOST])


def deviations(given: Any) -> tuple[Deviation, ...]:
    found = (deviation for each in _several(given) for deviation in _ungrouped(each))
    return tuple(sorted(found, key=lambda deviation: deviation.kind != "scope")[:50])


def _ungrouped(given: Any) -> Iterator[Deviation]:
    """They may also come sorted under their kinds."""
    kinds = {key: str(key).lower() for key in given if str(key).lower() in _KINDS} if isinstance(given, dict) else {}
    if not kinds or kinds.keys() | {"files"} < given.keys() | {"files"}:
        yield _deviation(given)
        return
    for key, kind in kinds.items():
        files = tuple(map(_text, _several(given.get("files"))[:50]))
        for deviation in map(_deviation, _several(given[key])):
            yield Deviation(kind, deviation.text, deviation.files or files)


def _deviation(given: Any) -> Deviation:
    if not isinstance(given, dict):
        found = _LEVEL.match(text := _text(given))
        return Deviation(found[1].lower(), text[found.end() :]) if found else Deviation("soft", text)
    rest = {str(key).lower(): value for key, value in given.items() if value}
    files = tuple(map(_text, _several(rest.pop("files", None))[:50]))
    levels = {key: found[1].lower() for key in _LEVEL_KEYS if (found := _LEVEL.fullmatch(_text(rest.get(key, ""))))}
    text = "; ".join(_text(value) for key, value in rest.items() if key not in levels)[:_LONGEST]
    return Deviation([*levels.values(), *(kind for kind in reversed(_KINDS) if kind in rest), "soft"][0], text, files)


def _shared(said: Mapping[str, Any]) -> Iterator[Shared]:
    name = said.get("name") or said.get("contract")
    if isinstance(name, str) and name.strip() and said.get("signature"):
        yield Shared("contract", _text(said["signature"]), _text(name).strip("`").removesuffix("()"))
    for kind in ("decision", "progress"):
        if text := said.get(kind) or (kind in (said.get("kind"), said.get("type")) and said.get("text")):
            yield Shared(kind, _text(text))


def _several(given: Any) -> list[Any]:
    return [item for item in (given if isinstance(given, list) else [given]) if item]


def _text(value: Any) -> str:
    return one_line((value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))[:_LONGEST])
