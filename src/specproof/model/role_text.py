"""The role file format: front matter above the prompt, or YAML that holds it."""

import difflib
import re
from collections.abc import Callable, Sequence
from typing import Any

import yaml

from specproof.model import front_matter, role_tools
from specproof.model.agent import THINKING, TIERS, TOOLS
from specproof.model.front_matter import Document, Entry, Value
from specproof.model.problems import Malformed
from specproof.model.role import Role
from specproof.model.role_tools import comparable as comparable
from specproof.model.ticket import one_line

MAX_PROMPT = 20_000
_KEYS = {
    **{key: key for key in ("description", "capabilities", "tools", "prompt", "model", "thinking", "change")},
    **dict.fromkeys(("thinkinglevel", "effort", "reasoningeffort"), "thinking"),
    "allowedtools": "tools",
    "systemprompt": "prompt",
}
_NARROWING = ("disallowedtools", "readonly", "permissionmode", "sandboxmode", "permission", "permissions")
_HOSTS_MODES = ("subagent", "primary", "all")
_LEVELS = {
    **{level: level for level in THINKING},
    **dict.fromkeys(("none", "off", "default"), ""),
    "minimal": "low",
    "max": "high",
    "xhigh": "high",
}


def parse(name: str, text: str, *, is_yaml: bool, replaces: Role | None = None) -> Role:
    """Unless it says otherwise, it has the tools of the role that it `replaces`, and as much to deliver."""
    document = _document(text.removeprefix("\ufeff"), is_yaml=is_yaml)
    values: dict[str, Any] = {"prompt": document.body.strip()} if document.body.strip() else {}
    faults, denied = [], set[str]()
    for typed, entry in document.entries.items():
        key = _KEYS.get(comparable(typed))
        if comparable(typed) in _NARROWING or (key == "tools" and _switches(entry)):
            try:
                denied |= _denied(comparable(typed), entry)
            except ValueError as error:
                faults.append(Malformed(entry.line, f"`{typed}` {error}"))
        elif not key and (meant := _slip_for(typed, entry)):
            faults.append(Malformed(entry.line, f"`{typed}` would be ignored; use `{meant}`"))
        elif key in values:
            faults.append(Malformed(entry.line, f"`{key}` is given twice; keep one"))
        elif key and entry.value != "":
            try:
                values[key] = _READERS.get(key, _text)(entry.value)
            except ValueError as error:
                faults.append(Malformed(entry.line, f"`{typed}` {error}"))
    if not (values.get("prompt") or faults):
        where = "add a `prompt` key" if is_yaml else "write it below the front matter"
        faults.append(Malformed(1, f"this role has no prompt; {where}"))
    if len(values.get("prompt", "")) > MAX_PROMPT:
        faults.append(Malformed(1, f"the prompt is longer than the limit of {MAX_PROMPT:,} characters; shorten it"))
    if faults:
        raise Malformed.together(faults)
    usual = replaces or Role(name, "")
    given = values.pop("tools", usual.tools)
    tools = tuple(tool for tool in TOOLS if tool in given and tool not in denied)
    return Role(name, tools=tools, is_change_optional=values.pop("change", usual.is_change_optional), **values)


def _slip_for(typed: str, entry: Entry) -> str:
    """Other keys are ignored, but ignoring a slip in one of ours could leave a reviewer free to edit."""
    if typed == "mode" and str(entry.value).lower() in _HOSTS_MODES:
        return ""
    close = difflib.get_close_matches(comparable(typed), [*_KEYS, *_NARROWING], 1, 0.75)
    return _KEYS.get(close[0], close[0]) if close else ""


def _denied(key: str, entry: Entry) -> set[str]:
    if entry.value == "":
        return set()
    if key == "disallowedtools":
        return role_tools.denied(_items(entry.value))
    if switches := _switches(entry):
        return role_tools.switched_off(switches)
    word = comparable(_text(entry.value))
    if key in ("permission", "permissions"):
        return role_tools.switched_off({"*": [word]})
    if key == "readonly" and word not in (*role_tools.YES, *role_tools.NO):
        raise ValueError(f"is {word[:80]!r}; use true or false")
    return set(role_tools.BEYOND_READING if word in (*role_tools.YES, "plan", "readonly") else ())


def _switches(entry: Entry) -> dict[str, list[str]]:
    """A mapping's keys, each with the words that it leads to at any depth. Empty if the value is no mapping."""
    switches: dict[str, list[str]] = {}
    if not isinstance(entry.events[1], yaml.MappingStartEvent):
        return switches
    depth, name, is_key = 0, "", True
    for event in entry.events[1:]:
        if not isinstance(event, yaml.ScalarEvent):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            is_key = isinstance(event, yaml.MappingStartEvent | yaml.CollectionEndEvent)
            continue
        if not is_key:
            switches.setdefault(name, []).append(event.value)
        elif depth == 1:
            name = event.value
        is_key = not is_key
    return switches


def _document(text: str, *, is_yaml: bool) -> Document:
    if not is_yaml:
        has_keys = re.match(r"\s*---\s*?[\r\n]", text)
        return front_matter.read(text) if has_keys else Document({}, re.sub(r"\r\n?", "\n", text), 1)
    # The line that we add above it is taken off every position again.
    unmarked = re.sub(r"\A((?:[ \t]*(?:#.*)?\r?\n)*)---[ \t]*(?=\r?\n)", r"\1", text)
    try:
        document = front_matter.read(f"---\n{unmarked}\n---\n")
    except Malformed as fault:
        raise Malformed(max(1, fault.line - 1), fault.message.replace("the front matter", "this")) from None
    entries = {key: entry._replace(line=entry.line - 1) for key, entry in document.entries.items()}
    return Document(entries, document.body.removesuffix("---\n"), document.body_line - 1)


def _text(value: Value | None) -> str:
    if not isinstance(value, str):
        raise ValueError("must be text; put it in double quotes")
    return value.strip()


def _items(value: Value | None) -> Sequence[str]:
    if value is None:
        raise ValueError("must be a list such as [a, b]")
    return list(filter(None, map(one_line, value.split(",") if isinstance(value, str) else value)))


def _model(value: Value | None) -> str:
    name = _text(value)
    if not re.fullmatch(r"(?!-)[!-~]{0,200}", name):
        raise ValueError(f"must be a model's name, with no spaces, or one of {', '.join(TIERS)}")
    return "" if name.lower() in ("inherit", "default") else name.lower() if name.lower() in TIERS else name


def _thinking(value: Value | None) -> str:
    if (level := _text(value).lower()) not in _LEVELS:
        raise ValueError(f"is {level[:80]!r}; use one of {', '.join(THINKING)}")
    return _LEVELS[level]


def _is_optional(value: Value | None) -> bool:
    if (word := _text(value).lower()) not in ("required", "optional"):
        raise ValueError(f"is {word[:80]!r}; use required or optional")
    return word == "optional"


_READERS: dict[str, Callable[[Value | None], object]] = {
    "description": lambda value: one_line(_text(value))[:500],
    "capabilities": lambda value: tuple(item[:200] for item in _items(value)[:50]),
    "tools": lambda value: role_tools.granted(_items(value)),
    "model": _model,
    "thinking": _thinking,
    "change": _is_optional,
}
