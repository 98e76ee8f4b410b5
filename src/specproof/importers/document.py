"""A free-form requirements document. It becomes one feature with all its text, and the tasks that it lists."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from specproof.importers import markdown, tracker, vocabulary
from specproof.importers.markdown import Block, plain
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
_TASK_ID = re.compile(r"(?:T|TASK)(?![A-Z])")
_COLON = re.compile("[:\uff1a]")


@dataclass(eq=False)
class _Section:
    """What stands under a heading, or under a line that serves as one."""

    title: str
    start: Block
    style: str
    blocks: list[Block] = field(default_factory=list)
    sections: "list[_Section]" = field(default_factory=list)
    kind: str = ""

    def walk(self) -> "Iterator[_Section]":
        yield self
        for section in self.sections:
            yield from section.walk()

    def items(self) -> list[Block]:
        return [block for block in self.blocks if block.kind == "item" and block.text]

    def rows(self) -> list[Block]:
        """The rows of its tables, without their headers."""
        rows = [block for block in self.blocks if block.kind == "row"]
        rules = {row.start for row in rows if not row.text.strip("|:- ")}
        return [row for row in rows if row.start not in rules and row.start + 1 not in rules]

    def statements(self) -> list[Block]:
        """Its list items and table rows, or else its sentences and scenarios."""
        listed = sorted([*self.items(), *self.rows()], key=lambda block: block.start)
        prose = [block for block in self.blocks if block.kind in ("text", "fence") and _is_sentence(block.text)]
        return listed or ([] if self.sections else prose)


def read(path: Path) -> list[Source]:
    opening = tracker.opening(path) if path.suffix.lower() in _SUFFIXES else ""
    if not opening or _CONTROL.search(opening) or opening.startswith(("{", "#!")):
        return []
    document = markdown.load(path)
    root = _outline(document.root, "heading")
    name = _name(root)
    _classify(root, "", _title_heading(root))
    criteria = _criteria(root)
    requirements = _requirement_ids(document) or _requirements(root)
    tasks = tracker.Tasks()
    title = document.title() if vocabulary.without("untitled", document.title()) else ""
    place = document.place()
    feature = Entry(_FEATURE, title or name or path.stem, place, type="feature", is_task=False, body=document.rest())
    tasks.add(feature._replace(criteria=criteria, requirements=requirements))
    for section in root.walk():
        for item in _tasks(section):
            _add_task(document, item, section, _FEATURE, tasks)
    lists = sum(1 for section in root.walk() if section.style == "heading" and section.title and section.items())
    if not (criteria or requirements or len(tasks.entries) > 1 or lists > 1):
        return []
    _report(root, place, tasks)
    return [tasks.source("document", tracker.fingerprint(name or path.stem))]


def _outline(start: Block, style: str) -> _Section:
    section = _Section(plain(start.text), start, style)
    holders = [section]
    blocks = [block for block in start.children if block.kind != "comment"]
    for block, after in zip(blocks, [*blocks[1:], None], strict=False):
        label, look = _label(block, after)
        if block.kind == "heading":
            section.sections.append(_outline(block, "heading"))
        elif block.kind == "rule":
            del holders[1:]
        elif look == "item":
            holders[-1].sections.append(_outline(block, look))
        elif look == "inline":
            said = Block("text", block.start, block.stop, block.end, _COLON.split(plain(block.text), 1)[1].strip())
            holders[-1].sections.append(_Section(label, block, look, [said]))
        elif label:
            looks = [holder.style for holder in holders[1:]]
            del holders[looks.index(look) + 1 if look in looks else len(holders) :]
            if len(holders) > 1 and holders[-1].blocks and holders[-1].style != "numbered":
                holders.pop()
            holders[-1].sections.append(inner := _outline(block, look))
            inner.title = label
            holders.append(inner)
        else:
            holders[-1].blocks.append(block)
            if block.kind == "item" and block.children:
                inside = _outline(block, "item").walk()
                holders[-1].sections += [part for part in inside if part.start is not block and _is_criteria(part)]
    return section


def _is_criteria(section: _Section) -> bool:
    return _kind(section) == "criteria" and not any(_kind(part) == "criteria" for part in section.sections)


def _label(block: Block, after: Block | None) -> tuple[str, str]:
    """The title that a line gives to what follows it, and how that line looks."""
    if block.kind not in ("text", "item") or block.box is not None:
        return "", ""
    line = block.text.rpartition("\n")[2]
    title = plain(line).strip("_* ")
    name, *said = _COLON.split(plain(block.text), 1)
    is_short = len(title) < 80 and not title.endswith((".", "。", ",", "!", "?"))
    if said and said[0].strip() and not block.children and len(name) < 30 and vocabulary.means("criteria", name):
        return name, "inline"
    if block.kind == "item":
        is_outer = block.marker[0].isdigit() and block.parent is not None and block.parent.kind == "heading"
        if is_short and is_outer and after and after.kind == "item" and not after.marker[0].isdigit():
            return title, "numbered"
        is_named = any(vocabulary.means(kind, name) for kind in ("criteria", "tasks", "requirements"))
        is_named = is_named or vocabulary.opens_with("stage", name) or vocabulary.opens_with("criteria", name)
        return (title, "item") if block.children and is_short and is_named else ("", "")
    if not is_short or not after or (after.kind == "text" and not (line.startswith("**") or title.isupper())):
        return "", ""
    if line.startswith("**") and line.rstrip(":\uff1a").endswith("**"):
        return title, "bold"
    if title.endswith((":", "\uff1a")):
        return title, "colon"
    is_alone = line == block.text and (not said or vocabulary.opens_with("stage", name))
    return (title, "capitals" if title.isupper() else "line") if is_alone and title[:1].isalnum() else ("", "")


def _title_heading(root: _Section) -> _Section | None:
    """A first heading that names the document says nothing about what is under it."""
    first = next(iter(root.sections), None)
    is_alone = first is not None and len(root.sections) == 1 and bool(first.sections)
    return first if is_alone and first and first.start.level == 1 and first.style == "heading" else None


def _kind(section: _Section) -> str:
    title = section.title
    # A long line that merely uses one of the words is a sentence.
    if len(title.split()) > (10 if section.style == "heading" else 6) and not vocabulary.opens_with("stage", title):
        return ""
    if vocabulary.means("remark", title):
        return "remark"
    if vocabulary.mentions("criteria", title):
        return "criteria"
    if vocabulary.mentions("aside", title):
        return "aside"
    if vocabulary.opens_with("stage", title):
        return "tasks"
    if vocabulary.mentions("requirements", title):
        return "constraints" if vocabulary.mentions("constraints", title) else "requirements"
    return "tasks" if vocabulary.mentions("tasks", title) else ""


def _classify(section: _Section, outer: str, title: _Section | None) -> None:
    own = "" if section is title else _kind(section)
    if own == "criteria" and vocabulary.mentions("requirements", section.title):
        # "Stories and acceptance criteria" holds both, and labels the criteria.
        own = "requirements" if any(_kind(part) == own for part in list(section.walk())[1:]) else own
    if own == "remark" and outer not in ("tasks", "criteria"):
        own = ""
    is_task_list = own == "tasks" and outer == "requirements" and vocabulary.means("tasks", section.title)
    is_constraint = own == "constraints" and outer == "requirements" and section.style == "heading"
    overrides = own in ("criteria", "aside", "remark") or is_task_list or is_constraint
    section.kind = own if not outer or (overrides and outer != "aside") else outer
    for part in section.sections:
        _classify(part, section.kind, title)


def _criteria(root: _Section) -> list[Line]:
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
    for _, words in sorted(dict(found).items()):
        own_id, rest = _split(words)
        if not (rest and _CRITERION_ID.match(own_id)) or own_id in lines:
            own_id, rest = tracker.unique(tracker.fingerprint(words), lines), words
        lines[own_id] = Line(own_id, rest)
    return list(lines.values())


def _requirement_ids(document: markdown.Document) -> int:
    starts = (
        line for block in document.blocks if block.kind not in ("fence", "comment") for line in block.text.split("\n")
    )
    ids = {_split(plain(line).lstrip("| ").lstrip("0123456789. "))[0] for line in starts}
    return sum(1 for found in ids if _REQUIREMENT_ID.match(found))


def _requirements(section: _Section, is_inside: bool = False) -> int:
    """A subsection that is only a list, or only subsections, groups requirements. Any other is one."""
    if section.kind != "requirements":
        return 0 if is_inside else sum(map(_requirements, section.sections))
    is_described = any(block.kind == "text" for block in section.blocks)
    is_labelled = any(part.style != "heading" for part in section.sections)
    if is_inside and section.style == "heading" and (is_described or is_labelled) and _kind(section) != "requirements":
        return 1
    return len(section.statements()) + sum(_requirements(part, True) for part in section.sections)


def _tasks(section: _Section) -> list[Block]:
    if section.kind == "tasks":
        return [item for item in section.items() if not vocabulary.means("remark", _COLON.split(item.text)[0])]
    if section.kind:
        return []
    items = [item for item in section.items() if not _CRITERION_ID.match(_split(plain(item.text))[0])]
    return [item for item in items if item.box is not None or _TASK_ID.match(_split(plain(item.text))[0])]


def _add_task(document: markdown.Document, item: Block, section: _Section, parent: str, tasks: tracker.Tasks) -> None:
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


def _name(root: _Section) -> str:
    """The first words that tell this document from others: its title, or else its first line of text."""
    for block in root.start.walk():
        is_title = block.kind == "heading" and block.parent is root.start and block is root.sections[0].start
        if is_title and vocabulary.without("untitled", block.text) and not _kind(root.sections[0]):
            return plain(block.text)
    lines = (plain(block.text.partition("\n")[0]) for block in root.start.walk() if block.kind in ("text", "item"))
    return next((line[:100] for line in lines if vocabulary.without("untitled", line)), "")


def _report(root: _Section, place: str, tasks: tracker.Tasks) -> None:
    titles: dict[str, list[str]] = {"criteria": [], "tasks": [], "requirements": [], "": []}

    def gather(section: _Section, outer: str) -> None:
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
        f"{kind} were read from {found}" if found else f"no heading names {kind}"
        for kind, found in names.items()
        if kind
    ]
    tasks.report(place, "; ".join([*told, *([f"kept only as text: {names['']}"] if names[""] else [])]))


def _words(block: Block) -> str:
    if block.kind == "row":
        return " | ".join(filter(None, (cell.strip() for cell in plain(block.text).split("|"))))
    return markdown.joined([block])


def _split(words: str) -> tuple[str, str]:
    """The id that the words start with, if any, and the rest."""
    found = _ID.match(words)
    return (found[1], words[found.end() :]) if found else ("", words)


def _is_sentence(text: str) -> bool:
    return not text.rstrip("*").endswith(":") and bool(re.search(r"\w+ \w+ \w|[\u2e80-\ud7ff]{4}", text))
