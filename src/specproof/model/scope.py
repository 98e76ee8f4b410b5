"""Which files a ticket may, must and must not change."""

import posixpath
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

_UNPORTABLE = r'[<>:"|\x00-\x1f]|[. ](?=/|$)|(^|/)(con|prn|aux|nul|com[1-9]|lpt[1-9])(?=[./]|$)'
# Beyond those, what a pattern may hold and a file's name may not.
_UNWRITABLE = r"[*?]|(^|/)(conin\$|conout\$|(com|lpt)[\xb9\xb2\xb3]|(con|prn|aux|nul|com[1-9]|lpt[1-9]) +)(?=[./]|$)"
_LONGEST_NAME, _LONGEST_PATH, _DEEPEST = 255, 1024, 40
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


def contained_path(given: str) -> str:
    """For paths that nobody has vouched for, where `..` is never innocent. Raises ValueError."""
    if ".." in re.split(r"[/\\]", given) or re.match(r"[A-Za-z]:", given):
        raise ValueError(f"{given!r} is not a path inside the project; write it relative to the project's root")
    return clean_path(given)


def writable_path(given: str) -> str:
    """The path of one file that is safe to create on any system, whoever named it. Raises ValueError."""
    if len(given) > _LONGEST_PATH:
        raise ValueError(f"{given[:60]!r}... is longer than {_LONGEST_PATH:,} characters")
    contained_path(given)
    path = unicodedata.normalize("NFC", portable_path(given))
    if path.count("/") > _DEEPEST:
        raise ValueError(f"{given[:60]!r}... is more than {_DEEPEST} folders deep")
    # macOS skips some invisible characters, so that a name which holds one can be `.git`.
    if any(unicodedata.category(letter) in ("Cc", "Cf", "Cs", "Zl", "Zp") for letter in given):
        raise ValueError(f"{given!r} holds an invisible or invalid character")
    if path == "." or path.endswith("/"):
        raise ValueError(f"{given!r} is a folder; name each file")
    if given != given.strip() or path != path.strip():
        raise ValueError(f"{given!r} begins or ends with a space")
    if found := re.search(f"{_UNPORTABLE}|{_UNWRITABLE}", path, re.I):
        raise ValueError(f"{given!r} is not a portable path: Windows does not allow {found[0].strip('/')!r} there")
    if re.search(r"(^|/)(\.git|git~\d+)(/|$)", unicodedata.normalize("NFKC", path), re.I):
        raise ValueError(f"{given!r} belongs to git itself")
    if any(len(name.encode()) > _LONGEST_NAME for name in path.split("/")):
        raise ValueError(f"{given[:60]!r}... holds a name of more than {_LONGEST_NAME} bytes")
    return path


def clashes(files: Iterable[str]) -> list[str]:
    """Why these files cannot all exist on every system, in a sentence for each reason."""
    # A tree, since a set of every prefix grows with the square of a path's depth.
    seen: dict[tuple[int, str], tuple[int, str, bool, str]] = {}
    found = []
    for file in files:
        names, parent = file.split("/"), 0
        for depth, name in enumerate(names, 1):
            is_file, number = depth == len(names), len(seen) + 1
            key = parent, unicodedata.normalize("NFD", name).upper().casefold()
            parent, spelling, was_file, other = seen.setdefault(key, (number, name, is_file, file))
            if was_file != is_file:
                found.append(f"{other} and {file} need {name!r} to be both a file and a folder")
            elif spelling != name:
                found.append(f"{other} and {file} spell {name!r} in ways that some systems cannot tell apart")
            elif is_file and parent != number:
                found.append(f"{file} is given twice")
            else:
                continue
            break
    return list(dict.fromkeys(found))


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
