"""Which files a ticket may, must and must not change."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple


class Scope(NamedTuple):
    paths: tuple[str, ...] = ()
    forbid: tuple[str, ...] = ()
    require: tuple[str, ...] = ()

    def allows(self, file: str) -> bool:
        if matches_any(file, self.forbid):
            return False
        return not self.paths or matches_any(file, self.paths + self.require)

    def unmet(self, changed: Sequence[str]) -> list[str]:
        return [pattern for pattern in self.require if not any(matches(file, pattern) for file in changed)]


def clean_path(typed: str) -> str:
    """The portable form of a path as someone typed it. Raises ValueError if it leaves the project."""
    slashed = typed.strip().replace("\\", "/")
    path = posixpath.normpath(slashed)
    if not slashed or re.match(r"/|~/|[A-Za-z]:/|\.\.(/|$)", path):
        raise ValueError(f"{typed!r} is not a path inside the project; write it relative to the project's root")
    return f"{path}/" if slashed.endswith("/") and path != "." else path


def matches(file: str, pattern: str) -> bool:
    """Whether `pattern` names the file or a folder above it, literally or as a glob."""
    pattern = pattern.rstrip("/")
    if pattern in (".", file) or file.startswith(f"{pattern}/"):
        return True
    # `**/` also stands for no folder at all.
    globs = {pattern, pattern.replace("**/", "")}
    return any(fnmatchcase(file, glob) or fnmatchcase(file, f"{glob}/*") for glob in globs)


def matches_any(file: str, patterns: Iterable[str]) -> bool:
    return any(matches(file, pattern) for pattern in patterns)
