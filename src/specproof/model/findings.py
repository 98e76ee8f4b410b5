"""What a linter, a compiler or a coverage run found, and which of its errors are new."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping

from msgspec import Struct

from specproof.model.digest import digest

Tolerated = dict[str, str]
"""For each file, the identities of its errors with spaces between. Records hold it, so it is compact."""


class Diagnostic(Struct, frozen=True, array_like=True):
    file: str
    """From the project's root, or "" if the tool names none."""
    line: int
    rule: str
    message: str
    is_warning: bool = False

    @property
    def identity(self) -> str:
        """Messages quote line numbers, lengths and addresses, which edits elsewhere change."""
        return digest(self.rule, re.sub(r"\b(\d+|0x[0-9a-f]+)\b", "0", self.message), self.is_warning)[:8]

    def describe(self) -> str:
        place = f"{self.file}:{self.line}:" if self.file and self.line else f"{self.file}:" * bool(self.file)
        return " ".join(filter(None, (place, self.rule, self.message)))


class Coverage(Struct, frozen=True, array_like=True):
    """A line that is in neither set holds no code."""

    hit: set[int] = set()
    missed: set[int] = set()


class Findings(Struct, frozen=True):
    diagnostics: tuple[Diagnostic, ...] = ()
    fails_on_warnings: bool = False
    is_cut_short: bool = False
    """The tool crashed or stopped early, so there may be errors that it did not list."""
    other_output: tuple[str, ...] = ()
    """Where the diagnostics do not explain a failure: a digest of each line, to tell if it is the same failure."""
    advice: str = ""
    """The step that mends it, where the tool is one that we know."""
    lacks_database: bool = False
    coverage: dict[str, Coverage] | None = None
    bundle_bytes: int | None = None

    @property
    def errors(self) -> list[Diagnostic]:
        """Those that make the command fail."""
        errors = [each for each in self.diagnostics if not each.is_warning]
        return errors if errors and not self.fails_on_warnings else list(self.diagnostics)

    @property
    def explains_failure(self) -> bool:
        return bool(self.diagnostics) and not self.is_cut_short


def tolerated(diagnostics: Iterable[Diagnostic]) -> Tolerated:
    by_file: dict[str, list[str]] = {}
    for diagnostic in diagnostics:
        by_file.setdefault(diagnostic.file, []).append(diagnostic.identity)
    return {file: " ".join(sorted(identities)) for file, identities in sorted(by_file.items())}


def beyond(
    old: Mapping[str, str],
    errors: Iterable[Diagnostic],
    gone: Collection[str] = (),
    is_added: Callable[[str], bool] = lambda file: False,
) -> list[Diagnostic]:
    """The errors that `old` does not account for; of several alike, the last. An added file may be one that is gone."""
    allowance = Counter((None if file in gone else file, id) for file, ids in old.items() for id in ids.split())
    new = []
    for error in errors:
        key = (None if error.file not in old and is_added(error.file) else error.file, error.identity)
        if allowance[key]:
            allowance[key] -= 1
        else:
            new.append(error)
    return new


def ranges(lines: Iterable[int]) -> str:
    runs: list[list[int]] = []
    for line in sorted(lines):
        if runs and runs[-1][1] == line - 1:
            runs[-1][1] = line
        else:
            runs.append([line, line])
    return ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)
