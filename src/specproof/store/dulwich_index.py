"""An index of our own, in git's format, kept without the git program.

A file edited in the clock tick in which it was read keeps its stamp. As in git, an entry is therefore trusted only if
it is older than the index, and the index is dated to before its files were looked at.
"""

import hashlib
import io
import os
import re
import stat
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from dulwich.index import SerializedIndexEntry, read_index, write_index
from dulwich.object_format import SHA1, ObjectFormat
from dulwich.objects import ObjectID

from specproof.store.ignore_rules import IgnoreRules
from specproof.store.objects import EXECUTABLE, LINK, PLAIN, Entry, Files, object_id
from specproof.store.other_files import folders_holding, other_files
from specproof.store.plumbing import Folders
from specproof.store.trees import Trees
from specproof.system import files, listing

_WORD, _SECOND = 0xFFFFFFFF, 10**9
# Git refuses every name that some file system takes for its own folder.
_REFUSED = re.compile(r"(^|[/\\])(\.git|git~1)[. ]*([/\\:]|$)", re.I)


class Indexed(NamedTuple):
    entry: Entry
    raw: SerializedIndexEntry

    def has_stamp_of(self, status: os.stat_result) -> bool:
        """Git marks an entry that it doubts with a size of zero, so an empty file is always read."""
        raw = self.raw
        return bool(raw.size) and (raw.ctime, raw.mtime, raw.ino, raw.size) == _stamp(status)


@lru_cache(maxsize=4)
def parse_index(content: bytes, object_format: ObjectFormat = SHA1) -> Mapping[str, Indexed]:
    """One command reads the same index several times, and parsing is most of that cost."""
    return {
        os.fsdecode(raw.name): Indexed(Entry(f"{raw.mode:o}", raw.sha.decode()), raw)
        for raw in read_index(io.BytesIO(content), object_format)
    }


class DulwichIndex:
    def __init__(self, trees: Trees, folder: Path, file: Path) -> None:
        self._trees, self._folder, self._file = trees, folder, file
        content = file.read_bytes() if file.exists() else b""
        is_sound = _checksum(content[:-20]) == content[-20:]
        if content and not is_sound:
            file.unlink()
        self._held = dict(parse_index(content)) if is_sound else {}
        self._dated = file.stat().st_mtime_ns if is_sound else 0
        file.parent.mkdir(parents=True, exist_ok=True)
        clock = file.with_name("clock")
        clock.touch()
        self._opened_at = clock.stat().st_mtime_ns

    def files(self) -> Files:
        return {path: held.entry for path, held in self._held.items()}

    def write_tree(self) -> str:
        return self._trees.tree_of(self.files())

    def edited(self) -> list[str]:
        links = tuple(f"{name}/" for name in folders_holding(self._held) if os.path.islink(f"{self._folder}/{name}"))
        edited = [path for path, held in self._held.items() if path.startswith(links) or not self._is_as(held, path)]
        if self._held and not edited:
            self._date()
        return edited

    def take_in(self, fresh: Collection[str], gone: Collection[str]) -> None:
        for path in (*gone, *fresh):
            self._held.pop(path, None)
        for path in fresh:
            try:
                status = os.lstat(f"{self._folder}/{path}")
                if (mode := _mode(status)) and not _is_refused(path, mode):
                    self._hold(path, Entry(mode, self._trees.objects.write(self._read(path, mode))), status)
            except (FileNotFoundError, NotADirectoryError):
                continue
        if fresh or gone:
            self._save()

    def write_out(self, entries: Mapping[str, Entry | None]) -> None:
        self._trees.export({path: entry for path, entry in entries.items() if entry}, self._folder)
        for path, entry in entries.items():
            if entry:
                self._hold(path, entry, os.lstat(f"{self._folder}/{path}"))
            else:
                self._held.pop(path, None)
        if entries or not self._dated:
            self._save()

    def others(self, excludes: Sequence[str] = (), *, folders: Folders = "opened", below: str = "") -> list[str]:
        rules = IgnoreRules(self._folder, excludes, None)
        return other_files(self._folder, self._held, rules, folders=folders, below=below)

    def _is_as(self, held: Indexed, path: str) -> bool:
        try:
            status = os.lstat(f"{self._folder}/{path}")
            if _mode(status) != held.entry.mode:
                return False
            if held.has_stamp_of(status) and listing.changed_at(status) < self._dated:
                return True
            could_be_same = held.has_stamp_of(status) or not status.st_size
            return could_be_same and object_id(self._read(path, held.entry.mode)) == held.entry.blob
        except OSError:
            return False

    def _read(self, path: str, mode: str) -> bytes:
        file = f"{self._folder}/{path}"
        return os.readlink(os.fsencode(file)) if mode == LINK else Path(file).read_bytes()

    def _hold(self, path: str, entry: Entry, status: os.stat_result) -> None:
        ctime, mtime, inode, size = _stamp(status)
        raw = SerializedIndexEntry(
            name=os.fsencode(path),
            ctime=ctime,
            mtime=mtime,
            dev=status.st_dev,
            ino=inode,
            mode=int(entry.mode, 8),
            uid=status.st_uid,
            gid=status.st_gid,
            size=size,
            sha=ObjectID(entry.blob.encode()),
            flags=0,
            extended_flags=0,
        )
        self._held[path] = Indexed(entry, raw)

    def _save(self) -> None:
        buffer = io.BytesIO()
        write_index(buffer, sorted((held.raw for held in self._held.values()), key=lambda raw: raw.name), version=2)
        files.write(self._file, buffer.getvalue() + _checksum(buffer.getvalue()))
        self._date()

    def _date(self) -> None:
        os.utime(self._file, ns=(self._opened_at, self._opened_at))
        self._dated = self._opened_at


def _stamp(status: os.stat_result) -> tuple[tuple[int, int], tuple[int, int], int, int]:
    """The format has 32 bits for each number."""
    ctime, mtime = status.st_ctime_ns, status.st_mtime_ns
    return (
        (ctime // _SECOND & _WORD, ctime % _SECOND),
        (mtime // _SECOND & _WORD, mtime % _SECOND),
        status.st_ino & _WORD,
        status.st_size & _WORD,
    )


def _mode(status: os.stat_result) -> str:
    if stat.S_ISREG(status.st_mode):
        return EXECUTABLE if status.st_mode & stat.S_IXUSR else PLAIN
    return LINK if stat.S_ISLNK(status.st_mode) else ""


def _is_refused(path: str, mode: str) -> bool:
    return bool(_REFUSED.search(path)) or (mode == LINK and ".gitmodules" in path.lower().split("/"))


def _checksum(content: bytes) -> bytes:
    return hashlib.sha1(content, usedforsecurity=False).digest()
