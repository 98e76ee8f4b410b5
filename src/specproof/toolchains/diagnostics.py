"""Reading errors from what a linter, a compiler or a schema check printed. The formats are in `diagnostics.toml`."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from specproof.model.digest import digest
from specproof.model.findings import Diagnostic, Findings
from specproof.system import shipped
from specproof.toolchains.locator import Locator

Kind = Literal["code", "schema"]

MOST_DIAGNOSTICS = 200_000
_MOST_LINES = 1_000_000
_MOST_OTHER_LINES = 20_000
# Alembic lists every operation on one line.
_LONGEST_LINE = {"code": 1000, "schema": 1_000_000}
_LONGEST_MESSAGE = 1000
_ESCAPE = re.compile(r"\x1b(\[[0-9;?]*[A-Za-z]|\(B|\]8;[^\x1b]*\x1b\\)")


class _Format(Struct, frozen=True):
    tools: str
    line: str
    heading: str = ""
    once: bool = False
    more: str = ""
    items: str = ""
    message: str = ""
    advice: str = ""


class _Table(Struct, frozen=True):
    warnings: frozenset[str]
    fails_on_warnings: str
    prefix: str
    cut_short: list[str]
    code: list[_Format]
    schema: list[_Format]
    no_database: dict[str, str]


@cache
def _table() -> _Table:
    return msgspec.toml.decode(shipped.text("diagnostics.toml"), type=_Table)


_compiled = cache(re.compile)


def read(log: Path, kind: Kind, locator: Locator, command: str = "") -> Findings:
    table, reader = _table(), _Reader(kind, locator)
    strict, cut_short = re.compile(table.fails_on_warnings), re.compile("|".join(table.cut_short))
    is_strict, is_cut_short, remedy = bool(strict.search(command)), False, ""
    others: list[str] = []
    for number, line in enumerate(_lines(log, kind)):
        if number > _MOST_LINES or len(reader.found) > MOST_DIAGNOSTICS:
            is_cut_short = True
            break
        reader.take(line)
        # npm echoes the script that it runs.
        is_strict = is_strict or (line.startswith(("> ", "$ ")) and bool(strict.search(line)))
        is_cut_short = is_cut_short or bool(cut_short.search(line))
        if kind == "schema":
            remedy = next((step for sign, step in table.no_database.items() if _compiled(sign).search(line)), remedy)
        if len(others) < _MOST_OTHER_LINES:
            others.append(digest(re.sub(r"\d+", "0", locator.without_root(line)))[:8])
    found = list(reader.found.values())
    # A stack trace has the shape of errors too, but is about the tool's own files.
    if kind == "code" and not any(each.file in locator.paths for each in found):
        found = []
    lacks_database = bool(remedy) and not found
    findings = Findings(tuple(found), is_strict, is_cut_short, (), reader.advice or remedy, lacks_database)
    return findings if findings.explains_failure else replace(findings, other_output=tuple(others))


def _lines(log: Path, kind: Kind) -> Iterator[str]:
    prefix = re.compile(_table().prefix)
    with open(log, encoding="utf-8", errors="replace") as file:
        is_start = True
        for piece in iter(partial(file.readline, _LONGEST_LINE[kind]), ""):
            if is_start and (line := prefix.sub("", _ESCAPE.sub("", piece)).rstrip()):
                yield line
            is_start = piece.endswith("\n")


class _Reader:
    def __init__(self, kind: Kind, locator: Locator) -> None:
        self._formats: list[_Format] = getattr(_table(), kind)
        self._kind, self._locator = kind, locator
        self._headings: dict[str, re.Match[str]] = {}
        self._more = ""
        self.found: dict[tuple[str, str, int], Diagnostic] = {}
        """By the text that reported it, since Maven and MSBuild repeat each error in a summary."""
        self.advice = ""

    def take(self, line: str) -> None:
        for format in self._formats:
            heading = self._headings.get(format.tools)
            if (heading or not format.heading) and (match := _compiled(format.line).match(line)):
                self._add(format, heading, match)
                if format.once:
                    del self._headings[format.tools]
                return
        if self._more and (more := _compiled(self._more).match(line)):
            key, last = self.found.popitem()
            self.found[key] = replace(last, message=self._tidy(f"{last.message} {more['message']}"))
            return
        for format in self._formats:
            if format.heading and (heading := _compiled(format.heading).match(line)):
                self._headings[format.tools] = heading
                # Below a remark such as rustc's `note:`, a place is no error of its own.
                if heading.groupdict().get("rule") in ("note", "help", "info"):
                    del self._headings[format.tools]
        # `gofmt -l` prints nothing but names.
        if self._kind == "code" and line.endswith(".go") and (file := self._locator.find(line)) in self._locator.paths:
            self.found["", line, 0] = Diagnostic(file, 0, "", "is not formatted")

    def _add(self, format: _Format, heading: re.Match[str] | None, match: re.Match[str]) -> None:
        parts = {name: text for found in (heading, match) if found for name, text in found.groupdict().items() if text}
        file = self._locator.find(parts["file"]) if "file" in parts else ""
        line, is_warning = int(parts.get("line", "0")[:9]), parts.get("level") in _table().warnings
        message = parts.get("message", format.message)
        messages: Iterable[str] = filter(None, re.split(format.items, message)) if format.items else [message]
        self._more, self.advice = "", format.advice
        for position, text in enumerate(messages):
            # A formatter lists a file once for each place in it.
            said = file if format.message else match.string[:_LONGEST_MESSAGE]
            if (key := (heading.string if heading else "", said, position)) not in self.found:
                self.found[key] = Diagnostic(file, line, parts.get("rule", ""), self._tidy(text), is_warning)
                self._more = format.more

    def _tidy(self, message: str) -> str:
        return self._locator.without_root(message)[:_LONGEST_MESSAGE]
