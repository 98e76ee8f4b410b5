"""Other tools' specs and tasks. A format is one module with a `read` function, and one line in `FORMATS`.

`read(path)` is given a project, a folder or a file. It returns the sources of its format there, or none.
"""

from importlib import import_module
from pathlib import Path

from specproof.model.imported import Source
from specproof.model.problems import Refusal, bounded, refuse

FORMATS = {
    "spec_kit": "Spec Kit",
    "openspec": "OpenSpec",
    "kiro": "Kiro",
    "task_master": "Task Master",
    "beads": "beads",
    "backlog": "Backlog.md",
    "document": "a requirements document",
}
_LAST_RESORT = "document"


def read(path: Path) -> list[Source]:
    """Every source there, of whichever formats. One that cannot be read does not stop the others."""
    if not (path.is_dir() or path.is_file()):
        raise refuse("import.missing", f"there is no file or folder {path}", "specproof import PATH")
    sources = [source for name in FORMATS if name != _LAST_RESORT for source in _read_as(name, path)]
    if not sources and path.is_file():
        sources = _read_as(_LAST_RESORT, path)
    if not any(source.entries for source in sources):
        if unreadable := dict.fromkeys(fault for source in sources for fault in source.faults):
            raise Refusal(*bounded(list(unreadable)))
        faults = [f"{each.place}: {each.why}"[:300] for source in sources for each in source.unplaced][:10]
        message = f"found nothing to import in {path}; the formats are {', '.join(FORMATS.values())}"
        step = "give the tool's project, folder or file, or a single document: specproof import PATH"
        raise refuse("import.unrecognised", "; ".join([message, *faults]), step)
    return sources


def _read_as(name: str, path: Path) -> list[Source]:
    try:
        sources: list[Source] = import_module(f"{__name__}.{name}").read(path)
    except Refusal as refusal:
        return [Source.unreadable(name, refusal.problems)]
    return sources
