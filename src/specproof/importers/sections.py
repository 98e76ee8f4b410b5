"""The sections of a free-form document, however its author marked them, and what each is about."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from specproof.importers import vocabulary
from specproof.importers.markdown import Block, Document, plain

COLON = re.compile("[:\uff1a]")
_NUMBER = re.compile(r"(\d{1,2}(?:\.\d{1,2})*)[.)]?\s")
_NUMBERED = re.compile(_NUMBER.pattern + r".{0,70}[^\s.,;!?。]\s*")
_CLAUSE = re.compile(r"(?:\*\*)?(?:[A-Z]{1,5}-?\d+(?:\.\d+)*|\d+(?:\.\d+)+)(?:\*\*)?[:\uff1a]\W*\w")
_BULLET = re.compile("^(\\s*)(?:[\u2013\u2014◦▪●]\\s|[・·]\\s?)")
_BOX = re.compile(r"^(\s*)(?:[-*] )?(?:(☐|□)|☑|☒)\ufe0f?\s*")


@dataclass(eq=False)
class Section:
    """What stands under a heading, or under a line that serves as one."""

    title: str
    start: Block
    style: str
    """`heading`, or how the line looks. Lines that look alike are of one rank."""
    blocks: list[Block] = field(default_factory=list)
    sections: "list[Section]" = field(default_factory=list)
    kind: str = ""
    """`criteria`, `tasks` or `requirements`, or a kind that asks for no work. Empty if it is not known."""

    def walk(self) -> "Iterator[Section]":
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


def of(document: Document) -> Section:
    root = _outline(Document(document.path, "\n".join(_as_markdown(document))).root, "heading")
    _classify(root, "", _title_heading(root))
    return root


def _as_markdown(document: Document) -> list[str]:
    """Line for line, with the headings, lists and tables of plain text as Markdown writes them."""
    lines = list(document.lines)
    prose = [block for block in document.blocks if block.kind in ("text", "item")]
    numbers = [number for block in prose for number in range(block.start, block.stop)]
    if sum(block.kind == "heading" for block in document.blocks) < 2:
        for number, depth in _numbered_headings(document.lines, numbers):
            lines[number] = f"{'#' * min(depth + 1, 6)} {lines[number]}"
    for number in numbers:
        line = _BOX.sub(lambda box: f"{box[1]}- [{' ' if box[2] else 'x'}] ", _BULLET.sub(r"\1- ", lines[number]))
        lines[number] = f"- {line}" if _CLAUSE.match(line) else line
    return lines


def _numbered_headings(lines: list[str], numbers: list[int]) -> Iterator[tuple[int, int]]:
    """A numbered line is a heading if it carries the numbering on, and stands next to no item of the same list."""
    found = {number: _number(lines[number]) for number in numbers if _NUMBERED.fullmatch(lines[number])}
    filled = [number for number, line in enumerate(lines) if line.strip()]
    last: tuple[int, ...] = ()
    for before, number, after in zip([-1, *filled], filled, filled[1:], strict=False):
        if not (own := found.get(number)) or own <= last or (last and own[0] > last[0] + 2):
            continue
        follows_item = before == number - 1 >= 0 and _number(lines[before]) == (*own[:-1], own[-1] - 1)
        if not follows_item and _number(lines[after]) != (*own[:-1], own[-1] + 1):
            last = own
            yield number, len(own)


def _number(line: str) -> tuple[int, ...]:
    found = _NUMBER.match(line)
    return tuple(map(int, found[1].split("."))) if found else ()


def _outline(start: Block, style: str) -> Section:
    section = Section(plain(start.text), start, style)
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
            said = Block("item", block.start, block.stop, block.end, COLON.split(plain(block.text), 1)[1].strip())
            holders[-1].sections.append(Section(label, block, look, [said]))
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


def _is_criteria(section: Section) -> bool:
    return kind_of(section) == "criteria" and not any(kind_of(part) == "criteria" for part in section.sections)


def _label(block: Block, after: Block | None) -> tuple[str, str]:
    """The title that a line gives to what follows it, and how that line looks."""
    if block.kind not in ("text", "item") or block.box is not None:
        return "", ""
    line = block.text.rpartition("\n")[2]
    title = plain(line).strip("_* ")
    name, *said = COLON.split(plain(block.text), 1)
    is_short = len(title) < 80 and not title.endswith((".", "。", ",", "!", "?"))
    if said and said[0].strip() and not block.children and len(name) < 30 and vocabulary.means("criteria", name):
        return name, "inline"
    if block.kind == "item":
        is_outer = block.marker[0].isdigit() and block.parent is not None and block.parent.kind == "heading"
        if is_short and is_outer and after and after.kind == "item" and not after.marker[0].isdigit():
            return title, "numbered"
        is_named = any(vocabulary.means(kind, name) for kind in ("criteria", "tasks", "requirements"))
        is_named = (
            is_named
            or vocabulary.opens_with("stage", name)
            or (len(name) < 30 and vocabulary.mentions("criteria", name))
        )
        return (title, "item") if block.children and is_short and is_named else ("", "")
    if not is_short or not after or (after.kind == "text" and not (line.startswith("**") or title.isupper())):
        return "", ""
    if line.startswith("**") and line.rstrip(":\uff1a").endswith("**"):
        return title, "bold"
    if title.endswith((":", "\uff1a")):
        return title, "colon"
    is_alone = line == block.text and (not said or vocabulary.opens_with("stage", name))
    return (title, "capitals" if title.isupper() else "line") if is_alone and title[:1].isalnum() else ("", "")


def _title_heading(root: Section) -> Section | None:
    """A first heading that names the document says nothing about what is under it."""
    headed = [section for section in root.sections if section.style == "heading"]
    if not headed or not (len(headed) == 1 or (headed[0].start.level == 1 and not headed[0].items())):
        return None
    is_named = any(vocabulary.means(kind, headed[0].title) for kind in ("criteria", "tasks", "requirements"))
    is_alone = len(headed) == 1 and bool(headed[0].sections)
    return headed[0] if (is_alone and not is_named) or vocabulary.mentions("document", headed[0].title) else None


def kind_of(section: Section) -> str:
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
    if vocabulary.opens_with("stage", title) or vocabulary.opens_with("task", title):
        return "tasks"
    if vocabulary.mentions("requirements", title):
        return "constraints" if vocabulary.mentions("constraints", title) else "requirements"
    return "tasks" if vocabulary.mentions("tasks", title) else ""


def _classify(section: Section, outer: str, title: Section | None) -> None:
    own = "" if section is title else kind_of(section)
    if own == "criteria" and vocabulary.mentions("requirements", section.title):
        # "Stories and acceptance criteria" holds both, and labels the criteria.
        own = "requirements" if any(kind_of(part) == own for part in list(section.walk())[1:]) else own
    if own == "remark" and outer not in ("tasks", "criteria"):
        own = ""
    is_task_list = own == "tasks" and outer == "requirements" and vocabulary.means("tasks", section.title)
    is_constraint = own == "constraints" and outer == "requirements" and section.style == "heading"
    overrides = own in ("criteria", "aside", "remark") or is_task_list or is_constraint
    section.kind = own if not outer or (overrides and outer != "aside") else outer
    for part in section.sections:
        _classify(part, section.kind, title)


def _is_sentence(text: str) -> bool:
    return not text.rstrip("*").endswith(":") and bool(re.search(r"\w+ \w+ \w|[\u2e80-\ud7ff]{4}", text))
