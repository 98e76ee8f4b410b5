"""The shapes in which Spec Kit, OpenSpec and Kiro write requirements and criteria.

Structure decides. An English word only adds what structure alone would miss.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from typing import Literal, NamedTuple

from specproof.importers.markdown import Block, Document, joined, plain

COLON = "[:\uff1a]"
CITATION = re.compile(rf"(?m)(?:^(?=Requi)|(?<!\S)[_*]{{1,3}})([^\W\d_][^:\uff1a\n]{{0,40}}){COLON}[*_ ]*(.+)")
_ID = re.compile(r"[|\[`*_~ ]*([A-Z]{1,5})-((?:[A-Z\d]+[-.])*[A-Z]*\d+(?:-?[A-Za-z]\d?)?)(?![A-Za-z\d])")
_BOLD = re.compile(r"\*\*(.+?)\*\*")
_GHERKIN = re.compile(r"(?s)(?:\b(?:Given|GIVEN)\b|^\W*(?:When|WHEN)\b(?=.*\b(?:Then|THEN)\b)).*?\b(?i:when|then)\b")
_OPENING = 2000
_STEP = re.compile(r"(?i)[*_]*(given|when|then|and|but)\b")
_STORY = re.compile(r"(?i)\bP\d\b|user story|^US-?\d")
_NUMBER = re.compile(r"[^\d]{0,30}?(\d+(?:\.\d+)*[a-zA-Z]?)(?![a-zA-Z\d])")
_LABELLED = re.compile(rf"([^:\uff1a]{{1,30}}?)\s*{COLON}\s*(.+)")
_DELTA = re.compile(r"(ADDED|MODIFIED|REMOVED|RENAMED)\b")
_REMOVED = re.compile(r"(?i)\W*(?:removed\b|已?[删刪移]除|削除|삭제|удал|entfernt|.*\b(?:eliminad|removid|supprimé))")
_ACCEPTANCE = re.compile(r"(?i)accept|aceit|acepta|akzept|[验驗]收|受け?入|수용|인수|при[её]мк")


class Found(NamedTuple):
    """A criterion, and the blocks that it is made of."""

    key: str
    """Empty if nothing names it."""
    text: str
    blocks: list[Block]
    kind: Literal["default", "keep"] = "default"


def requirement_ids(document: Document) -> set[str]:
    """`FR-001` and its kin. Where no id has that prefix, the commonest prefix that is not another thing's stands in."""
    ids = {found.groups() for block in document.blocks if block.kind != "fence" and (found := _ID.match(block.text))}
    prefixes = Counter(prefix for prefix, _ in sorted(ids) if prefix not in ("SC", "CS", "US", "AC", "EC", "UC", "T"))
    chosen = next((prefix for prefix in ("FR", "RF", *dict(prefixes.most_common(1))) if prefix in prefixes), "")
    return {f"{prefix}-{number}" for prefix, number in ids if prefix == chosen}


def scenarios(document: Document) -> list[Found]:
    """Given, When and Then in a list, with the other items of that list."""
    found: list[Found] = []
    for section in (document.root, *(block for block in document.blocks if block.kind == "heading")):
        story = next((block for block in (section, *section.above()) if _is_story(block)), None)
        number = _NUMBER.match(re.sub(r"\bP\d\b", "", plain(story.text))) if story else None
        for blocks in _scenarios_in(section, is_story=story is not None):
            place = blocks[0].marker.rstrip(".)") if _is_numbered(blocks[0]) else ""
            key = f"US{number[1]}.{place}" if number else place and f"scenario {place}"
            found.append(Found(key, joined(blocks), blocks))
    return sorted(found, key=lambda scenario: scenario.blocks[0].start)


def acceptance(document: Document) -> list[Found]:
    """For a spec without scenarios: lines with an `AC` id, and the lists under a heading that speaks of acceptance."""

    def is_announced(block: Block) -> bool:
        headings = [above.text for above in block.above() if above.level > 1]
        return block.kind == "item" and any(_ACCEPTANCE.search(text) and "Checklist" not in text for text in headings)

    found = []
    for block in document.root.walk(skip=lambda block: block.kind == "item"):
        text = joined([block]) if block.kind in ("item", "row", "text") else ""
        if (own := _ID.match(text)) and own[1] == "AC":
            found.append(Found(f"AC-{own[2]}", text[own.end() :].strip("]|:\uff1a "), [block]))
        elif is_announced(block):
            found.append(Found("", text, [block]))
    return found


def _is_story(block: Block) -> bool:
    return block.level > 1 and bool(_STORY.search(block.text))


def _scenarios_in(holder: Block, *, is_story: bool) -> Iterator[list[Block]]:
    runs = list(_runs(holder))
    has_steps = any(_has_steps(blocks, is_story) for _, run in runs for blocks in run)
    for label, run in runs:
        stepped = {blocks[0] for blocks in run if _has_steps(blocks, is_story)}
        is_list, is_numbered = run[0][0].kind == "item", _is_numbered(run[0][0])
        is_labelled = label is not holder or not _is_story(holder)
        is_about_scenarios = is_story or "scenario" in label.text.lower()
        is_announced = is_list and is_about_scenarios and len(label.text) < 60 and _ACCEPTANCE.search(label.text)
        is_last = is_story and is_numbered and is_labelled and not has_steps and label.kind == "text"
        if is_announced or (is_numbered and 2 * len(stepped) >= len(run)) or (is_last and run is runs[-1][1]):
            if len(run) == 1 and not stepped and is_announced and plain(run[0][0].text).endswith(":"):
                continue
            yield from run
            continue
        for blocks in run:
            if blocks[0] in stepped:
                yield blocks
            elif blocks[0].children and not _ID.match(blocks[0].text):
                yield from _scenarios_in(blocks[0], is_story=False)


def _runs(holder: Block) -> Iterator[tuple[Block, list[list[Block]]]]:
    """Each list or paragraph with what introduces it. Steps that stand apart are joined to their first."""
    label = holder
    run: list[list[Block]] = []
    for block in holder.children:
        if block.kind not in ("item", "text"):
            continue
        step = _STEP.match(block.text)
        if run and step and _STEP.match(run[-1][0].text) and step[1].lower() != "given":
            is_complete = re.search(r"(?i)\bthen\b", joined(run[-1]))
            if step[1].lower() != "when" or not is_complete:
                run[-1].append(block)
                continue
        if run and (block.kind == "text" or run[-1][0].kind == "text"):
            if (
                block.kind == "item"
                and _GHERKIN.search(run[-1][0].text[:_OPENING])
                and plain(run[-1][-1].text).endswith(":")
            ):
                run[-1].append(block)
                continue
            yield label, run
            label, run = run[-1][0], []
        run.append([block])
    if run:
        yield label, run


def _has_steps(blocks: list[Block], is_story: bool) -> bool:
    first = blocks[0]
    if (own := _ID.match(first.text)) and own[1] in ("FR", "RF", "NFR", "SC"):
        return False
    text = joined(blocks)[:_OPENING]
    opening = plain(first.text) if first.kind == "text" or len(first.children) > 1 else text
    if (
        first.children
        and _STEP.match(first.children[0].text)
        and not _GHERKIN.search(first.children[0].text[:_OPENING])
    ):
        opening = text
    if _GHERKIN.search(text) and re.search(r"^.{0,120}?\b(?:Given|GIVEN)\b[^/]|^(?:When|WHEN)\b", opening):
        return first.kind == "item" or bool(re.search(r"(?i)\*\*given|^given", first.text))
    bold = _BOLD.findall(first.text)
    is_keywords = all(len(word) < 14 and not re.search(r"\d", word) for word in bold[:3])
    is_term = re.match(rf"\*\*[^*]+(?:{COLON}\*\*|\*\*\s*(?:{COLON}|[-\u2013\u2014(]))", first.text)
    enough = len(bold) >= (2 if is_story else 3)
    return first.text.startswith("**") and is_keywords and enough and not is_term and (is_story or _is_numbered(first))


def _is_numbered(block: Block) -> bool:
    return block.marker[:1].isdigit()


def is_delta(document: Document) -> bool:
    return any(block.parent and _DELTA.match(block.parent.text) for block in named_requirements(document))


def is_removed(block: Block) -> bool:
    return any(above.level == 2 and _REMOVED.match(above.text) for above in block.above())


def named_requirements(document: Document) -> list[Block]:
    """Headings such as `### Requirement: name`. A label counts if it stands over scenarios anywhere in the file."""
    headings = [block for block in document.blocks if block.kind == "heading" and block.level > 1]
    labels = {"requirement"} | {
        _label(block)
        for block in headings
        if block.level == 3 and block.parent
        if any(child.kind == "heading" and _label(child) for child in block.children) or _DELTA.match(block.parent.text)
    }
    return [
        block
        for block in headings
        if _label(block) in labels - {"", "scenario"}
        or (block.level == 3 and any(_label(child) == "scenario" for child in block.children))
    ]


def named_scenarios(document: Document) -> list[Found]:
    """Every heading under a requirement, and whatever else is labelled as a scenario."""
    requirements = set(named_requirements(document))

    def is_scenario(block: Block) -> bool:
        if block.kind == "heading" and block.parent in requirements and block not in requirements:
            return not any(_label(child) == "scenario" for child in block.children)
        return _label(block) == "scenario"

    found = []
    requirement = ""
    for block in document.root.walk(skip=is_scenario):
        if block in requirements:
            requirement = _name(block)
        elif is_scenario(block) and block.parent and not is_removed(block):
            steps = list(block.children)
            blocks = [block]
            if block.kind != "heading" and not steps:
                after = block.parent.children[block.parent.children.index(block) + 1 :]
                steps = list(takewhile(lambda step: step.kind == "item" and not is_scenario(step), after))
                blocks += steps
            text = ": ".join(filter(None, (_name(block), joined(steps))))
            found.append(Found(f"{requirement}/{_name(block)}", text, blocks))
    return found


def _label(block: Block) -> str:
    labelled = _LABELLED.match(plain(block.text)) if block.kind in ("heading", "text", "item") else None
    return re.sub(r"[\s\d.-]+$", "", labelled[1]).lower() if labelled else ""


def _name(block: Block) -> str:
    labelled = _LABELLED.match(plain(block.text))
    return labelled[2] if labelled else plain(block.text)


def numbered_requirements(document: Document) -> list[tuple[str, Block, list[Block]]]:
    """Headings such as `### Requirement 2`, each with its number and its acceptance lines."""
    numbered = {
        block: number[1]
        for block in document.blocks
        if block.kind == "heading" and block.level > 1 and (number := _NUMBER.match(plain(block.text)))
    }
    lines = {block: _acceptance_lines(block, numbered) for block in numbered}

    def word(block: Block) -> tuple[int, str]:
        return block.level, re.split(r"\d", plain(block.text))[0]

    words = {word(block) for block in numbered if lines[block] and word(block)[1]}
    return [(number, block, lines[block]) for block, number in numbered.items() if lines[block] or word(block) in words]


def _acceptance_lines(requirement: Block, numbered: dict[Block, str]) -> list[Block]:
    """The lists that are announced as such or are in EARS form, or else the first numbered one under a label."""
    inside = requirement.walk(skip=numbered.__contains__)
    lists: list[tuple[str, list[Block]]] = []
    for section in (requirement, *(block for block in inside if block.kind == "heading" and block not in numbered)):
        label = "" if section is requirement else section.text
        lists.append((label, []))
        for block in section.children:
            if block.kind == "item":
                lists[-1][1].append(block)
            elif block.kind == "text":
                lists.append((f"{label} {block.text}" if len(block.text) < 60 else label, []))
    lists = [(label, items) for label, items in lists if items]
    sure = [items for label, items in lists if _ACCEPTANCE.search(label) or "SHALL" in joined(items)]
    likely = [items for label, items in lists if label and _is_numbered(items[0])]
    return [item for items in sure or likely[:1] for item in items]


def has_kiro_layout(document: Document) -> bool:
    """A word and a number, over a story, over a label, over a numbered list."""
    return any(
        lines and _is_numbered(lines[0]) and not block.text[0].isdigit() and block.children[0].kind == "text"
        for _, block, lines in numbered_requirements(document)
    )


def clauses(document: Document) -> list[Found]:
    """Line M of requirement N is `N.M`. Markdown numbers a list of `1.`s by itself, and so does this."""
    found = []
    for number, _, lines in numbered_requirements(document):
        written = [line.marker.rstrip(".)") for line in lines]
        is_own = all(map(_is_numbered, lines)) and len(set(written)) > 1
        for place, (line, own) in enumerate(zip(lines, written, strict=True), 1):
            key = own if "." in own else f"{number}.{own if is_own else place}"
            found.append(Found(key, joined([line]), [line]))
    return found


def bug_clauses(document: Document) -> list[Found]:
    """`2.x` is expected and `3.x` must stay. `1.x` describes the defect, and is no criterion."""
    found = []
    for block in document.root.walk(skip=lambda block: block.kind == "item"):
        text = f"{block.marker} {joined([block])}" if _is_numbered(block) else joined([block])
        clause = re.match(r"(\d+)\.(\d+(?:\.\d+)*[a-z]?)[.:]?\s+(.+)", text) if block.kind in ("item", "text") else None
        if clause and clause[1] != "1":
            is_kept = clause[1] == "3" or "CONTINUE TO" in clause[3]
            found.append(Found(f"{clause[1]}.{clause[2]}", clause[3], [block], "keep" if is_kept else "default"))
    return found
