"""Reading what the planning agents return. Any shape whose meaning is plain is taken; the rest is Malformed."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field
from msgspec.structs import asdict, replace

from specproof.model import replies
from specproof.model.auto import KINDS, TICKET_TYPES, Query, Slice, Spec, Triage
from specproof.model.problems import Malformed
from specproof.model.role_tools import comparable
from specproof.model.ticket import one_line

_OTHER_NAMES = {"feat": "feature", "bugfix": "bug", "fix": "bug", "issue": "bug", "refactoring": "refactor"}
_OTHER_NAMES |= dict.fromkeys(("docs", "documentation", "task"), "chore")
_AFTER = ("after", "deps", "dependson", "depends", "dependencies", "blockedby", "requires")
_MOST_QUESTIONS, _MOST_ITEMS = 10, 50
_LONGEST_TITLE, _LONGEST_LINE, _LONGEST_ANSWER = 200, 4000, 50_000


class _Triage(Struct):
    kind: str
    complexity: Any = None
    findings: Any = None
    questions: Any = None
    answer: Any = None
    ticket: Any = None


class _Spec(Struct):
    criteria: Any
    title: Any = None
    requirements: Any = None
    design: Any = None
    out_of_scope: Any = None
    in_camel_case: Any = field(default=None, name="outOfScope")
    supersedes: Any = None
    slices: Any = None


def triage(text: str) -> Triage:
    said = asdict(replies.document(text, _Triage))
    kind = re.sub(r"[\s_-]", "", said["kind"]).lower()
    if (kind := _OTHER_NAMES.get(kind, kind)) not in KINDS:
        raise Malformed(1, f"`kind` must be one of {', '.join(KINDS)}")
    if kind not in TICKET_TYPES:
        answer = "\n".join(part for part in _items(said.get("answer")) if isinstance(part, str)).strip()
        if not answer or len(answer) > _LONGEST_ANSWER:
            raise Malformed(1, f"a {kind} needs an `answer`, as text of at most {_LONGEST_ANSWER:,} characters")
        return Triage(kind, answer=answer.encode("utf-8", "replace").decode())
    score = re.fullmatch(r"\s*(\d{1,2}(?:\.\d+)?)\s*(?:/\s*10\s*)?", str(said.get("complexity")))
    if not score or float(score[1]) > 10:
        raise Malformed(1, "`complexity` must be a number from 0 to 10")
    queries = tuple(_queries(said.get("questions")))
    found = Triage(kind, int(float(score[1]) + 0.5), _lines(said.get("findings")), queries)
    ticket = _keys(said.get("ticket"))
    if found.lane == "ticket" and "criteria" in ticket:
        return replace(found, spec=_spec(ticket, with_slices=False))
    return found


def spec(text: str, *, with_slices: bool) -> Spec:
    said = replies.document(text, _Spec)
    return _spec(
        _keys(asdict(said) | {"out_of_scope": said.out_of_scope or said.in_camel_case}), with_slices=with_slices
    )


def _spec(said: dict[str, Any], *, with_slices: bool) -> Spec:
    title = _line(said.get("title"))
    if not 0 < len(title) <= _LONGEST_TITLE:
        raise Malformed(1, f"`title` must be a few words, of at most {_LONGEST_TITLE} characters")
    slices = tuple(map(_slice, _items(said.get("slices")))) if with_slices else ()
    if with_slices and not slices:
        raise Malformed(1, "`slices` needs at least one slice")
    criteria = tuple(_criterion(number, each) for number, each in enumerate(_items(said.get("criteria")), 1))
    lists = {key: _lines(said.get(comparable(key))) for key in ("requirements", "design", "out_of_scope", "supersedes")}
    return Spec(title, criteria, slices=slices, **lists)


def _queries(value: Any) -> Iterator[Query]:
    if len(items := _items(value)) > _MOST_QUESTIONS:
        raise Malformed(1, "there are too many `questions`; ask only those that change the result")
    for number, item in enumerate(map(_keys, items), 1):
        query = Query(str(number), _line(item.get("question") or item.get("text")), _line(item.get("default")))
        if not (query.question and query.default):
            raise Malformed(1, 'each of `questions` must be {"question": TEXT, "default": TEXT}')
        yield query


def _criterion(number: int, value: Any) -> str:
    """In the form that `new --ac` takes."""
    said = _keys(value) if isinstance(value, dict) else {"text": value}
    text, kind, command = (_line(said.get(key)) for key in ("text", "kind", "command"))
    label = re.match(r"(?i)\W*AC[- ]?(\d{1,6})\b", _line(said.get("id")) or text)
    if not text or (label and int(label[1]) != number):
        raise Malformed(1, f"criterion {number} must be text; criteria are numbered AC1, AC2 and so on by their order")
    if command:
        return f"(command: `{command}`) {text}"
    return f"({kind}) {text}" if kind.lower() in ("keep", "manual") else text


def _slice(value: Any) -> Slice:
    said = _keys(value)
    if not 0 < len(title := _line(said.get("title"))) <= _LONGEST_TITLE:
        raise Malformed(1, 'each of `slices` must be {"title": TEXT, "covers": [...], "after": [...]}')
    covers = (f"AC{name}" if name.isdecimal() else name for name in _lines(said.get("covers")))
    after = _lines(next(filter(None, map(said.get, _AFTER)), None))
    return Slice(title, ", ".join(covers), ", ".join(after), " ".join(_lines(said.get("notes"))))


def _keys(value: Any) -> dict[str, Any]:
    return {comparable(key): item for key, item in value.items()} if isinstance(value, dict) else {}


def _items(value: Any) -> list[Any]:
    items = value if isinstance(value, list) else [value] if value else []
    if len(items) > _MOST_ITEMS:
        raise Malformed(1, f"a list may have at most {_MOST_ITEMS} items")
    return items


def _lines(value: Any) -> tuple[str, ...]:
    items = _items(value.splitlines() if isinstance(value, str) else value)
    return tuple(line for item in items if (line := re.sub(r"^[-*\u2022] ", "", _line(item))))


def _line(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
    if len(line := one_line(": ".join(str(part) for part in parts if part is not None))) > _LONGEST_LINE:
        raise Malformed(1, f"a text is longer than {_LONGEST_LINE:,} characters; shorten it")
    return line
