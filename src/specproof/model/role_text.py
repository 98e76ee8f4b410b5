"""The role file format: front matter above the prompt, or YAML that holds it."""

import difflib
import re
from collections.abc import Callable, Sequence
from typing import Any

from specproof.model import front_matter
from specproof.model.agent import THINKING, TIERS, TOOLS
from specproof.model.front_matter import Document, Value
from specproof.model.problems import Malformed
from specproof.model.role import Role
from specproof.model.ticket import one_line

MAX_PROMPT = 20_000
_KEYS = {
    **{key: key for key in ("description", "capabilities", "tools", "prompt", "model", "thinking", "change")},
    **dict.fromkeys(("thinkinglevel", "effort", "reasoningeffort"), "thinking"),
    "allowedtools": "tools",
    "systemprompt": "prompt",
}
_TOOL_SPELLINGS = {
    "read": "read readfile readonly grep glob ls list search view notebookread",
    "edit": "edit write writefile editfile multiedit notebookedit patch applypatch replace",
    "shell": "shell bash sh powershell terminal exec execute runshellcommand",
    "network": "network web webfetch websearch fetch internet",
}
_TOOLS = {spelling: tool for tool, spellings in _TOOL_SPELLINGS.items() for spelling in spellings.split()}
_LEVELS = {
    **{level: level for level in THINKING},
    **dict.fromkeys(("none", "off", "default"), ""),
    "minimal": "low",
    "max": "high",
    "xhigh": "high",
}


def comparable(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()


def parse(name: str, text: str, *, is_yaml: bool) -> Role:
    document = _document(text.removeprefix("\ufeff"), is_yaml=is_yaml)
    values: dict[str, Any] = {"prompt": document.body.strip()} if document.body.strip() else {}
    faults = []
    for typed, entry in document.entries.items():
        key = _KEYS.get(comparable(typed))
        # Other keys are ignored, but ignoring a slip in one of ours could leave a reviewer free to edit.
        if not key and (close := difflib.get_close_matches(comparable(typed), _KEYS, 1, 0.75)):
            faults.append(Malformed(entry.line, f"`{typed}` would be ignored; use `{_KEYS[close[0]]}`"))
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
    return Role(name, is_change_optional=values.pop("change", False), **values)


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


def _tools(value: Value | None) -> tuple[str, ...]:
    names = [name for item in _items(value) for name in ([item] if comparable(item) in _TOOLS else item.split())]
    if names in (["*"], ["all"]):
        return TOOLS
    if unknown := next((name for name in names if comparable(name) not in _TOOLS), ""):
        raise ValueError(f"has {unknown[:80]!r}, which is no tool; use {', '.join(TOOLS)}")
    given = {_TOOLS[comparable(name)] for name in names}
    return tuple(tool for tool in TOOLS if tool in given)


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
    "tools": _tools,
    "model": _model,
    "thinking": _thinking,
    "change": _is_optional,
}
