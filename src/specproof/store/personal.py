"""What is never committed: this clone's git grant, and the person's preferences for all projects."""

from pathlib import Path
from typing import NamedTuple

from specproof.store import documents
from specproof.store.layout import Layout
from specproof.system import user


class Choice(NamedTuple):
    meaning: str
    values: tuple[str, ...]
    """The first is the default."""
    is_grant: bool = False


CHOICES = {
    "git": Choice("May specproof commit, only read your repository, or not use it?", ("read", "commit", "off"), True),
    "experience": Choice("`new` adds a line of explanation to each refusal.", ("experienced", "new")),
}


def get(layout: Layout, key: str) -> str:
    value = _load(_path(layout, key)).get(key)
    return value if value in CHOICES[key].values and value else CHOICES[key].values[0]


def put(layout: Layout, key: str, value: str) -> None:
    path = _path(layout, key)
    documents.save(path, _load(path) | {key: value})


def _path(layout: Layout, key: str) -> Path:
    return layout.local / "grants.json" if CHOICES[key].is_grant else user.config_folder() / "preferences.json"


def _load(path: Path) -> dict[str, str]:
    return documents.load_state(path, dict[str, str], f"mend or delete {path}") if path.exists() else {}
