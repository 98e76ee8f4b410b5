"""A `tasks.md` as entries: which boxes or headings are tasks, how they nest, and what each says."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

from specproof.importers.markdown import Block, Document, plain, span
from specproof.model.imported import Entry, Unplaced

FEATURE = "feature"
_TAGS = r"(?:\[[^\]\[]{1,20}\](?!\()\s*)*"
_LEAD = r"[^\w\[(`\"']*"
_AFTER = r"(?![A-Za-z\d]|\.\d)[\]*`]*(?:[.:)\uff1a\u3001]\s*|\s+[-\u2013\u2014]\s+|\s+|$|(?=[^ -~]))"
_CODE = r"T[A-Z]{0,4}-?(?:[A-Z]+\d*-)?\d+(?:[.-]\d+)*(?:-?[A-Za-z]{1,6}\d*)?"
CODED = re.compile(rf"{_LEAD}{_TAGS}?[\[`]?({_CODE})(?!\s*[-\u2013~]\s*T\d){_AFTER}")
_DOTTED = r"\d+[a-z]?(?:(?:\.\d+[a-z]?)+(?:\.[a-z]\b)?|(?=[.:)]))"
NUMBERED = re.compile(rf"{_LEAD}(?:(?i:task) |\[)?({_DOTTED}|{_CODE}){_AFTER}")
_HEADED = re.compile(rf"{_LEAD}(?:([^\W\d]+)[ -]?)?(\d+(?:[.-]\d+)*[a-z]?){_AFTER}")
_STAGES = ("phase", "wave", "sprint", "stage", "milestone", "week", "day", "fase", "阶段", "フェーズ")
_TICKS = ("x", "X", "✓", "✔", "✅", "√", "☑")
_LONGEST_TITLE = 120

_Chosen = dict[Block, tuple[str, str]]
"""Each task's block, with its id and its words."""


class Task(NamedTuple):
    entry: Entry
    text: str
    """Its own words and its details, without fences, comments and subtasks."""


class TaskList(NamedTuple):
    tasks: list[Task]
    prose: list[Block]
    """The blocks outside every task."""
    rest: str
    unplaced: list[Unplaced]


class Keys:
    """Keys that owe nothing to a line number: the id, or else the words, or else the words and where they stand."""

    def __init__(self) -> None:
        self._uses = Counter([FEATURE])

    def take(self, own: str, text: str, context: str = "") -> str:
        """An id that ends in a dot names only a group."""
        key = own
        if not own or own.endswith(".") or own in self._uses:
            key = f"{own}~{_digest(text)}"
        if key in self._uses:
            key = f"{own}~{_digest(context + text)}"
        self._uses[key] += 1
        return key if self._uses[key] == 1 else f"{key}-{self._uses[key]}"


def _digest(text: str) -> str:
    return hashlib.sha256(re.sub(r"\W", "", text.casefold()).encode()).hexdigest()[:8]


def read(document: Document, ids: re.Pattern[str], *, every_box: bool = False) -> TaskList:
    chosen = _choose(document, ids, every_box)
    keys: dict[Block, str] = {}
    latest: dict[str, str] = {}
    taken = Keys()
    tasks, unplaced = [], []
    for block, (id, words) in chosen.items():
        heading = next(
            (plain(above.text) for above in block.above() if above.kind == "heading" and above.level > 1), ""
        )
        keys[block] = key = taken.take(id, words, heading)
        if id in latest:
            unplaced.append(Unplaced(document.place(block), f"the id {id} is repeated; both tasks are imported", words))
        outer = next((keys[above] for above in block.above() if above in keys), "")
        parent = outer or latest.get(id.rpartition(".")[0], FEATURE)
        if id:
            latest[id] = key
        inside = list(block.walk(skip=chosen.__contains__))
        own = [part for part in inside if part not in chosen]
        title = _title(words) or id or "Untitled task"
        details = (
            document.between(block.stop, block.end, [span(part) for part in inside if part in chosen]) if own else ""
        )
        is_optional = re.search(r"\[.?\]\\?\*\s", document.lines[block.start])
        notes = ["Optional."] if is_optional else []
        notes += [f"Listed under: {heading}"] if heading and parent == FEATURE else []
        body = "\n\n".join(filter(None, (words if words != title else "", details, *notes)))
        entry = Entry(
            key, title, document.place(block), id, body=body, parent=parent, state=_state(block, inside, words)
        )
        tasks.append(
            Task(entry, "\n".join([words, *(part.text for part in own if part.kind not in ("fence", "comment"))]))
        )
    outside = list(document.root.walk(skip=chosen.__contains__))
    prose = [block for block in outside if block not in chosen]
    unplaced += loose_boxes(document, prose, "tasks")
    if not tasks and document.blocks:
        unplaced.append(Unplaced(document.place(), "no task was found here; the text is kept in the feature"))
    return TaskList(tasks, prose, document.rest(span(block) for block in outside if block in chosen), unplaced)


def loose_boxes(document: Document, blocks: list[Block], kind: str) -> list[Unplaced]:
    """One report for each section."""
    sections: dict[Block | None, list[Block]] = {}
    for block in blocks:
        if block.box is not None:
            sections.setdefault(next((up for up in block.above() if up.kind == "heading"), None), []).append(block)
    why = f"checkboxes that are not {kind} are kept as the feature's text"
    return [
        Unplaced(document.place(boxes[0]), f"{why} ({len(boxes)})", plain(boxes[0].text)) for boxes in sections.values()
    ]


def _choose(document: Document, ids: re.Pattern[str], every_box: bool) -> _Chosen:
    """The first style that the file uses decides: boxes with ids, headings, any boxes, and last a list with ids."""
    boxes = {block: _split(block, ids) for block in document.blocks if block.box is not None}
    groups = {id.partition(".")[0] for id, _ in boxes.values() if "." in id}
    for block, (id, words) in boxes.items():
        number, _, rest = words.partition(" ")
        if not id and number in groups:
            boxes[block] = number, rest
    if every_box and boxes:
        return boxes
    named = {block: split for block, split in boxes.items() if split[0]}
    headed = _with_ids((block for block in document.blocks if block.kind == "heading" and block.level > 1), CODED)
    named |= {block: split for block, split in headed.items() if not any(part in named for part in block.walk())}
    if named:
        return dict(sorted(named.items(), key=lambda pair: pair[0].start))
    if 2 * len(numbered := _with_ids(boxes, NUMBERED)) > len(boxes):
        return numbered
    outer = [
        block for block in document.root.walk(lambda block: block.kind == "item") if block.kind in ("item", "text")
    ]
    listed = _with_ids(outer, NUMBERED)
    written = {block: split for block, split in listed.items() if not split[0].isdigit()}
    return (written if not boxes else {}) or _headings(document, has_boxes=bool(boxes)) or boxes or listed


def _with_ids(blocks: Iterable[Block], pattern: re.Pattern[str]) -> _Chosen:
    return {block: split for block in blocks if (split := _split(block, pattern))[0]}


def _headings(document: Document, *, has_boxes: bool) -> _Chosen:
    """`## Task 3: ...` in any language. A bare number over boxes only names a group of them."""
    found = {}
    for block in document.blocks:
        if block.kind == "heading" and block.level > 1 and (match := _HEADED.match(text := plain(block.text))):
            word = (match[1] or "").lower()
            if word not in _STAGES and (word or not has_boxes):
                found[block] = match[2], text[match.end() :]
    return found


def _split(block: Block, pattern: re.Pattern[str]) -> tuple[str, str]:
    text = plain(block.text)
    if match := pattern.match(text):
        tags = re.findall(r"\[[^\]]+\]|~~", text[: match.start(1)])
        return match[1], " ".join([*tags, text[match.end() :]])
    return (block.marker.rstrip(".)") if pattern is NUMBERED and block.marker[:1].isdigit() else ""), text


def _title(words: str) -> str:
    title = re.sub(r"^(?:(?:\[(?:P\d?|US[\w, /+-]*)\]|\(P\))[\s:]*)+", "", words)
    title = re.sub(r"\s*<!--.*?-->|\s_[^_:]+:[^_]+_$", "", title)
    if len(title) <= _LONGEST_TITLE:
        return title
    cut = title[: _LONGEST_TITLE - 1]
    return (cut.rpartition(" ")[0] if " " in cut[60:] else cut) + "…"


def _state(block: Block, inside: list[Block], words: str) -> Literal["open", "ticked", "dropped"]:
    if re.match(rf"{_TAGS}~~(?:[^~]+~~\s*(?:$|[-\u2013\u2014(])|(?![^~]*~~.))", words):
        return "dropped"
    if block.box is not None:
        return "ticked" if block.box in _TICKS else "open"
    boxes = [part.box for part in inside if part.box is not None]
    is_ticked = all(box in _TICKS for box in boxes) if boxes else re.search(r"✅|\[[xX]\]", block.text)
    return "ticked" if is_ticked else "open"
