"""Finding and reading the JUnit reports that a run wrote."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from specproof.model.results import Result
from specproof.system.listing import changed_at
from specproof.toolchains.events import excerpt, numbered

MAX_BYTES = 256 * 1024 * 1024
_NEVER_HOLD_REPORTS = (".git", ".specproof", "node_modules", "__pycache__", "site-packages")
# `adds(int, int)[1]` from JUnit 5 and `adds()` from Gradle.
_METHOD = re.compile(r"([\w$.]+)\((.*)\)(\[.*\])?", re.S)


class Cases(NamedTuple):
    results: dict[str, Result]
    flaky: set[str]


def written_since(root: Path, start: int) -> list[Path]:
    """A report that is left over from another run is never read."""
    found, folders = [], [str(root)]
    for folder in folders:
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    if entry.name not in _NEVER_HOLD_REPORTS:
                        folders.append(entry.path)
                elif (
                    entry.name.endswith(".xml")
                    and entry.is_file(follow_symlinks=False)
                    and changed_at(entry.stat()) >= start
                ):
                    found.append(Path(entry.path))
    return sorted(filter(_is_report, found))


def read(reports: list[Path], root: Path, folder: str = "") -> Cases | None:
    """None if a report is cut short or too large to trust."""
    try:
        cases = [case for report in reports for case in _cases(report, f"{root}{os.sep}")]
    except (ElementTree.ParseError, ValueError, LookupError):
        return None
    ids = list(numbered(id if id.startswith(folder) else folder + id for id, _, _ in cases))
    return Cases(
        {id: result for id, (_, result, _) in zip(ids, cases, strict=True)},
        {id for id, (_, _, was_retried) in zip(ids, cases, strict=True) if was_retried},
    )


def elements(report: Path) -> Iterator[tuple[str, ElementTree.Element]]:
    """The start and the end of each element."""
    if report.stat().st_size > MAX_BYTES:
        raise ValueError(f"{report} is too large")
    with open(report, "rb") as file:
        yield from ElementTree.iterparse(file, ("start", "end"))


def _is_report(path: Path) -> bool:
    with open(path, "rb") as file:
        return b"<testsuite" in file.read(2000)


def _cases(report: Path, root: str) -> Iterator[tuple[str, Result, bool]]:
    suites: list[str] = []
    for event, element in elements(report):
        if element.tag == "testsuite":
            suites = [*suites, element.get("name", "")] if event == "start" else suites[:-1]
        elif element.tag == "testcase" and event == "end":
            # Node gives every case the class name "test", and its `describe` blocks as nested suites.
            named = element.get("classname", "test")
            group = named if named not in ("", "test") else element.get("file", "") + "/".join(suites) or "test"
            name = element.get("name", "")
            if method := _METHOD.fullmatch(name):
                name = method[1] + (method[3] or (f"[{method[2]}]" if method[2] else ""))
            was_retried = any(child.tag in ("flakyFailure", "flakyError") for child in element)
            yield f"{group}::{name}".replace(root, ""), _result(element, root), was_retried
            element.clear()


def _result(case: ElementTree.Element, root: str) -> Result:
    for fault in (*case.iter("failure"), *case.iter("error")):
        text, message = (fault.text or "").strip(), fault.get("message", "")
        text = text if message[:100] in text else f"{message}\n{text}"
        return Result("failed", cause=fault.get("type", ""), detail=excerpt(text.replace(root, "")))
    not_run = case.find("skipped") is not None or case.get("status") in ("notrun", "skipped", "disabled")
    return Result("skipped" if not_run else "passed")
