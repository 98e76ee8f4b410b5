"""Finding and reading the JUnit reports that a run wrote."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

from specproof.model.results import Result
from specproof.system.listing import changed_at

MAX_BYTES = 256 * 1024 * 1024
_NEVER_HOLD_REPORTS = (".git", ".specproof", "node_modules", "__pycache__", "site-packages")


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


def read(reports: list[Path], root: Path) -> dict[str, Result] | None:
    """None if a report is cut short or too large to trust."""
    results: dict[str, Result] = {}
    repeats: dict[str, int] = {}
    for report in reports:
        if report.stat().st_size > MAX_BYTES:
            return None
        try:
            for id, result in _cases(report):
                id = id.replace(f"{root}{os.sep}", "")
                repeats[id] = repeats.get(id, 0) + 1
                results[id if repeats[id] == 1 else f"{id}[{repeats[id]}]"] = result
        except (ElementTree.ParseError, ValueError, LookupError):
            return None
    return results


def _is_report(path: Path) -> bool:
    with open(path, "rb") as file:
        return b"<testsuite" in file.read(2000)


def _cases(report: Path) -> Iterator[tuple[str, Result]]:
    suites: list[str] = []
    for event, element in ElementTree.iterparse(report, ("start", "end")):
        if element.tag == "testsuite":
            suites = [*suites, element.get("name", "")] if event == "start" else suites[:-1]
        elif element.tag == "testcase" and event == "end":
            # Node gives every case the class name "test", and its `describe` blocks as nested suites.
            named = element.get("classname", "test")
            group = named if named not in ("", "test") else element.get("file", "") + "/".join(suites) or "test"
            yield f"{group}::{element.get('name', '')}", _result(element)
            element.clear()


def _result(case: ElementTree.Element) -> Result:
    for fault in (*case.iter("failure"), *case.iter("error")):
        text = (fault.text or "").strip() or fault.get("message", "")
        detail = "\n".join(line[:200] for line in text.splitlines()[:12])
        return Result("failed", cause=fault.get("type", ""), detail=detail)
    not_run = case.find("skipped") is not None or case.get("status") in ("notrun", "skipped", "disabled")
    return Result("skipped" if not_run else "passed")
