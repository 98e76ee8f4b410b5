"""Walking a work tree for what an index does not hold, as `git ls-files --others` does."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from specproof.store.ignore_rules import IgnoreRules
from specproof.store.plumbing import Folders
from specproof.store.trees import folders_above


def other_files(
    top: Path, known: Collection[str], rules: IgnoreRules, *, folders: Folders = "opened", below: str = ""
) -> list[str]:
    """Paths are relative to `below`, which is empty or ends with a slash."""
    known_folders = folders_holding(known)

    def walk(folder: str) -> Iterator[str]:
        for entry in _entries(f"{top}/{folder}"):
            path = folder + entry.name
            if not entry.is_dir(follow_symlinks=False):
                if path not in known and (entry.is_symlink() or entry.is_file()) and not rules.match(path, False):
                    yield path
            elif not rules.match(path, True):
                yield from walk(f"{path}/") if path in known_folders else unknown_folder(path)

    def unknown_folder(path: str) -> Iterator[str]:
        is_repository = _is_repository(f"{top}/{path}/.git")
        if folders == "opened" and not is_repository:
            yield from walk(f"{path}/")
        elif path not in known and (is_repository or folders == "named" or any(walk(f"{path}/"))):
            yield f"{path}/"

    if below and rules.ignores(below[:-1], is_folder=True):
        return []
    return sorted(path.removeprefix(below) for path in walk(below))


def folders_holding(paths: Collection[str]) -> set[str]:
    parents = {path[: path.rfind("/") + 1] for path in paths}
    return {folder for parent in parents for folder in folders_above(parent)}


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return [entry for entry in os.scandir(folder) if entry.name != ".git"]
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return []


def _is_repository(git_dir: str) -> bool:
    if os.path.isfile(git_dir):
        named = os.fsdecode(Path(git_dir).read_bytes()).removeprefix("gitdir:").strip()
        return "\0" not in named and os.path.isfile(os.path.join(os.path.dirname(git_dir), named, "HEAD"))
    return all(os.path.exists(f"{git_dir}/{name}") for name in ("HEAD", "objects", "refs"))
