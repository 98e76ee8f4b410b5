"""What the task trackers have in common: records with fields, statuses, and links by id."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from specproof.importers import vocabulary
from specproof.model.imported import Entry, Source, Unplaced
from specproof.model.problems import Malformed
from specproof.store import text as stored

State = Literal["open", "ticked", "dropped"]

_LIMIT = 256 * 2**20
_DEEPEST = 6
_HALF_PAIR = re.compile("[\ud800-\udfff]")


def opening(path: Path) -> str:
    """Enough to tell a file's format by, whatever its size. UTF-16 shows too, so that `load` can name that fault."""
    try:
        if not path.is_file():
            return ""
        with open(path, "rb") as file:
            return file.read(2**18).replace(b"\0", b"").decode(errors="ignore").lstrip("\ufeff \t\r\n")
    except OSError:
        return ""


def load(path: Path) -> str:
    try:
        return _unix(stored.read(path, _LIMIT).removeprefix("\ufeff"))
    except Malformed as fault:
        raise fault.refusal("import", str(path)) from None


@lru_cache(maxsize=256)
def state(status: str) -> State:
    return (
        "dropped" if vocabulary.means("dropped", status) else "ticked" if vocabulary.means("done", status) else "open"
    )


def fingerprint(text: str) -> str:
    """A key for what has no id. Case, spacing and punctuation do not change it."""
    return hashlib.sha256(re.sub(r"\W+", "", text.casefold()).encode()).hexdigest()[:8]


def scalar(value: Any) -> str:
    """A JSON value as text that can be saved. Tools that cut a string short leave half an emoji."""
    if not isinstance(value, str):
        value = "" if value is None else json.dumps(value, ensure_ascii=False)
    text: str = _unix(value).strip()
    return text if text.isascii() else _HALF_PAIR.sub("\ufffd", text)


def several(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value in (None, "") else [value]


def title(record: Mapping[str, Any], otherwise: str) -> str:
    return " ".join(scalar(record.get("title")).split()) or otherwise


def body(record: Mapping[str, Any], prose: Sequence[str], without: Sequence[str]) -> str:
    """The description, a section for each long text, and a list of the other fields."""
    sections, facts = [scalar(record.get("description"))], []
    for name, value in record.items():
        if name == "description" or name in without or value in (None, "", [], {}):
            continue
        if isinstance(value, str) and (name in prose or "\n" in value):
            heading = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", scalar(name)).capitalize()
            sections.append(f"### {heading}\n\n{scalar(value)}")
        else:
            facts.append(_bullet(f"{scalar(name)}:", value, 0))
    return "\n\n".join(filter(None, [*sections, "\n".join(facts)]))


def unique(key: str, seen: Counter[str]) -> str:
    seen[key] += 1
    return key if seen[key] == 1 else f"{key}~{seen[key]}"


class Tasks:
    """Gathers entries in any order, with links that may lead nowhere, and makes a sound source of them."""

    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self.unplaced: list[Unplaced] = []
        self.is_whole = True
        self._repeated: Counter[str] = Counter()

    def add(self, entry: Entry) -> Entry:
        """Returns it with the key that it got."""
        if first := self.entries.get(entry.key):
            if entry.id:
                why = f"{entry.id} is also the id at {first.place}; both are imported, so check their links"
                self.report(entry.place, why, entry.title)
            entry = entry._replace(key=unique(f"{entry.key}~{fingerprint(entry.title)}", self._repeated))
        self.entries[entry.key] = entry
        return entry

    def report(self, place: str, why: str, text: str = "") -> None:
        self.unplaced.append(Unplaced(place, why, text))

    def skip(self, place: str, why: str, text: str = "") -> None:
        """What cannot be read may be a task that was imported before, and it has not been removed."""
        self.report(place, why, text)
        self.is_whole = False

    def source(self, format: str, key: str) -> Source:
        return Source(format, key, list(self._parents_first()), self.unplaced, self.is_whole)

    def _parents_first(self) -> Iterator[Entry]:
        waiting = dict(self.entries)
        for key in self.entries:
            chain: dict[str, Entry] = {}
            while key in waiting:
                entry = chain[key] = self._checked(waiting.pop(key))
                key = entry.parent
                if key in chain:
                    self.report(entry.place, f"{entry.id} is a part of its own part; the link is left out")
                    chain[entry.key] = entry._replace(parent="")
            yield from reversed(chain.values())

    def _checked(self, entry: Entry) -> Entry:
        deps = [dep for dep in dict.fromkeys(entry.deps) if self._leads_on(entry, "depends on", dep)]
        parent = entry.parent if entry.parent and self._leads_on(entry, "is a part of", entry.parent) else ""
        return entry if deps == entry.deps and parent == entry.parent else entry._replace(deps=deps, parent=parent)

    def _leads_on(self, entry: Entry, relation: str, target: str) -> bool:
        if target in self.entries and target != entry.key:
            return True
        whom = "itself" if target == entry.key else f"{target}, which is not among the tasks read"
        self.report(entry.place, f"{entry.id} {relation} {whom}; the link is left out")
        return False


def _bullet(label: str, value: Any, depth: int) -> str:
    indent = "  " * depth
    if isinstance(value, list) and all(isinstance(item, str) and len(item) < 30 and "," not in item for item in value):
        value = ", ".join(value)
    if isinstance(value, dict | list) and depth < _DEEPEST:
        is_list = isinstance(value, list)
        parts = [
            _bullet(f"({name})" if is_list else f"{scalar(name)}:", part, depth + 1)
            for name, part in (enumerate(value, 1) if isinstance(value, list) else value.items())
            if part not in (None, "", [], {})
        ]
        return "\n".join([f"{indent}- {label}", *parts])
    return f"{indent}- {label} " + scalar(value).replace("\n", f"\n{indent}  ")


def _unix(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
