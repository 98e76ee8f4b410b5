"""Reading and editing the YAML block at the top of a Markdown file.

Values are taken as text, so `title: 1.10` and `title: no` mean what they say. An edit replaces the characters
of one value and leaves every other character alone.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import yaml

from specproof.model.problems import Malformed

Value = str | Sequence[str]

MAX_NESTING = 20
_NEWLINE = re.compile(r"\r\n|\r|\n")
_OPENING = re.compile(r"\ufeff?\s*---[^\S\r\n]*(\r\n|\r|\n)")
_CLOSING = re.compile(r"(?<=[\r\n])(?:---|\.\.\.)[^\S\r\n]*(?:\r\n|\r|\n|\Z)")
_FAST_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Entry(NamedTuple):
    line: int
    value: Value | None
    """None if it is neither text nor a flat list."""
    events: list[Any]
    """The parser's events, from the key to the end of the value."""


class Document(NamedTuple):
    entries: dict[str, Entry]
    body: str
    body_line: int


def read(text: str) -> Document:
    opening, closing = _fences(text)
    entries = _entries(text[opening.end() : closing.start()], _line_at(text, opening.end()), _FAST_LOADER)
    return Document(entries, _NEWLINE.sub("\n", text[closing.end() :]), _line_at(text, closing.end()))


def write(values: Mapping[str, Value], body: str) -> str:
    lines = "".join(f"{key}: {_render(value)}\n" for key, value in values.items() if value)
    return f"---\n{lines}---\n{body}"


def edit(text: str, key: str, value: Value) -> str:
    """Sets one key. An empty value removes it."""
    opening, closing = _fences(text)
    block, newline = text[opening.end() : closing.start()], opening[1]
    # Only the pure-Python parser reports positions in characters.
    entry = _entries(block, 1, yaml.BaseLoader).get(key)
    if entry:
        block = _replace(block, entry, _render(value) if value else "", newline)
    elif value:
        indent = re.search(r"(?m)^( *)[^\s#]", block)
        block += f"{indent[1] if indent else ''}{key}: {_render(value)}{newline}"
    return text[: opening.end()] + block + text[closing.start() :]


def _replace(block: str, entry: Entry, rendered: str, newline: str) -> str:
    spans = [(event.start_mark.index, event.end_mark.index) for event in entry.events]
    # The end of a block list is reported at the next key; it has no characters of its own.
    spans = [(start, start + len(block[start:end].rstrip())) for start, end in spans if end > start]
    (key_start, key_end), end = spans[0], spans[-1][1]
    colon = block.index(":", key_end) + 1
    gaps = (block[before[1] : after[0]] for before, after in pairwise(spans))
    comments = "".join(f"{comment}{newline}" for gap in gaps for comment in re.findall(r"#[^\r\n]*", gap))
    line_start = len(block[:key_start].rstrip(" "))
    before, rest = block[:line_start] + comments, block[max(end, colon) :]
    if rendered:
        return f"{before}{block[line_start:colon]} {rendered}{rest}"
    return before + re.sub(r"\A[ \t]*(\r\n|\r|\n)?", "", rest)


def _render(value: Value, *, in_list: bool = False) -> str:
    if not isinstance(value, str):
        return f"[{', '.join(_render(item, in_list=True) for item in value)}]"
    plain = r"[^\W\d][\w./-]*" if in_list else r"[^\W\d][\w./,'() -]*(?<! )"
    if re.fullmatch(plain, value) and value.lower() not in ("null", "true", "false", "yes", "no", "on", "off"):
        return value
    return json.dumps(value, ensure_ascii=False)


def _fences(text: str) -> tuple[re.Match[str], re.Match[str]]:
    opening = _OPENING.match(text)
    if not opening:
        raise Malformed(1, "a ticket starts with a line of `---`, then its id, title and type")
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        raise Malformed(1, "the front matter is never closed; add a line of `---` after its last key")
    return opening, closing


def _line_at(text: str, offset: int) -> int:
    return len(_NEWLINE.findall(text, 0, offset)) + 1


def _entries(block: str, first_line: int, loader: Any) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    try:
        nodes = _top_level_nodes(yaml.parse(block, Loader=loader), first_line)
        for key, value in zip(nodes, nodes, strict=False):
            name, line = getattr(key[0], "value", "").strip().lower(), first_line + key[0].start_mark.line
            if name in entries:
                raise Malformed(line, f"`{name}` is given twice; keep one")
            entries[name] = Entry(line, _value(value), key + value)
    except yaml.YAMLError as error:
        raise explain(error, block, first_line, "the front matter") from None
    return entries


def _top_level_nodes(events: Iterator[Any], first_line: int) -> Iterator[list[Any]]:
    """The events of each key and each value in turn. Aliases are never expanded."""
    depth, node = 0, []
    for event in events:
        if not isinstance(event, yaml.NodeEvent | yaml.CollectionEndEvent):
            continue
        line = first_line + getattr(event.start_mark, "line", 0)
        if depth == 0 and not isinstance(event, yaml.MappingStartEvent):
            raise Malformed(line, "expected `key: value`, with a space after the colon")
        if depth > MAX_NESTING:
            raise Malformed(line, f"the front matter is nested more than {MAX_NESTING} deep")
        if depth:
            node.append(event)
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth == 1 and node:
            yield node
            node = []


def _value(events: list[Any]) -> Value | None:
    first, inner = events[0], events[1:-1]
    if isinstance(first, yaml.ScalarEvent):
        return "" if not first.style and first.value in ("~", "null") else str(first.value)
    if isinstance(first, yaml.SequenceStartEvent) and all(isinstance(e, yaml.ScalarEvent) for e in inner):
        return [event.value for event in inner]
    return None


def explain(error: yaml.YAMLError, block: str, first_line: int, what: str) -> Malformed:
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        control = re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]", block)
        line = first_line + _line_at(block, control.start() if control else 0) - 1
        return Malformed(line, f"{what} holds a control character; remove it")
    # An unclosed bracket or quote is noticed later than it starts.
    starts_earlier = error.context_mark and "block" not in (error.context or "")
    mark = error.context_mark if starts_earlier and error.context_mark else error.problem_mark
    lines = _NEWLINE.split(block)
    text = lines[min(mark.line, len(lines) - 1)]
    if text.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        advice = "resolve the merge conflict"
    elif text.lstrip().startswith("```"):
        advice = "take out the code fence"
    elif "\t" in text:
        advice = "use spaces instead of tabs"
    elif ": " not in text and not text.lstrip().startswith("-"):
        advice = "write `key: value`, with a space after the colon"
    else:
        advice = "close any bracket or quote, and put a value that holds `:`, `*`, `@` or a backtick in double quotes"
    return Malformed(first_line + mark.line, f"{what} is not valid YAML ({error.problem}); {advice}")
