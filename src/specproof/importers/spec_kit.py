"""Spec Kit: a folder with `spec.md`, `plan.md` and `tasks.md` for each feature."""

import re
from pathlib import Path

from specproof.importers import feature_folders, features, spec_shapes, task_list
from specproof.importers.feature_folders import Folder
from specproof.importers.features import Part
from specproof.model.imported import Source


def read(path: Path) -> list[Source]:
    return features.each("spec_kit", feature_folders.find(path, "spec_kit"), _source)


def _source(folder: Folder) -> Source:
    parts = [
        Part(spec, spec_shapes.scenarios(spec) or spec_shapes.acceptance(spec), len(spec_shapes.requirement_ids(spec)))
        for spec in folder.documents("spec.md")
    ]
    parts += map(Part, folder.documents("plan.md", "design.md"))
    return features.assemble("spec_kit", folder.nested_name, folder, parts, features.Tasks(task_list.CODED, _cites))


def _cites(text: str) -> list[str]:
    tags = re.findall(r"\[(US[^\]]{1,40})\]", text.partition("\n")[0])
    return [f"US{number}" for tag in tags for number in re.findall(r"US-?(\d+[a-z]?)", tag)]
