"""The ticket file format."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from specproof.model import criteria_text, front_matter
from specproof.model.card import STAGES, TYPES
from specproof.model.front_matter import Value
from specproof.model.problems import Malformed
from specproof.model.scope import Scope, clean_path
from specproof.model.ticket import Criterion, Ticket, one_line

MAX_BYTES = 1024 * 1024
LIST_KEYS = ("deps", "covers", "paths", "forbid", "require")
EDITABLE_KEYS = ("title", "type", "parent", "stage", *LIST_KEYS)

# Unknown keys are kept and ignored. Ignoring one of these would silently drop a limit or an ordering.
_NEAR_MISSES = {
    "path": "paths",
    "dep": "deps",
    "depends": "deps",
    "depends_on": "deps",
    "depends-on": "deps",
    "dependencies": "deps",
    "cover": "covers",
    "forbids": "forbid",
    "requires": "require",
    "criteria": "a `## Criteria` section below the front matter",
}


def parse(text: str) -> Ticket:
    document = front_matter.read(text)
    values: dict[str, Value] = {}
    for key, entry in document.entries.items():
        if key in _NEAR_MISSES:
            raise Malformed(entry.line, f"`{key}` would be ignored; use {_NEAR_MISSES[key]}")
        if key in _CLEANERS:
            try:
                values[key] = clean(key, entry.value)
            except ValueError as error:
                raise Malformed(entry.line, str(error)) from None
    for key in ("id", "title", "type"):
        if not values.get(key):
            raise Malformed(1, f"the front matter has no `{key}`; add one")
    one = {key: value for key, value in values.items() if isinstance(value, str)}
    many = {key: tuple(values.get(key, ())) for key in LIST_KEYS}
    body = criteria_text.read(one["id"], document.body, document.body_line, covers=many["covers"])
    return Ticket(
        **one,
        deps=many["deps"],
        covers=many["covers"],
        scope=Scope(many["paths"], many["forbid"], many["require"]),
        criteria=body.criteria,
        notes=body.notes,
        prose=body.prose,
    )


def render(values: dict[str, Value], body: str, criteria: Sequence[Criterion]) -> str:
    sections = [f"{body.strip()}\n"] if body.strip() else []
    if criteria:
        sections.append("## Criteria\n" + "".join(map(criteria_text.write_one, criteria)))
    return front_matter.write(values, "\n".join(sections))


def clean(key: str, value: Value | None) -> Value:
    """The standard form of a key's value. Raises ValueError with the mend."""
    cleaner = _CLEANERS[key]
    if value is None or not (isinstance(value, str) or key in LIST_KEYS):
        shape = "a list such as [a, b]" if key in LIST_KEYS else "text; put it in double quotes"
        raise ValueError(f"`{key}` must be {shape}")
    if isinstance(value, str):
        if key not in LIST_KEYS:
            return cleaner(value.strip()) if value.strip() else ""
        value = value.split(",")
    return list(dict.fromkeys(cleaner(item.strip()) for item in value if item.strip()))


def file_name(id: str, title: str) -> str:
    # ASCII only: the same name must come out of every locale and file system.
    words = re.findall(r"[a-z0-9]+", unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower())
    return f"{id}-{'-'.join(words)[:48].strip('-') or 'ticket'}.md"


def _ticket_id(text: str) -> str:
    if not re.fullmatch(r"t-[0-9a-z]{6}", text.lower()):
        raise ValueError(f"{text!r} is not a ticket id; ids are `t-` and six letters or digits")
    return text.lower()


def _criterion_id(text: str) -> str:
    if not (number := re.fullmatch(r"AC[- ]?(\d{1,6})", text, re.I)):
        raise ValueError(f"{text!r} is not a criterion id such as AC1")
    return f"AC{int(number[1])}"


def _path(text: str) -> str:
    if re.search(r"^[\u2018\u201c].*[\u2019\u201d]$", text):
        raise ValueError(f"{text} is in curly quotes; use straight ones or none")
    return clean_path(text)


def _one_of(key: str, choices: Sequence[str]) -> Callable[[str], str]:
    def choose(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(f"`{key}` is {text!r}; use one of {', '.join(choices)}")
        return text.lower()

    return choose


_CLEANERS: dict[str, Callable[[str], str]] = {
    "id": _ticket_id,
    "title": one_line,
    "type": _one_of("type", TYPES),
    "created": str,
    "parent": _ticket_id,
    "stage": _one_of("stage", STAGES),
    "deps": _ticket_id,
    "covers": _criterion_id,
    "paths": _path,
    "forbid": _path,
    "require": _path,
}
