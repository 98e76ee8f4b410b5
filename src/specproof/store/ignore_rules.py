"""Git's ignore rules for one work tree, in git's order of precedence."""

import codecs
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dulwich import wildmatch

from specproof.store.trees import folders_above

_WITHOUT_TRAILING_SPACES = re.compile(rb"(?:\\.|[^ ]| +(?=[^ ]))*")


class _Rule(NamedTuple):
    regex: re.Pattern[bytes]
    is_anchored: bool
    """It is matched against the path, and not the last name alone."""
    only_folders: bool
    ignores: bool


class _RuleList:
    """The rules from one source, which apply below `folder`. The last that matches decides."""

    def __init__(self, patterns: Iterable[bytes], folder: str, flags: int) -> None:
        self._skipped = len(os.fsencode(folder))
        self._rules = [rule for pattern in patterns if (rule := _parse(pattern, flags))][::-1]
        # Most paths match no rule, which two joined expressions tell much sooner than a loop.
        self._any_name, self._any_path = (
            re.compile(b"|".join(rule.regex.pattern for rule in self._rules if rule.is_anchored == anchored), flags)
            for anchored in (False, True)
        )

    def verdict(self, path: bytes, is_folder: bool) -> bool | None:
        path, name = path[self._skipped :], path.rpartition(b"/")[2]
        if self._any_name.fullmatch(name) or self._any_path.fullmatch(path):
            for rule in self._rules:
                if (is_folder or not rule.only_folders) and rule.regex.fullmatch(path if rule.is_anchored else name):
                    return rule.ignores
        return None


class IgnoreRules:
    """`ignore_files` come weakest first. With None, not even the work tree's .gitignore files are read."""

    def __init__(
        self, top: Path, excludes: Sequence[str], ignore_files: Sequence[Path] | None, *, ignore_case: bool = False
    ) -> None:
        self._top = top
        self._flags = re.DOTALL | (re.IGNORECASE if ignore_case else 0)
        self._excludes = _RuleList(map(os.fsencode, excludes), "", self._flags)
        self._outer = [rules for file in reversed(ignore_files or ()) for rules in self._read(str(file), "")]
        self._reads_gitignore = ignore_files is not None
        self._by_folder: dict[str, list[_RuleList]] = {}

    def ignores(self, path: str, *, is_folder: bool = False) -> bool:
        """Nothing below an ignored folder can be brought back."""
        return any(self.match(folder, True) for folder in folders_above(path)) or self.match(path, is_folder)

    def match(self, path: str, is_folder: bool) -> bool:
        """Whether the path itself is ignored, given that no folder above it is."""
        encoded = os.fsencode(path)
        for rules in (self._excludes, *self._in_force(_folder_of(path))):
            if (verdict := rules.verdict(encoded, is_folder)) is not None:
                return verdict
        return False

    def _in_force(self, folder: str) -> list[_RuleList]:
        if folder not in self._by_folder:
            file = f"{self._top}/{folder}.gitignore"
            own = self._read(file, folder) if self._reads_gitignore and not os.path.islink(file) else []
            self._by_folder[folder] = own + (self._in_force(_folder_of(folder[:-1])) if folder else self._outer)
        return self._by_folder[folder]

    def _read(self, file: str, folder: str) -> list[_RuleList]:
        with suppress(OSError), open(file, "rb") as opened:
            lines = (line.removesuffix(b"\r") for line in opened.read().removeprefix(codecs.BOM_UTF8).split(b"\n"))
            trimmed = (_WITHOUT_TRAILING_SPACES.match(line) for line in lines if not line.startswith(b"#"))
            return [_RuleList((found[0] for found in trimmed if found), folder, self._flags)]
        return []


def _parse(pattern: bytes, flags: int) -> _Rule | None:
    glob = pattern.removeprefix(b"!").removesuffix(b"/")
    try:
        regex = wildmatch.translate(glob.removeprefix(b"/"))
    except wildmatch.MalformedPattern:
        return None
    return _Rule(re.compile(regex, flags), b"/" in glob, pattern.endswith(b"/"), not pattern.startswith(b"!"))


def _folder_of(path: str) -> str:
    """With its trailing slash, or empty at the top."""
    return path[: path.rfind("/") + 1]
