"""Finding the folders of Spec Kit, OpenSpec and Kiro. They share file names, so one place decides whose a folder is."""

import os
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from specproof.importers import markdown, spec_shapes, tracker
from specproof.importers.markdown import Document
from specproof.model.problems import Refusal, refuse

_MAIN = ("proposal.md", "spec.md", "requirements.md", "bugfix.md", "tasks.md")
_OWN = (*_MAIN, "plan.md", "design.md")
_TOOLS = (".kiro", ".specify", "openspec")
_HOLDERS = (*_TOOLS, "specs", "changes")
_SHELVES = ("archive", "archived", "_archive", "done", "completed")
_SKIPPED = ("node_modules", "templates", "schemas", "steering", "memory")


class Folder(NamedTuple):
    path: Path
    name: str
    files: dict[str, Path]
    """By their path from the folder, in lower case. A lone file has the name that its format would give it."""
    with_tasks: bool = True
    """False if the user named one file, and not the list of tasks."""

    @property
    def nested_name(self) -> str:
        """With the groups between it and `specs/`, since two groups may use one name."""
        *above, own = Path(os.path.abspath(self.path)).parts[-4:] or ("",)
        if own != self.name or "specs" not in above:
            return self.name
        groups = above[len(above) - above[::-1].index("specs") :]
        return "/".join([*(group for group in groups if group not in _SHELVES), own])

    def documents(self, *names: str) -> list[Document]:
        files = [self.files[name] for name in names if name in self.files]
        for file in files:
            if _leads_out(file, self.path):
                message = f"{file}:1: this links to a file outside its folder"
                raise refuse("import.malformed", message, f"replace {file} with a copy of that file")
        return list(map(markdown.load, files))


def find(path: Path, format: str) -> list[Folder]:
    path = Path(os.path.normpath(path))
    found = _around(path) if path.is_file() else _within(path, 0) if path.is_dir() else ()
    return [folder for owner, folder in found if owner == format]


def _around(file: Path) -> Iterator[tuple[str, Folder]]:
    name = file.name.lower()
    if name in _OWN:
        folder = _change_above(file.parent) or file.parent
        if (owner := _owner(folder)) and not _is_project(folder):
            yield owner, _folder(folder)._replace(with_tasks=name == "tasks.md")
            return
    if file.suffix.lower() in (".md", ".markdown") and not name.startswith("readme"):
        owner, role = _by_shape(markdown.load(file))
        if owner:
            key = _name(file.parent) if name in _OWN else file.stem
            yield owner, Folder(file.parent, key, {role: file}, with_tasks=role == "tasks.md")


def _within(path: Path, depth: int) -> Iterator[tuple[str, Folder]]:
    if depth == 0 and (change := _change_above(path)):
        yield "openspec", _folder(change)._replace(with_tasks=False)
        return
    owner = "" if _is_project(path) and _holds_features(path) else _owner(path)
    if owner:
        yield owner, _folder(path)
        if owner == "openspec" and "spec.md" not in _names(path):
            return
    # Outside the tools' own folders, a search of the whole project would find other people's examples and fixtures.
    is_held = any(part in _HOLDERS for part in Path(os.path.abspath(path)).parts[-depth - 1 :])
    for child in _children(path):
        if not child.is_dir() or child.is_symlink() or child.name in _SKIPPED:
            continue
        is_visible = not child.name.startswith(".") and _name(path) not in _TOOLS
        if child.name in _HOLDERS or (is_visible and (is_held or (depth == 0 and not owner))):
            yield from _within(child, depth + 1)


def _is_project(path: Path) -> bool:
    return any(name in _names(path) for name in (*_TOOLS, ".git"))


def _holds_features(path: Path) -> bool:
    return any(name in _names(path) for name in (*_TOOLS, "specs"))


def _change_above(path: Path) -> Path | None:
    """The OpenSpec change whose `specs/` this is, or lies in."""
    whole = Path(os.path.abspath(path))
    for steps, folder in enumerate((whole, *whole.parents)[:5], 1):
        if folder.name == "specs":
            change = Path(os.path.normpath(path.joinpath(*[".."] * steps)))
            is_marked = {"proposal.md", ".openspec.yaml"} & _names(change).keys() and not _is_project(change)
            return change if is_marked or _is_in_changes(folder.parent) else None
    return None


def _is_in_changes(path: Path) -> bool:
    above = Path(os.path.abspath(path)).parts[:-1]
    return above[-1:] == ("changes",) or above[-2:] == ("changes", "archive")


def _owner(path: Path) -> str:
    names, above = _names(path), Path(os.path.abspath(path)).parts[:-1]
    main = [names[name] for name in _MAIN if name in names]
    in_changes = _is_in_changes(path)
    if ".config.kiro" in names or above[-2:] == (".kiro", "specs"):
        if "spec.md" not in names and (main or "design.md" in names):
            return "kiro"
    elif ".openspec.yaml" in names or (in_changes and "openspec" in above and (main or "specs" in names)):
        return "openspec"
    if "proposal.md" in names and not {"spec.md", "requirements.md"} & names.keys():
        headings = {markdown.plain(block.text).lower() for block in _glance(names["proposal.md"]).blocks}
        if in_changes or "tasks.md" in names or "specs" in names or {"why", "what changes"} <= headings:
            return "openspec"
    if "spec.md" in names and ("openspec", "specs") in pairwise(above):
        return "openspec"
    for file in main:
        if owner := _by_shape(_glance(file), is_named=True)[0]:
            return owner
    usual = len({"spec.md", "plan.md", "tasks.md"} & names.keys())
    if usual == 3 or (re.match(r"\d{3,}-", _name(path)) and (usual == 2 or "spec.md" in names)):
        return "spec_kit"
    if {"requirements.md", "design.md", "tasks.md"} <= names.keys():
        return "kiro"
    deltas = map(_glance, path.glob("specs/*/spec.md"))
    return "openspec" if not _is_project(path) and any(map(spec_shapes.is_delta, deltas)) else ""


def _glance(file: Path) -> Document:
    """Enough to tell whose it is. Its faults matter only if it turns out to be part of a source."""
    try:
        return markdown.load(file)
    except Refusal:
        return Document(file, tracker.opening(file))


def _by_shape(document: Document, *, is_named: bool = False) -> tuple[str, str]:
    """The format and the usual name of a file. One under another name must leave no doubt, as it may be a PRD."""
    name = document.path.name.lower()
    is_spec, is_kiro = is_named and name == "spec.md", is_named and name in ("requirements.md", "bugfix.md")
    if name != "tasks.md":
        titled = document.title().lower().startswith("feature specification")
        stories = spec_shapes.scenarios(document)
        numbered = spec_shapes.requirement_ids(document)
        named = spec_shapes.named_scenarios(document)
        english = [block for block in spec_shapes.named_requirements(document) if block.text.startswith("Requirement:")]
        if not titled and (spec_shapes.is_delta(document) or (english and named) or (is_spec and english)):
            return "openspec", "spec.md"
        in_stories = any(found.key.startswith("US") for found in stories)
        if (is_spec and (titled or numbered or in_stories)) or (numbered and titled and stories):
            return "spec_kit", "spec.md"
        if is_spec and named:
            return "openspec", "spec.md"
        clauses = spec_shapes.clauses(document)
        signs = (2 * sum("SHALL" in one.text for one in clauses) > len(clauses), spec_shapes.has_kiro_layout(document))
        if all(signs) or (is_kiro and any(signs)):
            return "kiro", "requirements.md"
        if is_kiro and name == "bugfix.md" and spec_shapes.bug_clauses(document):
            return "kiro", "bugfix.md"
    if "task" not in name:
        return "", ""
    boxes = [markdown.plain(block.text) for block in document.blocks if block.box is not None]
    cites = any(spec_shapes.CITATION.search(block.text) for block in document.blocks)
    for owner, start in (("spec_kit", r"T\d{3}"), ("kiro", r"\d+\. "), ("openspec", r"\d+\.\d+ ")):
        if 4 * sum(bool(re.match(start, text)) for text in boxes) > len(boxes) * (owner != "kiro"):
            return "kiro" if cites and owner == "openspec" else owner, "tasks.md"
    return "", ""


def _folder(path: Path) -> Folder:
    files: dict[str, Path] = {}
    for parent, folders, names in os.walk(path):
        is_deep = len(Path(parent).relative_to(path).parts) > 4
        folders[:] = sorted(name for name in folders if not (is_deep or name.startswith(".") or name == "node_modules"))
        for file in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            if file.name.lower() in _OWN or not _leads_out(file, path):
                files[file.relative_to(path).as_posix().lower()] = file
    return Folder(path, _name(path), files)


def _leads_out(file: Path, folder: Path) -> bool:
    """A link could bring any of the user's files into a ticket."""
    return file.is_symlink() and not Path(os.path.realpath(file)).is_relative_to(folder.resolve())


def _name(path: Path) -> str:
    return Path(os.path.abspath(path)).name


def _names(path: Path) -> dict[str, Path]:
    return {child.name.lower(): child for child in _children(path)}


def _children(path: Path) -> list[Path]:
    try:
        return sorted(path.iterdir())
    except OSError:
        return []
