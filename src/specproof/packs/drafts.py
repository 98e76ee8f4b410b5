"""One ticket's answer as either form gives it, and the rules that hold for both."""

import re
from dataclasses import dataclass, field

from specproof.model.pack import Item
from specproof.model.problems import Problem
from specproof.model.scope import clashes, writable_path
from specproof.packs import results

_DIFF = re.compile(
    rb"\s*(diff --git |--- \S.*\n\+\+\+ \S|@@ -\d+(,\d+)? \+\d|@@( .*)?\r?\n[-+ ]"
    rb"|\*\*\* (Begin Patch|Update File)|<{5,} SEARCH)"
)
_HOLDS_DIFFS = re.compile(r"\.(diff|patch|rej|snap|golden|out)$|(^|/)(patches|fixtures|testdata)/", re.I)


@dataclass
class Draft:
    ticket: str
    pack: str = ""
    files: list[tuple[str, bytes]] = field(default_factory=list)
    called_diffs: set[bytes] = field(default_factory=set)
    """Contents that the reply itself labels as a diff."""
    folders: list[str] = field(default_factory=list)
    deletions: list[str] = field(default_factory=list)
    documents: list[bytes] = field(default_factory=list)

    def checked(self, problems: list[Problem]) -> Item:
        """Adds its faults to `problems`."""
        result = self._result(problems)
        files = [(path, content) for given, content in self.files if (path := _safe(given, problems))]
        deletions = sorted({path for given in (*self.deletions, *result.deletions) if (path := _safe(given, problems))})
        contents = dict(files)
        reasons = clashes(path for path, _ in files)
        reasons += [f"{path} is both a file and a folder" for path in self.folders if path in contents]
        reasons += [f"{path} is both given and deleted" for path in deletions if path in contents]
        problems += [Problem("pack.collision", reason, "give each file once, under one name") for reason in reasons]
        problems += [
            Problem("pack.diff", f"{path} is a diff, not the file", "give the whole file as it should be")
            for path, content in contents.items()
            if (content in self.called_diffs or _DIFF.match(content)) and not _HOLDS_DIFFS.search(path)
        ]
        return Item(self.ticket, contents, deletions, result.answer, self.pack or result.pack)

    def _result(self, problems: list[Problem]) -> results.Result:
        result = results.read(self.documents[-1]) if self.documents else results.Result()
        if fault := "is given twice" if len(self.documents) > 1 else result.fault:
            step = "give one result document, filled in as the pack shows"
            problems.append(Problem("pack.result", f"the result of {self.ticket!r} {fault}", step))
        return result


def unsafe(fault: ValueError) -> Problem:
    return Problem("pack.path", str(fault)[:400], "use a plain path from the project's root, such as src/app.py")


def _safe(given: str, problems: list[Problem]) -> str:
    try:
        return writable_path(given)
    except ValueError as fault:
        problems.append(unsafe(fault))
        return ""
