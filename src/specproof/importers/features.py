"""Putting a feature together from the files of its folder, so that no text is lost."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from specproof.importers import task_links, task_list
from specproof.importers.feature_folders import Folder
from specproof.importers.markdown import Document, span
from specproof.importers.spec_shapes import COLON, Found
from specproof.model.imported import Entry, Line, Source, Unplaced
from specproof.model.problems import Refusal

_LABEL = re.compile(r"(?i)acceptance criteria:?")

Cites = Callable[[str], list[str]]
"""From a task's text to the keys that it cites. A key stands for itself and for all that continue it after a dot."""


class Part(NamedTuple):
    """A file of a feature."""

    document: Document
    criteria: Sequence[Found] = ()
    requirements: int = 0


class Tasks(NamedTuple):
    """How a format writes its tasks."""

    ids: re.Pattern[str]
    cites: Cites = lambda _: []
    every_box: bool = False
    has_graph: bool = False


def each(format: str, folders: Sequence[Folder], read: Callable[[Folder], Source]) -> list[Source]:
    """A folder with a file that cannot be read is left out whole, since half a spec would remove criteria."""
    sources = []
    for folder in folders:
        try:
            sources.append(read(folder))
        except Refusal as refusal:
            sources.append(Source.unreadable(format, refusal.problems))
    return sources


def assemble(format: str, key: str, folder: Folder, parts: list[Part], style: Tasks, *, is_bug: bool = False) -> Source:
    criteria: dict[str, Line] = {}
    keys = task_list.Keys()
    texts: list[tuple[Document, str]] = []
    unplaced: list[Unplaced] = []
    for document, found, _ in parts:
        for one in found:
            own = keys.take(one.key, one.text)
            criteria[own] = Line(own, one.text, one.kind)
        taken = {block for one in found for block in one.blocks}
        holders = {block.parent for block in taken if block.parent}
        taken |= {one for one in holders if _LABEL.fullmatch(one.text) and taken.issuperset(one.children)}
        texts.append((document, document.rest(map(span, taken))))
        if document.path.name.lower() == "proposal.md":
            unplaced += task_list.loose_boxes(document, document.blocks, "scenarios")
    tasks: list[Entry] = []
    for document in folder.documents("tasks.md"):
        listed = task_list.read(document, style.ids, every_box=style.every_box)
        texts.append((document, listed.rest))
        if folder.with_tasks:
            tasks, unlinked = task_links.linked(document, listed, has_graph=style.has_graph)
            unplaced += listed.unplaced + unlinked
            cited = [style.cites(task.text) if criteria else [] for task in listed.tasks]
            tasks = _covering(tasks, cited, list(criteria), unplaced)
    place = texts[0][0].place() if texts else f"{folder.path}:1"
    if not criteria:
        unplaced.append(Unplaced(place, "no scenario or acceptance line was found, so it has no criteria"))
    feature = Entry(
        task_list.FEATURE,
        _title(folder, [document for document, _ in texts]),
        place,
        folder.name,
        "issue" if is_bug else "feature",
        is_task=False,
        body=_body(folder, texts),
        criteria=tuple(criteria.values()),
        requirements=sum(part.requirements for part in parts),
    )
    is_whole = folder.with_tasks and bool(parts)
    return Source(format, key, [feature, *tasks], list(dict.fromkeys(unplaced)), is_whole)


def _covering(tasks: list[Entry], cited: list[list[str]], keys: list[str], unplaced: list[Unplaced]) -> list[Entry]:
    under: dict[str, list[str]] = {}
    for key in keys:
        for end in (*(dot.start() for dot in re.finditer(r"\.", key)), len(key)):
            under.setdefault(key[:end], []).append(key)
    covering = []
    for task, names in zip(tasks, cited, strict=True):
        if unknown := [name for name in names if name not in under]:
            unplaced.append(Unplaced(task.place, "this cites something that is not a criterion", ", ".join(unknown)))
        covering.append(
            task._replace(covers=tuple(dict.fromkeys(key for name in names for key in under.get(name, ()))))
        )
    return covering


def _title(folder: Folder, documents: list[Document]) -> str:
    """What follows the label in the first file's title. A title with no label often names only the kind of file."""
    title = documents[0].title() if documents else ""
    labelled = re.fullmatch(rf"[^:\uff1a]{{1,30}}{COLON}\s*(.+)", title)
    name = re.sub(r"[-_]+", " ", re.sub(r"^[\d-]+-", "", folder.name)).strip()
    return labelled[1] if labelled else name[:1].upper() + name[1:] or title or "Untitled feature"


def _body(folder: Folder, texts: list[tuple[Document, str]]) -> str:
    def name(document: Document) -> str:
        return document.path.relative_to(folder.path).as_posix()

    sections = [f"From `{name(document)}`:\n\n{_closed(document, text)}" for document, text in texts if text]
    read = {document.path for document, _ in texts}
    others = [f"`{file.relative_to(folder.path).as_posix()}`" for file in folder.files.values() if file not in read]
    more = f" and {len(others) - 50:,} more" if len(others) > 50 else ""
    return "\n\n".join(
        [*sections, *([f"Other files in its folder: {', '.join(others[:50])}{more}."] if others else [])]
    )


def _closed(document: Document, text: str) -> str:
    """A fence left open at the end of one file would swallow the next."""
    last = document.blocks[-1] if document.blocks else None
    fence = re.search(r"`{3,}|~{3,}", document.lines[last.start]) if last and last.kind == "fence" else None
    return f"{text}\n{fence[0]}" if fence and not text.endswith(fence[0]) else text
