"""Which files a ticket may, must and must not change."""

import posixpath
import re
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

_UNPORTABLE = r'[<>:"|\x00-\x1f]|[. ](?=/|$)|(^|/)(con|prn|aux|nul|com[1-9]|lpt[1-9])(?=[./]|$)'
_BRACKETS = re.compile(r"\[{1,2}[^\[\]/]++\]{1,2}")
_ROUTE = re.compile(r"(?<![^/])\[{1,2}(?:\.\.\.)?[A-Za-z_](?:\w[\w=-]*+)?\]{1,2}(?![^/.])")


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


def portable_path(typed: str) -> str:
    """For paths that are committed, which teammates on other systems must be able to create."""
    if re.search(r"^[\u2018\u201c].*[\u2019\u201d]$", typed):
        raise ValueError(f"{typed} is in curly quotes; use straight ones or none")
    path = clean_path(typed)
    if path != "." and (found := re.search(_UNPORTABLE, path, re.I)):
        raise ValueError(f"{typed!r} is not a portable path: Windows does not allow {found[0].strip('/')!r} there")
    return path


def matches(file: str, pattern: str) -> bool:
    """Whether `pattern` names the file or a folder above it, literally or as a glob.

    Brackets stand for themselves. They are also a set of characters, unless they look like the route in `app/[id]/`.
    """
    if _is_within(file, pattern):
        return True
    if "[" not in pattern:
        return _fits(file, pattern)
    return _fits(file, _escaped(pattern)) or _fits(file, _ROUTE.sub(lambda route: _escaped(route[0]), pattern))


def matches_any(file: str, patterns: Iterable[str]) -> bool:
    return any(matches(file, pattern) for pattern in patterns)


def select(files: Collection[str], pattern: str) -> list[str]:
    """Those that `pattern` means. A path that exists is no glob, and brackets that some path has are no set."""

    def as_meant(brackets: re.Match[str]) -> str:
        return _escaped(brackets[0]) if any(brackets[0] in file for file in files) else brackets[0]

    glob = _BRACKETS.sub(as_meant, pattern)
    return [file for file in files if _is_within(file, pattern)] or [file for file in files if _fits(file, glob)]


def _is_within(file: str, path: str) -> bool:
    path = path.rstrip("/")
    return path in (".", file) or file.startswith(f"{path}/")


def _fits(file: str, pattern: str) -> bool:
    pattern = pattern.rstrip("/")
    # `**/` also stands for no folder at all.
    globs = {pattern, pattern.replace("**/", "")}
    return any(fnmatchcase(file, glob) or fnmatchcase(file, f"{glob}/*") for glob in globs)


def _escaped(pattern: str) -> str:
    return pattern.replace("[", "[[]")
