"""Finding and reading the coverage reports that a run wrote."""

import json
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from specproof.model.findings import Coverage
from specproof.system.listing import changed_at
from specproof.toolchains.locator import Locator

VARIABLE = "SPECPROOF_COVERAGE"
MAX_BYTES = 128 * 1024 * 1024
_MOST_LINES_IN_A_BLOCK = 10_000
_NEVER_HOLD_REPORTS = (".git", ".specproof", "node_modules", "__pycache__", "site-packages")
_SUFFIXES = (".xml", ".info", ".lcov", ".dat", ".out", ".cov", ".coverprofile", ".txt", ".json")

Line = tuple[str, int, bool]
"""A file, a line of code in it, and whether that ran."""
_Reader = Callable[[Path, Locator], Iterator[Line]]


def written_since(root: Path, start: int, suffixes: tuple[str, ...] = _SUFFIXES) -> list[Path]:
    """A report that is left over from another run is never read."""
    found = []
    for folder, inner, names in os.walk(root):
        inner[:] = [name for name in inner if name not in _NEVER_HOLD_REPORTS]
        for path in (Path(folder, name) for name in names if name.endswith(suffixes)):
            with suppress(OSError):
                if path.is_file() and changed_at(path.stat()) >= start and _reader_of(path):
                    found.append(path)
    return sorted(found)


def read(reports: Collection[Path], locator: Locator) -> dict[str, Coverage] | None:
    """None unless there is a report, and every one is whole. A line is covered if any of them says so."""
    files: dict[str, Coverage] = {}
    try:
        for report in reports:
            if report.stat().st_size > MAX_BYTES or not (reader := _reader_of(report)):
                return None
            for file, line, ran in reader(report, locator):
                if file in locator.paths:
                    known = files.get(file) or files.setdefault(file, Coverage())
                    (known.hit if ran else known.missed).add(line)
    except (ElementTree.ParseError, ValueError, LookupError, TypeError, AttributeError, RecursionError, OSError):
        return None
    return {file: Coverage(lines.hit, lines.missed - lines.hit) for file, lines in files.items()} or None


def _reader_of(path: Path) -> _Reader | None:
    with open(path, "rb") as file:
        start = file.read(2000)
    return next((reader for sign, reader in _FORMATS if re.search(sign, start)), None)


def _text_lines(report: Path) -> Iterator[str]:
    with open(report, encoding="utf-8", errors="replace") as file:
        yield from filter(None, map(str.strip, file))


def _lcov(report: Path, locator: Locator) -> Iterator[Line]:
    file = ""
    for line in _text_lines(report):
        tag, _, value = line.partition(":")
        if tag == "DA":
            number, count, *_rest = value.split(",")
            yield file, int(number), float(count) > 0
        elif tag in ("SF", "end_of_record"):
            file = value and locator.find(value)
    if file:
        raise ValueError("the last record has no end")


def _go(report: Path, locator: Locator) -> Iterator[Line]:
    for line in _text_lines(report):
        if line.startswith("mode:"):
            continue
        name, _, block = line.rpartition(":")
        first, _, last, _, statements, count = map(int, re.split("[., ]", block))
        # A name starts with its module's, which is not a folder.
        parts = name.split("/")
        tails = (locator.find("/".join(parts[start:])) for start in range(len(parts)))
        file = next((tail for tail in tails if tail in locator.paths), "")
        yield from _block(file, first, last, count > 0) if statements else ()


def _block(file: str, first: int, last: int, ran: bool) -> Iterable[Line]:
    return ((file, number, ran) for number in range(first, min(last, first + _MOST_LINES_IN_A_BLOCK) + 1))


def _xml(report: Path, locator: Locator) -> Iterator[Line]:
    """Cobertura, JaCoCo and Clover, which differ in little but their names for things."""
    sources: list[str] = []
    file = package = ""
    for event, element in ElementTree.iterparse(report, ("start", "end")):
        tag, get = element.tag, element.attrib.get
        if event == "end":
            sources += [element.text.strip()] if tag == "source" and element.text else []
            element.clear()
        elif tag == "package":
            package = get("name", "")
        elif tag == "class" and (name := get("filename")):
            spellings = [*(locator.find(os.path.join(source, name)) for source in sources), locator.find(name)]
            file = next((path for path in spellings if path in locator.paths), "")
        elif tag == "sourcefile":
            name = get("name", "")
            # Kotlin's folders need not follow its packages.
            spellings = [locator.find(f"{package}/{name}".lstrip("/")), locator.find(name)]
            file = next((path for path in spellings if path in locator.paths), "")
        elif tag == "file":
            file = locator.find(get("path") or get("name", ""))
        elif tag == "line":
            count = get("hits") or get("ci") or get("count") or get("truecount") or "0"
            yield file, int(get("number") or get("nr") or element.attrib["num"]), int(count) > 0


def _json(report: Path) -> Any:
    return json.loads(report.read_bytes())


def _istanbul(report: Path, locator: Locator) -> Iterator[Line]:
    for name, data in _json(report).items():
        for key, statement in data["statementMap"].items():
            yield locator.find(name), int(statement["start"]["line"]), data["s"][key] > 0


def _simplecov(report: Path, locator: Locator) -> Iterator[Line]:
    document = _json(report)
    for result in [document] if "coverage" in document else document.values():
        for name, data in result["coverage"].items():
            for number, count in enumerate(data["lines"] if isinstance(data, dict) else data, 1):
                if isinstance(count, int):
                    yield locator.find(name), number, count > 0


def _coverage_py(report: Path, locator: Locator) -> Iterator[Line]:
    for name, data in _json(report)["files"].items():
        for key, ran in (("executed_lines", True), ("missing_lines", False)):
            yield from ((locator.find(name), int(number), ran) for number in data[key])


_FORMATS: tuple[tuple[bytes, _Reader], ...] = (
    (rb"\A\s*(TN:.*\s+)?SF:", _lcov),
    (rb"\Amode: (set|count|atomic)\s", _go),
    (rb"\A\W{0,9}(?=<)[^\0]*(<coverage[\s>]|//JACOCO//|<report name=[^\0]*<(sessioninfo|package) )", _xml),
    (rb'\A\s*\{[^\0]*"statementMap"', _istanbul),
    (rb'\A\s*\{[^\0]*"coverage":\s*\{\s*"[^"]+\.(rb|rake|erb)"', _simplecov),
    (rb'\A\s*\{\s*"meta":[^\0]*"executed_lines"', _coverage_py),
)
