"""A free-form requirements document. It becomes one feature with all its text, and the tasks that it lists."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from specproof.importers import markdown, sections, tracker, vocabulary
from specproof.importers.markdown import Block, plain
from specproof.importers.sections import COLON, Section
from specproof.model.imported import Entry, Line, Source
from specproof.model.problems import listing

_SUFFIXES = (".md", ".markdown", ".mdx", ".txt", ".text", "")
_FEATURE = "document"
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x1a]")
_ID = re.compile(
    r"[\[(`]?([A-Z]{1,5}(?:[-_][A-Z]{1,8})?[-_]?\d+(?:[.-]\d+)*[a-z]?)[\])`]?(?:\s*[:\uff1a.|\u2013\u2014-]\s*|\s+|$)"
)
_REQUIREMENT_ID = re.compile(r"(?:N?FR|REQ|RN?F|BR)(?![A-Z])")
_CRITERION_ID = re.compile(r"(?:AC|SC)(?![A-Z])")
_VERSION = re.compile(r"(?i)\bv(?:ersion)? ?\d+(?:\.\d+)*")
_TASK_ID = re.compile(r"(?:T|TASK)(?![A-Z])")


def read(path: Path) -> list[Source]:
    opening = tracker.opening(path) if path.suffix.lower() in _SUFFIXES else ""
    if not opening or _CONTROL.search(opening) or opening.startswith(("{", "#!")):
        return []
    document = markdown.load(path)
    root = sections.of(document)
    criteria = _criteria(root)
    requirements = _requirement_ids(root) or _requirements(root)
    name = _name(root)
    tasks = tracker.Tasks()
    place = document.place()
    feature = Entry(_FEATURE, name or _first_words(root) or path.stem, place, type="feature", is_task=False)
    tasks.add(feature._replace(body=document.rest(), criteria=criteria, requirements=requirements))
    has_plan = any(section.kind == "tasks" and section.items() for section in root.walk())
    for item, section in sorted(_tasks(root, has_plan), key=lambda found: found[0].start):
        _add_task(document, item, section, _FEATURE, tasks)
    lists = sum(1 for section in root.walk() if section.style == "heading" and section.title and section.items())
    if not (criteria or requirements or len(tasks.entries) > 1 or lists > 1):
        return []
    _report(root, place, tasks)
    return [tasks.source("document", tracker.fingerprint(_VERSION.sub("", name)) if name else "untitled")]


def _criteria(root: Section) -> list[Line]:
    found: list[tuple[int, str]] = []
    for section in root.walk():
        if section.kind == "aside":
            continue
        if _CRITERION_ID.match(_split(section.title)[0]) and section.style == "heading":
            found.append((section.start.start, markdown.joined([section.start])))
            continue
        is_list = section.kind == "criteria"
        is_scenario = False
        for block in section.statements() if is_list else [*section.items(), *section.rows()]:
            words = _words(block)
            if is_list and is_scenario and vocabulary.opens_with("step", words):
                found[-1] = (found[-1][0], f"{found[-1][1]} {words}")
            elif is_list or _CRITERION_ID.match(_split(words)[0]):
                found.append((block.start, words))
                is_scenario = vocabulary.opens_with("given", words)
    lines: dict[str, Line] = {}
    seen: Counter[str] = Counter()
    for _, words in sorted(dict(found).items()):
        own_id, rest = _split(words)
        if not (rest and _CRITERION_ID.match(own_id)) or own_id in lines:
            own_id, rest = tracker.unique(tracker.fingerprint(words)[:4], seen), words
        lines[own_id] = Line(own_id, rest)
    return list(lines.values())


def _requirement_ids(root: Section) -> int:
    """An id counts where it starts a line or ends a heading, not where a sentence cites it."""
    ids = set()
    for block in root.start.walk():
        for line in () if block.kind in ("fence", "comment") else map(plain, block.text.split("\n")):
            ids.add(_split(line.lstrip("| 0123456789."))[0])
            if block.kind == "heading" and line.endswith(")"):
                ids.add(_split(line.rpartition("(")[2])[0])
    return sum(1 for found in ids if _REQUIREMENT_ID.match(found))


def _requirements(section: Section, is_inside: bool = False) -> int:
    """A subsection that is only a list, or only subsections, groups requirements. Any other is one."""
    if section.kind != "requirements":
        return 0 if is_inside else sum(map(_requirements, section.sections))
    is_described = any(block.kind == "text" for block in section.blocks)
    is_labelled = any(part.style != "heading" for part in section.sections)
    if (
        is_inside
        and section.style == "heading"
        and (is_described or is_labelled)
        and sections.kind_of(section) != "requirements"
    ):
        return 1
    return len(section.statements()) + sum(_requirements(part, True) for part in section.sections)


def _tasks(section: Section, has_plan: bool) -> Iterator[tuple[Block, Section]]:
    """Each task, with the section that lists it. Checkboxes elsewhere count only where no section lists tasks."""
    for item in section.items():
        own_id = _split(plain(item.text))[0]
        if section.kind == "tasks":
            is_task = not vocabulary.means("remark", COLON.split(item.text)[0])
        else:
            is_task = not section.kind and (bool(_TASK_ID.match(own_id)) or (item.box is not None and not has_plan))
        if is_task and not _CRITERION_ID.match(own_id):
            yield item, section
    for part in section.sections:
        is_named = vocabulary.opens_with("task", part.title) or _TASK_ID.match(_split(part.title)[0])
        if is_named and part.style in ("heading", "item") and part.kind in ("tasks", ""):
            yield part.start, section
        else:
            yield from _tasks(part, has_plan)


def _add_task(document: markdown.Document, item: Block, section: Section, parent: str, tasks: tracker.Tasks) -> None:
    words = plain(item.text)
    own_id, title = _split(words)
    if not (title and _TASK_ID.match(own_id)):
        own_id, title = "", words
    subtasks = [child for child in item.children if child.kind == "item" and child.box is not None and child.text]
    below = document.between(item.stop, item.end, map(markdown.span, subtasks))
    is_done = item.box in ("x", "X", "✓", "✔", "✅") or title.startswith("✅") or title.endswith("✅")
    entry = Entry(
        own_id or tracker.fingerprint(title),
        title,
        document.place(item),
        id=own_id,
        body="\n\n".join(filter(None, [below, section.title and f"Listed under: {section.title.rstrip(':')}"])),
        parent=parent,
        state="dropped" if re.fullmatch("~~.+~~", title) else "ticked" if is_done else "open",
    )
    key = tasks.add(entry).key
    for subtask in subtasks:
        _add_task(document, subtask, section, key, tasks)


def _name(root: Section) -> str:
    """The title, if it tells this document from others. It may stand under one that does not."""
    for block in root.start.walk(lambda block: block.kind == "item"):
        line = plain(block.text.partition("\n")[0])
        if block.kind == "heading":
            is_one_of_many = block.parent and sum(other.kind == "heading" for other in block.parent.children) > 1
            is_bare = all(child.kind == "rule" for child in block.children)
            if is_one_of_many and block.level > 1 and not is_bare:
                break
            if vocabulary.without("untitled", line):
                return line
            if any(child.kind not in ("heading", "rule", "comment") for child in block.children):
                break
        elif block.kind == "text" and block.parent is root.start and len(line) < 80 and line[-1:] not in ".:!":
            return line if vocabulary.without("untitled", line) else ""
    return ""


def _first_words(root: Section) -> str:
    lines = (plain(block.text) for block in root.start.walk() if block.kind in ("text", "item"))
    line = next((line for line in lines if vocabulary.without("untitled", line)), "")
    return next(iter(textwrap.wrap(line[:200], 80, max_lines=1, placeholder="…")), "")


def _report(root: Section, place: str, tasks: tracker.Tasks) -> None:
    titles: dict[str, list[str]] = {"criteria": [], "tasks": [], "requirements": [], "": []}

    def gather(section: Section, outer: str) -> None:
        kind = section.kind if section.kind in titles else ""
        is_unread = not kind and not outer and not any(part.kind in titles and part.kind for part in section.walk())
        if section.title and (is_unread or (kind and kind != outer)):
            titles[kind].append(section.title.rstrip(":"))
        if not is_unread or not section.title:
            for part in section.sections:
                gather(part, kind or outer)

    gather(root, "")
    names = {kind: listing(f'"{title}"' for title in dict.fromkeys(found)) for kind, found in titles.items()}
    told = [
        f"{kind} were read from {found}" if found else f"no heading is known to mean {kind}"
        for kind, found in names.items()
        if kind
    ]
    tasks.report(place, "; ".join(told))
    if names[""]:
        tasks.report(place, f"kept only as text: {names['']}")


def _words(block: Block) -> str:
    if block.kind == "row":
        return " | ".join(filter(None, (cell.strip() for cell in plain(block.text).split("|"))))
    return markdown.joined([block])


def _split(words: str) -> tuple[str, str]:
    """The id that the words start with, if any, and the rest."""
    found = _ID.match(words)
    return (found[1], words[found.end() :]) if found else ("", words)
