"""Workflow files: the project's own come before ours."""

import difflib
from pathlib import Path

from specproof.model import ticket_text
from specproof.model.problems import Malformed, listing, refuse
from specproof.store import text
from specproof.store.layout import FOLDER, Layout
from specproof.system import shipped

WORKFLOWS = f"{FOLDER}/workflows"


def paths(layout: Layout) -> dict[str, Path]:
    folders = (shipped.FOLDER / "workflows", layout.root / WORKFLOWS)
    found = {ticket_text.role_name(path.stem): path for folder in folders for path in folder.glob("[!.]*.[mM][dD]")}
    return {name: found[name] for name in sorted(found) if name != "readme"}


def read(layout: Layout, typed: str) -> tuple[str, str]:
    """The file's name, for faults, and its text."""
    found, name = paths(layout), ticket_text.role_name(typed)
    path = found.get(name)
    for other in (layout.root / WORKFLOWS).glob("*.y*ml"):
        if ticket_text.role_name(other.stem) == name and not (path and path.parent == other.parent):
            message = f"a workflow is a Markdown outline; write {name}.md, with a heading and `role:` for each step"
            raise Malformed(1, message).refusal("outline", f"{WORKFLOWS}/{other.name}")
    if not path:
        close = difflib.get_close_matches(name, found, 1)
        message = f"there is no workflow {typed!r}; there are: {listing(found)}"
        step = f'specproof new "TITLE" --workflow {close[0]}' if close else "specproof roles"
        raise refuse("workflow.unknown", message, step)
    file = f"{WORKFLOWS}/{path.name}"
    try:
        return file, text.read(path, ticket_text.MAX_BYTES)
    except Malformed as fault:
        raise fault.refusal("outline", file) from None
