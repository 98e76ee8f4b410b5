"""The project's recent commits, for what changes often and what changes together."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from specproof.codemap.packing import Damaged, packed, unpacked
from specproof.store.repository import Repository
from specproof.system import files

MOST_COMMITS = 2000
# A commit that touches more is a reformatting or a move, which says nothing about any one file.
_WIDEST = 30


class Commit(NamedTuple):
    id: str
    at: int
    author: str
    message: str
    files: Sequence[str]
    """By their present names."""


class History:
    """Empty where there is no repository."""

    def __init__(self, repository: Repository | None, cache: Path) -> None:
        self.repository, self._cache = repository, cache

    @cached_property
    def commits(self) -> list[Commit]:
        """Newest first, without merges."""
        if not (self.repository and (head := self.repository.head())):
            return []
        known, earlier = "", list[Commit]()
        with suppress(OSError, Damaged):
            known, rows = unpacked(self._cache.read_bytes())
            earlier = list(map(Commit._make, rows))
        if known == head:
            return earlier
        # A run asks again after each of its own commits.
        if known and _only_adds(self.repository, known, head):
            commits = _read(self.repository, f"{known}..{head}", earlier)
        else:
            commits = _read(self.repository, head, [])
        files.write(self._cache, packed((head, list(map(tuple, commits)))))
        return commits

    @cached_property
    def focused(self) -> list[Commit]:
        return [commit for commit in self.commits if 0 < len(commit.files) <= _WIDEST]

    @cached_property
    def changes(self) -> Counter[str]:
        return Counter(file for commit in self.focused for file in commit.files)


def _only_adds(repository: Repository, known: str, head: str) -> bool:
    added = repository.git.maybe("rev-list", "--parents", f"-n{MOST_COMMITS}", f"{known}..{head}").splitlines()
    return bool(added) and added[-1].endswith(known) and all(line.count(" ") == 1 for line in added)


def _read(repository: Repository, revisions: str, earlier: Sequence[Commit]) -> list[Commit]:
    # Only exact renames, since finding the others would read, and in a partial clone fetch, every old file.
    options = ("-z", "--name-status", "--root", "-M100%", "--no-merges", "--relative", "--no-show-signature")
    within = (revisions, "--", *["."] * bool(repository.prefix))
    output = repository.git.raw("log", f"-n{MOST_COMMITS}", "--format=%x00%H%x00%at%x00%aN%x00%B", *options, *within)
    fields = iter(os.fsdecode(output).split("\0"))
    commits: list[Commit] = []
    touched: list[str] = []
    present: dict[str, str] = {}
    for field in map(str.strip, fields):
        if len(field) >= 40:
            touched = []
            commits.append(Commit(field, int(next(fields)), next(fields), next(fields).strip()[:1000], touched))
        elif field.startswith("R"):
            old, new = next(fields), next(fields)
            present[old] = present.get(new, new)
        elif field:
            path = next(fields)
            touched.append(present.get(path, path))
    if present:
        earlier = [commit._replace(files=[present.get(file, file) for file in commit.files]) for commit in earlier]
    return [*commits, *earlier][:MOST_COMMITS]
