"""The project's notes: Markdown that people and agents write, and that packets point to."""

from specproof.store.layout import FOLDER, Layout

NOTES = f"{FOLDER}/notes"
VISION, DESIGN, CONTRACTS = f"{NOTES}/vision.md", f"{NOTES}/design.md", f"{NOTES}/contracts"
BLUEPRINT, SHIPS = f"{NOTES}/blueprint.md", f"{NOTES}/ships"


def files(layout: Layout, folder: str = NOTES) -> list[str]:
    """Without the ships' notes, which would soon crowd out all others."""
    found = (path.relative_to(layout.root).as_posix() for path in (layout.root / folder).rglob("*.md"))
    return sorted(file for file in found if not file.startswith(f"{SHIPS}/"))
