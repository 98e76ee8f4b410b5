"""The list of a checkout's files, remembered between commands.

Asking git which files are untracked makes it open every folder, which on a large tree is a third of a query of the
code map. The list can only change if a folder gains or loses an entry, or a file that holds rules is edited.
"""

from __future__ import annotations

import marshal
import os
import time
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from specproof.store import layout as layouts
from specproof.store.layout import FOLDER, Layout
from specproof.system import files, folders, listing

if TYPE_CHECKING:
    from specproof.store.snapshots import Snapshots

_NEVER_LISTED = (".git", "__pycache__", "node_modules")
# By path: its time of change, and for a folder a checksum of its entries.
Watched = dict[str, tuple[int, int]]


def listed(layout: Layout, open_snapshots: Callable[[], Snapshots]) -> list[str]:
    """Without our own folder. Some of the files may have been deleted."""
    memo = layout.local / "cache" / f"files-{layout.checkout}"
    with suppress(OSError, zlib.error):
        root, watched, paths = marshal.loads(zlib.decompress(memo.read_bytes()))
        if root == str(layout.root) and all(_is_as_it_was(path, *known) for path, known in watched.items()):
            return list(paths.split("\0")[:-1])
    snapshots, started = open_snapshots(), time.time_ns()
    found = [path for path in snapshots.listed() if not path.startswith(f"{FOLDER}/")]
    watched = _watched(layout, snapshots, found)
    # Whatever changed while git was looking may or may not be in its answer.
    if all(changed < started and listing.is_settled(changed, started) for changed, _ in watched.values()):
        content = marshal.dumps((str(layout.root), watched, "".join(f"{path}\0" for path in found)))
        with suppress(OSError):
            files.write(memo, zlib.compress(content, 1))
    return found


def _is_as_it_was(path: str, changed: int, entries: int) -> bool:
    # Saving a file by renaming touches its folder, and leaves the entries as they were.
    return _changed_at(path) == changed or (bool(entries) and _checksum(_entries(path)) == entries)


def _watched(layout: Layout, snapshots: Snapshots, found: Iterable[str]) -> Watched:
    rules = [
        *(folder / ".gitignore" for folder in layout.root.parents),
        *snapshots.rule_files(),
        *(layouts.git_files(layout.top) if layout.top else ()),
        Path.home() / ".gitconfig",
        folders.config() / "preferences.json",
        layout.local / "grants.json",
    ]
    watched: Watched = {str(file): (_changed_at(str(file)), 0) for file in rules}
    in_use = {path[:index] for path in found for index, character in enumerate(path) if character == "/"}
    level = [""]
    while level:
        inner = []
        for folder in level:
            path = f"{layout.root}/{folder}"
            changed, entries = _changed_at(path), _entries(path)
            watched[path] = (changed, _checksum(entries))
            watched |= {f"{path}.gitignore": (_changed_at(f"{path}.gitignore"), 0)} if ".gitignore" in entries else {}
            if folder[:-1] in in_use or "pyvenv.cfg" not in entries:
                inner += [folder + name for name in entries if name.endswith("/") and folder + name != f"{FOLDER}/"]
        unused = {name[:-1] for name in inner} - in_use
        skipped = {name for name in unused if name.rpartition("/")[2] in _NEVER_LISTED}
        skipped.update(snapshots.ignored_now(unused - skipped) if unused - skipped else ())
        level = [name for name in inner if name[:-1] not in skipped]
    return watched


def _changed_at(path: str) -> int:
    try:
        return int(listing.changed_at(os.stat(path)))
    except OSError:
        return 0


def _entries(path: str) -> list[str]:
    try:
        return sorted(entry.name + "/" * entry.is_dir(follow_symlinks=False) for entry in os.scandir(path))
    except OSError:
        return []


def _checksum(entries: Iterable[str]) -> int:
    return zlib.crc32(os.fsencode("\0".join(entries))) + 1
