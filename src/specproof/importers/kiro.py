"""Kiro: a folder with `requirements.md` or `bugfix.md`, `design.md` and `tasks.md` for each spec."""

import re
from pathlib import Path

from specproof.importers import feature_folders, features, spec_shapes, task_list
from specproof.importers.feature_folders import Folder
from specproof.importers.features import Part
from specproof.importers.markdown import Document
from specproof.model.imported import Source

_NUMBERS = re.compile(r"(?<![\w.-])(\d+(?:\.\d+)*[a-z]?)(?:\s?[-\u2013~\uff5e]\s?(\d+(?:\.\d+)?))?(?![A-Za-z\d])")
_OTHER_LABELS = re.compile(r"(?i)depend|依[赖賴存]|block|propert|estimat|time|prior|design|boundary|file|note|test")


def read(path: Path) -> list[Source]:
    return features.each("kiro", feature_folders.find(path, "kiro"), _source)


def _source(folder: Folder) -> Source:
    parts = [_requirements(document) for document in folder.documents("requirements.md", "bugfix.md")]
    parts += map(Part, folder.documents("design.md", "spec.md", "plan.md"))
    style = features.Tasks(task_list.NUMBERED, _cites, has_graph=True)
    return features.assemble("kiro", folder.nested_name, folder, parts, style, is_bug="bugfix.md" in folder.files)


def _requirements(document: Document) -> Part:
    if document.path.name.lower() == "bugfix.md" and (clauses := spec_shapes.bug_clauses(document)):
        return Part(document, clauses)
    clauses = spec_shapes.clauses(document) or spec_shapes.scenarios(document) or spec_shapes.acceptance(document)
    return Part(document, clauses, len(spec_shapes.numbered_requirements(document)))


def _cites(text: str) -> list[str]:
    """`_Requirements: 1.1, 2.3-2.5_` under any label, as long as it holds little but numbers."""
    cited: list[str] = []
    for label, value in spec_shapes.CITATION.findall(text):
        value = re.sub(r"\([^)]*\)|(?i:req[a-z]*-?)|\bR(?=\d)", "", re.sub(r"(?<=\d)[ .-]AC-?", ".", value))
        is_numbers = not re.search(r"[^\W\d]{4}", value) and not _OTHER_LABELS.search(label)
        if label.lower().startswith(("requi", "validates")) or (is_numbers and re.search(r"\d\.\d|^[\d, ]+$", value)):
            for first, last in _NUMBERS.findall(value):
                cited += _range(first, last) if last else [first]
    return cited


def _range(first: str, last: str) -> list[str]:
    (group, dot, start), (other, _, stop) = first.rpartition("."), last.rpartition(".")
    if other in ("", group) and start.isdigit() and len(start + stop) < 7:
        return [f"{group}{dot}{number}" for number in range(int(start), int(stop) + 1)]
    return [f"{first}-{last}"]
