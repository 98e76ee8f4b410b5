"""The private git directory: byte-exact trees that can be compared, edited and merged.

It shares nothing with the user's repository, so it needs no write there and outlives their `git gc`.
"""

import hashlib
import os
import re
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from specproof.store.layout import Layout
from specproof.system import locks
from specproof.system.git import WITHOUT_USER_CONFIG, Git, nul_separated, quoted_lines

EMPTY = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
LINK, EXECUTABLE, PLAIN, DIRECTORY = "120000", "100755", "100644", "40000"
DIFF_TREE = ("diff-tree", "-r", "-z", "--no-renames")
_REMEMBERED = 12
_TREE_ENTRY = re.compile(rb"(\d+) ([^\0]+)\0(.{20})", re.S)
BYTE_EXACT = b"* -text -eol -filter -ident -working-tree-encoding\n"


class Entry(NamedTuple):
    mode: str
    blob: str


Files = dict[str, Entry]
Changes = dict[str, tuple[Entry | None, Entry | None]]


class Merged(NamedTuple):
    tree: str
    conflicts: list[str]


def object_id(content: bytes, kind: bytes = b"blob") -> str:
    return hashlib.sha1(b"%b %d\0%b" % (kind, len(content), content), usedforsecurity=False).hexdigest()


def create_git_dir(path: Path) -> None:
    Git(path.parent, WITHOUT_USER_CONFIG).raw("init", "-q", "--bare", "--template=", "--object-format=sha1", str(path))
    with open(path / "config", "a", encoding="utf-8") as config:
        config.write("[core]\nlooseCompression = 1\npreloadIndex = false\n[gc]\nauto = 0\n")
    (path / "info").mkdir(exist_ok=True)
    (path / "info" / "attributes").write_bytes(BYTE_EXACT)


class Trees:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.path = layout.local / "snapshots.git"
        if not (self.path / "info" / "attributes").exists():
            layout.prepare()
            with locks.lock(layout.lock("snapshots")):
                create_git_dir(self.path)
        self.git = Git(self.path, WITHOUT_USER_CONFIG).using(GIT_DIR=self.path)
        self._files: dict[str, Files] = {EMPTY: {}}
        self._changes: dict[tuple[str, str], Changes] = {}

    def on(self, folder: Path, index: Path) -> Git:
        """Git with `folder` as its work tree. The caller holds the lock that guards `index`."""
        index.parent.mkdir(parents=True, exist_ok=True)
        Path(f"{index}.lock").unlink(missing_ok=True)
        return Git(folder, self.git.env).using(GIT_WORK_TREE=folder, GIT_INDEX_FILE=index)

    def has(self, tree: str) -> bool:
        return not self.git.attempt("cat-file", "-e", tree).returncode

    def keep(self, *trees: str) -> None:
        """Makes trees reachable, so that no garbage collection takes them."""
        with locks.lock(self._layout.lock("snapshots")):
            for tree in trees:
                (self.path / "refs" / "kept" / f"{tree}.lock").unlink(missing_ok=True)
            updates = "".join(f"update refs/kept/{tree} {tree}\n" for tree in set(trees))
            self.git.raw("update-ref", "--stdin", stdin=updates.encode())

    def files(self, tree: str) -> Files:
        """Listing a large tree reads thousands of objects, so it is derived from a known one where possible."""
        if tree not in self._files:
            known, listed = next(reversed(self._files.items()))
            listed = dict(listed)
            for path, (_, entry) in self.changes(known, tree).items():
                if entry:
                    listed[path] = entry
                else:
                    del listed[path]
            self.note_files(tree, listed)
        return self._files[tree]

    def note_files(self, tree: str, listed: Files) -> None:
        self._files = {EMPTY: {}} if len(self._files) > _REMEMBERED else self._files
        self._files[tree] = listed

    def changes(self, before: str, after: str) -> Changes:
        if before == after:
            return {}
        if (before, after) not in self._changes:
            self._changes = {} if len(self._changes) > _REMEMBERED else self._changes
            self._changes[before, after] = parse_changes(self.git.fields(*DIFF_TREE, before, after))
        return self._changes[before, after]

    def patch(self, before: str, after: str) -> bytes:
        return self.git.raw("diff-tree", "-r", "-p", "--binary", before, after)

    def read(self, blob: str) -> bytes:
        return self.git.raw("cat-file", "blob", blob)

    def read_many(self, blobs: Collection[str]) -> Iterator[tuple[str, bytes]]:
        ordered = list(blobs)
        for start in range(0, len(ordered), 100):
            batch = ordered[start : start + 100]
            output, position = self.git.raw("cat-file", "--batch", stdin="\n".join(batch).encode() + b"\n"), 0
            for blob in batch:
                content = output.index(b"\n", position) + 1
                position = content + int(output[position:content].split()[2]) + 1
                yield blob, output[content : position - 1]

    def store(self, content: bytes) -> str:
        return self.git.text("hash-object", "-w", "--no-filters", "--stdin", stdin=content)

    def store_files(self, folder: Path, modes: Mapping[str, str]) -> Files:
        links = {path for path in modes if (folder / path).is_symlink()}
        plain = [path for path in modes if path not in links]
        names = quoted_lines(str(folder / path) for path in plain)
        blobs = self.git.text("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=names).split()
        stored = dict(zip(plain, blobs, strict=True))
        stored |= {path: self.store(os.readlink(os.fsencode(folder / path))) for path in links}
        return {path: Entry(LINK if path in links else modes[path], blob) for path, blob in stored.items()}

    def export(self, entries: Files, folder: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            git = self.on(folder, Path(scratch, "index"))
            put_in_index(git, entries)
            git.raw("checkout-index", "--all")

    def edit(self, tree: str, entries: Mapping[str, Entry | None]) -> str:
        """Rewrites only the folders on the way to each path, so the cost follows the edit and not the tree."""
        if not entries:
            return tree
        edits: dict[str, dict[str, Entry | None]] = {"": {}}
        for path, entry in entries.items():
            folder, _, name = path.rpartition("/")
            edits.setdefault(folder, {})[name] = entry
            for above in folders_above(folder):
                edits.setdefault(above, {})
        contents = self._folders(tree, edits)
        made = []
        for folder in sorted(edits, key=len, reverse=True):
            listed = {name: entry for name, entry in (contents[folder] | edits[folder]).items() if entry}
            tree = _tree_id(listed)
            made += (
                [
                    *(
                        f"{e.mode} {'tree' if e.mode == DIRECTORY else 'blob'} {e.blob}\t{name}"
                        for name, e in listed.items()
                    ),
                    "",
                ]
                if listed
                else []
            )
            parent, _, name = folder.rpartition("/")
            # A file may be taking the place of a folder that has become empty.
            if folder and (listed or (name not in edits[parent] and contents[folder])):
                edits[parent][name] = Entry(DIRECTORY, tree) if listed else None
        self.git.raw("mktree", "-z", "--batch", stdin=nul_separated(made))
        return tree

    def _folders(self, tree: str, folders: Collection[str]) -> dict[str, Files]:
        """What each folder holds directly. `folders` includes all their parents."""
        contents: dict[str, Files] = {folder: {} for folder in folders}
        level = {"": tree}
        while level:
            read = dict(self.read_many(set(level.values())))
            for folder, id in level.items():
                found = _TREE_ENTRY.findall(read[id])
                contents[folder] = {os.fsdecode(name): Entry(mode.decode(), raw.hex()) for mode, name, raw in found}
            inner = ((f"{folder}/{name}".lstrip("/"), e) for folder in level for name, e in contents[folder].items())
            level = {path: entry.blob for path, entry in inner if entry.mode == DIRECTORY and path in contents}
        return contents

    def subtree(self, tree: str, folder: str) -> str:
        return (self.git.maybe("rev-parse", "-q", "--verify", f"{tree}:{folder}") or EMPTY) if folder else tree

    def with_subtree(self, tree: str, folder: str, subtree: str) -> str:
        """`tree` with `folder` replaced. The empty tree removes it."""
        entry = None if subtree == EMPTY else Entry(DIRECTORY, subtree)
        return self.edit(tree, {folder.rstrip("/"): entry}) if folder else subtree

    def merge(
        self,
        base: str,
        ours: str,
        theirs: str,
        *,
        only: Collection[str] | None = None,
        on_conflict: Literal["ours", "theirs", "mark"] = "ours",
    ) -> Merged:
        """Applies the change from `base` to `theirs` on top of `ours`."""
        if base == ours and (only is None or all(path in only for path in self.changes(base, theirs))):
            return Merged(theirs, [])
        wanted = {p: pair for p, pair in self.changes(base, theirs).items() if only is None or p in only}
        moved = self.changes(base, ours) if wanted else {}
        entries: dict[str, Entry | None] = {}
        conflicts = []
        for path, (old, new) in wanted.items():
            current = moved[path][1] if path in moved else old
            if current == old:
                entries[path] = new
            elif current != new:
                merged, is_clean = self._merge_file(old, current, new)
                conflicts += [] if is_clean else [path]
                if is_clean or on_conflict == "mark":
                    entries[path] = merged or new
                elif on_conflict == "theirs":
                    entries[path] = new
        for path in _folder_clashes(
            [p for p, e in entries.items() if e],
            [p for p in moved if moved[p][1] and not (p in entries and not entries[p])],
        ):
            conflicts.append(path)
            if on_conflict == "ours":
                del entries[path]
        return Merged(self.edit(ours, entries), sorted(conflicts))

    def _merge_file(self, base: Entry | None, ours: Entry | None, theirs: Entry | None) -> tuple[Entry | None, bool]:
        if ours is None or theirs is None or LINK in (ours.mode, theirs.mode):
            return None, False
        with tempfile.TemporaryDirectory() as folder:
            sides = {"latest": ours, "before": base, "change": theirs}
            for name, entry in sides.items():
                Path(folder, name).write_bytes(self.read(entry.blob) if entry else b"")
            done = Git(Path(folder), WITHOUT_USER_CONFIG).attempt("merge-file", "-p", *sides)
        if not 0 <= done.returncode < 128:
            return None, False
        mode = ours.mode if base and base.mode == theirs.mode else theirs.mode
        return Entry(mode, self.store(done.stdout)), not done.returncode


def put_in_index(git: Git, entries: Mapping[str, Entry | None], null_id: str = "0" * 40) -> None:
    # Removals sort first, so that a file can take a folder's place.
    lines = sorted(f"{e.mode} {e.blob}\t{path}" if e else f"0 {null_id}\t{path}" for path, e in entries.items())
    git.raw("update-index", "-z", "--index-info", stdin=nul_separated(lines))


def parse_changes(output: Iterable[str]) -> Changes:
    """Reads git's raw diff format."""
    fields = iter(output)
    changes: Changes = {}
    for summary, path in zip(fields, fields, strict=True):
        old_mode, new_mode, old_blob, new_blob, status = summary[1:].split()
        changes[path] = (
            None if status == "A" else Entry(old_mode, old_blob),
            None if status == "D" else Entry(new_mode, new_blob),
        )
    return changes


def folders_above(path: str) -> list[str]:
    return [path[:index] for index, character in enumerate(path) if character == "/"]


def _tree_id(listed: Files) -> str:
    """Known without asking git, so that one call can write a folder together with all that it holds."""
    rows = [(os.fsencode(name), entry) for name, entry in listed.items()]
    rows.sort(key=lambda row: row[0] + b"/" * (row[1].mode == DIRECTORY))
    return object_id(
        b"".join(b"%b %b\0%b" % (e.mode.encode(), name, bytes.fromhex(e.blob)) for name, e in rows), b"tree"
    )


def _folder_clashes(theirs: Collection[str], ours: Collection[str]) -> list[str]:
    """Paths where one side has a file and the other a folder."""
    our_files, our_folders = set(ours), {folder for path in ours for folder in folders_above(path)}
    return [path for path in theirs if path in our_folders or not our_files.isdisjoint(folders_above(path))]
