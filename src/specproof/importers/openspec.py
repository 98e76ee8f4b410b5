"""OpenSpec: a folder for each change, with its deltas under `specs/`, and a `spec.md` for each capability."""

import os
import re
from pathlib import Path

from specproof.importers import feature_folders, features, spec_shapes, task_list
from specproof.importers.feature_folders import Folder
from specproof.importers.features import Part
from specproof.importers.markdown import Document
from specproof.model.imported import Source, Unplaced
from specproof.model.problems import count

_DATE = re.compile(r"^(?:\d{4}-\d\d-\d\d-)+")
_STYLE = features.Tasks(task_list.NUMBERED, every_box=True)


def read(path: Path) -> list[Source]:
    folders = feature_folders.find(path, "openspec")
    archived = [folder for folder in folders if folder.path.parent.name == "archive"]
    if len(archived) == len(folders):
        archived = []
    left_out = {folder.path for folder in archived}
    sources = features.each("openspec", [folder for folder in folders if folder.path not in left_out], _source)
    if archived:
        archive = archived[0].path.parent
        changes = count(len(archived), "archived change")
        why = f"{changes} left out, as the main specs already hold the result; to have them, import {archive}"
        sources[0] = sources[0]._replace(unplaced=[*sources[0].unplaced, Unplaced(f"{archive}:1", why)])
    return sources


def _source(folder: Folder) -> Source:
    own = [_part(document, "") for document in folder.documents("spec.md")]
    if own and not {"proposal.md", "tasks.md"} & folder.files.keys() and not spec_shapes.is_delta(own[0].document):
        parts = [*own, *map(Part, folder.documents("design.md", "plan.md"))]
        return features.assemble("openspec", f"specs/{folder.nested_name}", folder, parts, _STYLE)
    parts = [*map(Part, folder.documents("proposal.md")), *own]
    for name in folder.files:
        if name.startswith("specs/") and name.endswith(".md"):
            capability = name.removeprefix("specs/").removesuffix(".md").removesuffix("/spec")
            parts += [_part(document, f"{capability}/") for document in folder.documents(name)]
    parts += map(Part, folder.documents("design.md", "plan.md"))
    name = _change(folder)
    return features.assemble("openspec", f"changes/{name}", folder._replace(name=name), parts, _STYLE)


def _part(document: Document, prefix: str) -> Part:
    found = [one._replace(key=prefix + one.key.rstrip(".")) for one in spec_shapes.named_scenarios(document)]
    return Part(document, found, len(spec_shapes.named_requirements(document)))


def _change(folder: Folder) -> str:
    """Archiving adds a date. It is part of the name only where an earlier change had the same name."""
    name = _DATE.sub("", folder.name)
    if name == folder.name:
        return name
    others = Path(os.path.abspath(folder.path)).parent.glob("????-??-??-*")
    return folder.name if any(_DATE.sub("", one.name) == name and one.name < folder.name for one in others) else name
