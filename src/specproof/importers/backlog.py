"""Backlog.md: a folder with one Markdown file for each task."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from specproof.importers import markdown, tracker
from specproof.importers.tracker import State
from specproof.model import front_matter
from specproof.model.imported import Entry, Line, Source
from specproof.model.problems import Malformed, Refusal

# Ids are used again after archiving, and the first folder here keeps the id.
_FOLDERS: dict[str, State] = {
    "tasks": "open",
    "completed": "ticked",
    "drafts": "open",
    "archive/tasks": "dropped",
    "archive/drafts": "dropped",
}
_FRONT = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"^([\w-]+)[ \t]*:[ \t]*(.*(?:\n(?![\w-]+[ \t]*:).*)*)", re.MULTILINE)
_PLAIN = re.compile(r"(\w[^\n#]*)|'([^'\n]*)'|\"([^\"\\\n]*)\"")
_BLOCK_LIST = re.compile(r"(?:\n *- [\w.-]+)+")
_ID = re.compile(r"(?:([^\W\d][\w-]*)-)?(\d+(?:\.\d+)*)")
_DIGITS = re.compile(r"\d+")
_NAME = re.compile(r"([A-Za-z]+-[\d.]+) - (.*)")
_MARKED = re.compile(r"^<!-- *AC:BEGIN *--> *\n(.*?)^<!-- *AC:END *--> *$", re.MULTILINE | re.DOTALL)
_MARKER = re.compile(r"^<!-- *[A-Z_:]+:(?:BEGIN|END) *--> *\n?", re.MULTILINE)
_HEADING = re.compile(r"(?i)acceptance criteria\s*(?::|\(.*\))?")
_NUMBER = re.compile(r"(#\d+)(?: |$)")
_EMPTY_HEADING = re.compile(r"(?im)^#+ acceptance criteria\s*(?=^## |\Z)")


def read(path: Path) -> list[Source]:
    if path.is_dir():
        named = _text(_settings(path / "backlog.config.yml").get("backlog_directory", ""))
        for home in (*([path / named] if named else []), path / "backlog", path / ".backlog", path):
            files = [(file, state) for name, state in _FOLDERS.items() for file in _files(home / name)]
            if any(_is_task(file) for file, _ in files):
                return [_source(home, files, is_whole=True)]
    found = list(_files(path)) if path.is_dir() else [path]
    if not any(map(_is_task, found)):
        return []
    folder = Path(os.path.abspath(found[0].parent))
    name = max((name for name in _FOLDERS if folder.match(name)), key=len, default="")
    home = folder.parents[name.count("/")] if name else folder
    return [_source(home, [(file, _FOLDERS.get(name, "open")) for file in found], is_whole=False)]


def _files(folder: Path) -> Iterator[Path]:
    names = os.listdir(folder) if os.access(folder, os.R_OK) and folder.is_dir() else []
    for name in sorted(names, key=lambda name: ([*map(int, _DIGITS.findall(name.partition(" ")[0]))], name)):
        if name.lower().endswith(".md") and name.lower() != "readme.md" and not name.startswith("."):
            yield folder / name


def _is_task(file: Path) -> bool:
    front = _FRONT.match(tracker.opening(file).replace("\r\n", "\n"))
    fields = _fields(front[1]) if front else {}
    marks = ("assignee", "created_date", "labels", "dependencies", "parent_task_id")
    is_named = bool(_NAME.fullmatch(file.stem))
    has_id = bool(_ID.fullmatch(_text(fields.get("id", ""))))
    is_decision = "date" in fields and "created_date" not in fields
    return has_id and "status" in fields and not is_decision and (is_named or any(mark in fields for mark in marks))


def _source(home: Path, files: list[tuple[Path, State]], is_whole: bool) -> Source:
    places = (home.absolute().parent / "backlog.config.yml", home / "config.yml", home / "config.yaml")
    settings = next(filter(None, map(_settings, places)), {})
    finished = _last_column(_texts(settings.get("statuses", "")))
    tasks = tracker.Tasks()
    tasks.is_whole = is_whole
    folders: dict[str, str] = {}
    nearby: dict[tuple[str, str], str] = {}
    for file, state in files:
        try:
            entry, folder = _entry(file, state, finished), os.path.dirname(file)
        except Refusal as refusal:
            if len(files) == 1:
                raise
            tasks.skip(f"{file}:1", str(refusal).removeprefix(f"{file}:1: "))
            continue
        key = tasks.add(entry).key
        folders[key] = folder
        nearby.setdefault((folder, entry.key), key)
    prefixes = Counter(key.rpartition("-")[0] for key in tasks.entries)
    prefix = _text(settings.get("task_prefix", "")).lower() or max(prefixes, key=prefixes.__getitem__, default="task")

    def target(key: str, folder: str) -> str:
        """Links keep the default prefix when a project takes another. A reused id means the task in the same folder."""
        renamed = prefix + key.removeprefix("task")
        key = renamed if key not in tasks.entries and key.startswith("task-") and renamed in tasks.entries else key
        return nearby.get((folder, key), key)

    for key, entry in tasks.entries.items():
        deps = [target(dep, folders[key]) for dep in entry.deps]
        tasks.entries[key] = entry._replace(parent=target(entry.parent, folders[key]), deps=deps)
    return tasks.source("backlog", _text(settings.get("project_name", "")) or prefix)


def _last_column(statuses: list[str]) -> str:
    """Where no configured status is known to mean finished, the board ends with the one that does."""
    kept = [status for status in statuses if tracker.state(status) != "dropped"]
    return kept[-1].casefold() if len(kept) > 1 and "ticked" not in map(tracker.state, kept) else ""


def _entry(file: Path, filed_as: State, finished: str) -> Entry:
    text = tracker.load(file)
    front = _FRONT.match(text)
    fields = _fields(front[1]) if front else {}
    named = _NAME.fullmatch(file.stem)
    own_id = _text(fields.pop("id", "")) or (named[1] if named else "")
    if not own_id:
        raise Malformed(1, "neither its front matter nor its name holds a task's id").refusal("import", str(file))
    title = _text(fields.pop("title", "")) or (named[2].replace("-", " ") if named else file.stem)
    status = _text(fields.get("status", ""))
    state = "ticked" if finished and status.casefold() == finished else tracker.state(status)
    rest, criteria = _criteria(file, text[front.end() if front else 0 :])
    facts = [f"- {name}:{' ' * (raw[0] != chr(10))}{raw}" for name, raw in fields.items() if raw not in ("", "[]")]
    return Entry(
        _key(own_id),
        title,
        f"{file}:1",
        id=own_id,
        type="feature" if criteria else "chore",
        body="\n\n".join(filter(None, [_EMPTY_HEADING.sub("", _MARKER.sub("", rest)).strip(), "\n".join(facts)])),
        parent=_key(_text(fields.get("parent_task_id") or fields.get("parent", ""))),
        deps=[_key(dep) for dep in _texts(fields.get("dependencies", ""))],
        criteria=criteria,
        state=state if filed_as == "open" or state == "dropped" else filed_as,
    )


def _criteria(file: Path, text: str) -> tuple[str, list[Line]]:
    """The text without its acceptance checkboxes, and those as criteria."""
    for start, end in (found.span(1) for found in _MARKED.finditer(text)):
        document = markdown.Document(file, text[start:end])
        rest, lines = _lifted(document, document.blocks)
        if lines:
            return f"{text[:start]}{rest}\n{text[end:]}", lines
    if not _HEADING.search(text):
        return text, []
    document = markdown.Document(file, text)
    headings = (block for block in document.blocks if block.kind == "heading" and _HEADING.fullmatch(block.text))
    return _lifted(document, dict.fromkeys(block for heading in headings for block in heading.walk()))


def _lifted(document: markdown.Document, blocks: Iterable[markdown.Block]) -> tuple[str, list[Line]]:
    lines, taken = [], []
    seen: Counter[str] = Counter()
    for box in (block for block in blocks if block.kind == "item" and block.box is not None):
        parts = [box, *(part for part in box.walk(lambda inner: inner.box is not None) if part.box is None)]
        words = " ".join(" ".join(part.text for part in parts).split())
        number = _NUMBER.match(words)
        if words := words[number.end() if number else 0 :]:
            lines.append(Line(tracker.unique(number[1] if number else tracker.fingerprint(words)[:4], seen), words))
            taken += [range(part.start, part.stop) for part in parts]
    return document.rest(taken), lines


def _key(written: str) -> str:
    """`TASK-007`, `task-7` and `7` are one task."""
    found = _ID.fullmatch(written)
    return f"{(found[1] or 'task').lower()}-" + re.sub(r"\b0+(?=\d)", "", found[2]) if found else written


def _settings(file: Path) -> dict[str, str]:
    lines = tracker.load(file).split("\n") if file.is_file() else []
    return _fields("\n".join(line for line in lines if not line.startswith("#")))


def _fields(block: str) -> dict[str, str]:
    """Each value as written. They are read one by one, since Backlog.md allows some that YAML does not: `@name`."""
    return {name.lower(): raw.rstrip() for name, raw in _FIELD.findall(block)}


def _value(raw: str) -> front_matter.Value:
    if raw in ("", "[]", "null"):
        return ""
    if _BLOCK_LIST.fullmatch(raw):
        return raw.split()[1::2]
    if plain := _PLAIN.fullmatch(raw):
        return plain[plain.lastindex or 0]
    try:
        value = front_matter.read(f"---\nvalue: {raw}\n---\n").entries["value"].value
    except Malformed:
        return raw
    return raw if value is None else value


def _text(raw: str) -> str:
    value = _value(raw)
    return " ".join((value if isinstance(value, str) else raw).split())


def _texts(raw: str) -> list[str]:
    value = _value(raw)
    return [part.strip() for item in ([value] if isinstance(value, str) else value) for part in item.split(",") if part]
