"""Reading the user's repository without the git program. Nothing here writes to it."""

import os
import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from dulwich.errors import FileFormatException, NotGitRepository
from dulwich.index import EXTENDED_FLAG_SKIP_WORKTREE, FLAG_VALID, UnsupportedIndexFormat
from dulwich.object_store import iter_tree_contents
from dulwich.objects import Commit, ObjectID
from dulwich.refs import HEADREF
from dulwich.repo import Repo, UnsupportedExtension, UnsupportedVersion

from specproof.model.problems import Problem, Refusal
from specproof.store.dulwich_index import Indexed, parse_index
from specproof.store.ignore_rules import IgnoreRules
from specproof.store.layout import FOLDER
from specproof.store.objects import LINK, Entry, Files
from specproof.store.other_files import other_files
from specproof.store.trees import Trees
from specproof.system import git

_SUBMODULE = "160000"
_UNREADABLE = (
    FileFormatException,
    KeyError,
    NotGitRepository,
    UnsupportedExtension,
    UnsupportedIndexFormat,
    UnsupportedVersion,
    ValueError,
    struct.error,
)


class Head(NamedTuple):
    files: Files
    """By the ids of the user's repository."""
    committed_at: int


class DulwichRepository:
    """The repository that holds `folder`. Paths are relative to that folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        with self._reading():
            self._repo = Repo.discover(folder)
            self._config = self._repo.get_config_stack()
            self._top = Path(self._repo.path).resolve()
            self._prefix = "".join(f"{name}/" for name in folder.resolve().relative_to(self._top).parts)

    def tracked(self) -> dict[str, Indexed]:
        return {path.removeprefix(self._prefix): held for path, held in self._index().items() if self._is_inside(path)}

    def untracked(self, excludes: Sequence[str]) -> list[str]:
        return other_files(self._top, self._index(), self._rules(excludes), below=self._prefix)

    def ignores_folder(self) -> bool:
        rules = self._rules(())
        is_ignored = bool(self._prefix) and rules.ignores(self._prefix, is_folder=True)
        return is_ignored and not self.tracked()

    def ignore_files(self) -> list[Path]:
        return [global_ignore_file(self._top), Path(self._repo.commondir(), "info", "exclude")]

    def position(self) -> tuple[str, str]:
        """HEAD's commit and its branch, where it has them."""
        with self._reading():
            names, id = self._repo.refs.follow(HEADREF)
            return os.fsdecode(id or b""), os.fsdecode(names[-1]) if len(names) > 1 else ""

    def head(self) -> Head | None:
        with self._reading():
            if not (id := self._repo.refs.follow(HEADREF)[1]):
                return None
            commit = self._repo[id]
            assert isinstance(commit, Commit)
            listed = {
                os.fsdecode(item.path): Entry(f"{item.mode:o}", item.sha.decode())
                for item in iter_tree_contents(self._repo.object_store, commit.tree)
            }
        inside = {path.removeprefix(self._prefix): entry for path, entry in listed.items() if self._is_inside(path)}
        return Head(inside, commit.commit_time)

    def as_source(self, head: Head, trees: Trees, checkout: str, earlier: Callable[[], str]) -> str:
        """HEAD's source as the bytes that a checkout of it would hold, in the private store.

        `checkout` is a snapshot of the work tree, which supplies every file that git would call unchanged. Filters
        cannot be run here, so the `earlier` snapshot supplies a filtered file that has been edited.
        """
        current, tracked = trees.files(checkout), self.tracked()
        submodules = tuple(f"{path}/" for path, entry in head.files.items() if entry.mode == _SUBMODULE)
        modes_count = self._config.get_boolean(b"core", b"fileMode", True)
        source = {path: entry for path, entry in current.items() if path.startswith(submodules)}
        for path, entry in head.files.items():
            if entry.mode == _SUBMODULE or path.startswith(f"{FOLDER}/"):
                continue
            now, held = current.get(path), tracked.get(path)
            if held and (held.raw.flags & FLAG_VALID or held.raw.extended_flags & EXTENDED_FLAG_SKIP_WORKTREE):
                source |= {path: now} if now else {}
                continue
            held = held if held and held.entry.blob == entry.blob else None
            if now and (now.blob == entry.blob or (held and self._is_untouched(path, held))):
                blob = now.blob
            elif (content := self._checked_out(entry, held)) is not None:
                blob = trees.objects.write(content)
            elif known := trees.files(earlier()).get(path) or now:
                blob = known.blob
            else:
                continue
            source[path] = Entry(
                entry.mode if modes_count or not now or LINK in (entry.mode, now.mode) else now.mode, blob
            )
        return trees.edit(checkout, {path: source.get(path) for path, _ in source.items() ^ current.items()})

    def _is_untouched(self, path: str, held: Indexed) -> bool:
        status = os.lstat(self._folder / path)
        return held.has_stamp_of(status) and status.st_ctime_ns < os.stat(self._repo.index_path()).st_mtime_ns

    def _checked_out(self, entry: Entry, held: Indexed | None) -> bytes | None:
        """The index remembers a file's size on disk, which shows how git converted it. None if by a filter."""
        with self._reading():
            content = self._repo.object_store[ObjectID(entry.blob.encode())].as_raw_string()
        if not held or not held.raw.size:
            return content
        return next((form for form in (content, content.replace(b"\n", b"\r\n")) if len(form) == held.raw.size), None)

    def _index(self) -> Mapping[str, Indexed]:
        file = Path(self._repo.index_path())
        if not file.exists():
            return {}
        with self._reading():
            content = file.read_bytes()
            # A split index keeps most of its entries in a second file, which it names by its id.
            shared = [path for path in file.parent.glob("sharedindex.*") if bytes.fromhex(path.suffix[1:]) in content]
            parts = [parse_index(part, self._repo.object_format) for part in (*map(Path.read_bytes, shared), content)]
        return {path: held for part in parts for path, held in part.items() if path}

    def _is_inside(self, path: str) -> bool:
        return path.startswith(self._prefix)

    def _rules(self, excludes: Sequence[str]) -> IgnoreRules:
        ignore_case = self._config.get_boolean(b"core", b"ignoreCase", False)
        return IgnoreRules(self._top, excludes, self.ignore_files(), ignore_case=ignore_case)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except _UNREADABLE as error:
            message = f"the repository that holds {self._folder} cannot be read without the git program"
            mend = "install git, or: specproof init --git off"
            raise Refusal(Problem("git.missing", message, mend, repr(error))) from None


def global_ignore_file(folder: Path) -> Path:
    named = git.setting(folder, "core.excludesFile")
    return folder / os.path.expanduser(named) if named else default_ignore_file()


def default_ignore_file() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git", "ignore")
