"""Sets a scratch project up once, and gives a copy to each later test that asks for the same."""

import shutil
import tempfile
from pathlib import Path

from specproof.store import layout


class Originals:
    def __init__(self, store):
        self._store, self._kept = store, {}

    def provide(self, folder, set_up, *arguments):
        """`set_up` may depend only on its arguments, the folder and what surrounds it."""
        if any(folder.root.iterdir()):
            set_up(*arguments)
            return
        around = _surroundings(folder)
        key = repr((arguments, around))
        if key in self._kept:
            shutil.copytree(self._kept[key], folder.root, symlinks=True, dirs_exist_ok=True)
            _refresh_indexes(folder)
            return
        set_up(*arguments)
        if _surroundings(folder) == around:
            self._kept[key] = Path(tempfile.mkdtemp(dir=self._store))
            shutil.copytree(folder.root, self._kept[key], symlinks=True, dirs_exist_ok=True)


def _surroundings(folder):
    """The variables, and the rest of the test's own temporary folder, without that folder's path."""
    top = folder.outside.parent
    variables = {name: value.replace(str(top), "") for name, value in folder.env.items()}
    paths = sorted(path for path in top.rglob("*") if folder.root not in path.parents)
    return variables, [(path.relative_to(top), path.is_file() and path.read_bytes()) for path in paths]


def _refresh_indexes(folder):
    """A copy has new inodes. Git would take every file for edited, and an edit that it misses could never show."""
    ours = layout.of(folder.root)
    indexes = {folder.root / ".git": folder.root / ".git/index", ours.local / "snapshots.git": ours.private / "index"}
    for git_dir, index in indexes.items():
        if index.exists():
            places = {"GIT_DIR": git_dir, "GIT_WORK_TREE": folder.root, "GIT_INDEX_FILE": index}
            folder.must("git", "update-index", "-q", "--refresh", env=places)
