"""The private git directory: byte-exact trees that can be compared, edited and merged.

It shares nothing with the user's repository, so it needs no write there and outlives their `git gc`.
"""

import hashlib
import os
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from specproof.store.layout import Layout
from specproof.system import locks
from specproof.system.git import WITHOUT_USER_CONFIG, Git, nul_separated, quoted_lines

EMPTY = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
LINK, EXECUTABLE, PLAIN = "120000", "100755", "100644"
BYTE_EXACT = b"* -text -eol -filter -ident -working-tree-encoding\n"


class Entry(NamedTuple):
    mode: str
    blob: str


Files = dict[str, Entry]
Changes = dict[str, tuple[Entry | None, Entry | None]]


class Merged(NamedTuple):
    tree: str
    conflicts: list[str]


def blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


def create_git_dir(path: Path) -> None:
    Git(path.parent, WITHOUT_USER_CONFIG).raw("init", "-q", "--bare", "--template=", "--object-format=sha1", str(path))
    with open(path / "config", "a", encoding="utf-8") as config:
        config.write("[core]\nlooseCompression = 1\n[gc]\nauto = 0\n")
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
        if tree not in self._files:
            if len(self._files) > 8:
                self._files = {EMPTY: {}}
            self._files[tree] = parse_listing(self.git.fields("ls-tree", "-r", "-z", tree))
        return self._files[tree]

    def changes(self, before: str, after: str) -> Changes:
        if before == after:
            return {}
        fields = iter(self.git.fields("diff-tree", "-r", "-z", "--no-renames", before, after))
        changes: Changes = {}
        for summary, path in zip(fields, fields, strict=True):
            old_mode, new_mode, old_blob, new_blob, status = summary[1:].split()
            changes[path] = (
                None if status == "A" else Entry(old_mode, old_blob),
                None if status == "D" else Entry(new_mode, new_blob),
            )
        return changes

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
        return {path: Entry(modes[path], blob) for path, blob in stored.items()}

    def export(self, tree: str, paths: Iterable[str], folder: Path) -> None:
        with self._scratch_index(tree) as git:
            git.using(GIT_WORK_TREE=folder).raw("checkout-index", "-z", "--stdin", stdin=nul_separated(paths))

    def edit(self, tree: str, entries: Mapping[str, Entry | None]) -> str:
        if not entries:
            return tree
        # Removals first, so that a file can take a folder's place.
        lines = sorted(f"{e.mode} {e.blob}\t{path}" if e else f"0 {'0' * 40}\t{path}" for path, e in entries.items())
        with self._scratch_index(tree) as git:
            git.raw("update-index", "-z", "--index-info", stdin=nul_separated(lines))
            return git.text("write-tree")

    def subtree(self, tree: str, folder: str) -> str:
        return (self.git.maybe("rev-parse", "-q", "--verify", f"{tree}:{folder}") or EMPTY) if folder else tree

    def with_subtree(self, tree: str, folder: str, subtree: str) -> str:
        """`tree` with `folder` replaced. The empty tree removes it."""
        name, _, deeper = folder.strip("/").partition("/")
        if not name:
            return subtree
        if deeper:
            subtree = self.with_subtree(self.subtree(tree, name), deeper, subtree)
        lines = [line for line in self.git.fields("ls-tree", "-z", tree) if line.partition("\t")[2] != name]
        lines += [f"040000 tree {subtree}\t{name}"] if subtree != EMPTY else []
        return self.git.text("mktree", "-z", stdin=nul_separated(lines))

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
        if base == ours and only is None:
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
        for path in _folder_clashes([p for p, e in entries.items() if e], [p for p in moved if moved[p][1]]):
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

    @contextmanager
    def _scratch_index(self, tree: str) -> Iterator[Git]:
        with tempfile.TemporaryDirectory() as folder:
            git = self.git.using(GIT_INDEX_FILE=Path(folder, "index"))
            git.raw("read-tree", tree)
            yield git


def parse_listing(lines: Iterable[str]) -> Files:
    """Reads `ls-tree -r`."""
    files = {}
    for line in lines:
        summary, _, path = line.partition("\t")
        files[path] = Entry(summary[:6], summary[summary.rindex(" ") + 1 :])
    return files


def _folder_clashes(theirs: Collection[str], ours: Collection[str]) -> list[str]:
    """Paths where one side has a file and the other a folder."""

    def above(path: str) -> list[str]:
        return [path[:index] for index, character in enumerate(path) if character == "/"]

    our_files, our_folders = set(ours), {folder for path in ours for folder in above(path)}
    return [path for path in theirs if path in our_folders or not our_files.isdisjoint(above(path))]
