"""Running a command in a prepared place, and reading the best report that it gives."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from specproof.model.results import WHOLE_SUITE, Report, Result
from specproof.system import files, listing, processes
from specproof.toolchains import junit
from specproof.toolchains.pytest_events import Events

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class Place(NamedTuple):
    """The checkout or a workspace, ready to run the project's commands."""

    root: Path
    scratch: Path
    env: Mapping[str, str]
    translate: Callable[[str], str]
    """Points a command's paths at this place."""
    has_python: bool
    folder: str = ""
    """The component's root, where commands run: "" or "some/folder/". Test ids and paths still start at `root`."""

    @property
    def log(self) -> Path:
        """All that the last command printed."""
        return self.scratch / "output.log"


class Ran(NamedTuple):
    report: Report
    report_files: Collection[Path] = ()
    conftests: Collection[str] = ()
    foreign: Collection[str] = ()
    """Project code that was imported from outside the place."""


def run_command(
    place: Place, command: str, timeout: float, *, env: Mapping[str, str] | None = None, watch: Callable[[], None]
) -> Report:
    argv = processes.shell(place.translate(command))
    done = processes.run(
        argv,
        cwd=place.root / place.folder,
        env={**place.env, **(env or {})},
        log=place.log,
        timeout=timeout,
        owner=place.scratch,
        watch=watch,
    )
    output = _COLOUR.sub("", files.tail(place.log)).replace(f"{place.root}/", "")
    result = Result(
        "unfinished" if done.timed_out else "failed" if done.exit_code else "passed", cause=str(done.exit_code)
    )
    report = Report("exit code", {WHOLE_SUITE: result}, {}, done.exit_code, "", output)
    if done.timed_out:
        report = replace(
            report, trouble="flood" if place.log.stat().st_size >= processes.MAX_OUTPUT_BYTES else "timeout"
        )
    return replace(report, fails_outside_tests=bool(done.exit_code))


def run_tests(
    place: Place,
    command: str,
    timeout: float,
    only: Collection[str] | None,
    progress: Callable[[int, int], None],
    *,
    may_write_junit: bool,
) -> Ran:
    """`only` names the files that pytest may collect. Other runners always run everything."""
    folder = place.scratch / "events"
    files.remove_tree(folder)
    folder.mkdir(parents=True)
    settings = {"root": str(place.root), "events": str(folder), "only": None if only is None else sorted(only)}
    (folder / "settings").write_text(json.dumps(settings), encoding="utf-8")
    options = f"{place.env.get('PYTEST_ADDOPTS', '')} -p specproof_pytest"
    env = {"SPECPROOF_PYTEST": str(folder / "settings"), "PYTEST_ADDOPTS": options} if place.has_python else {}
    events = Events(folder)

    def watch() -> None:
        events.catch_up()
        progress(events.finished_tests, len(events.tests))

    start = listing.next_tick(folder)
    report = run_command(place, command, timeout, env=env, watch=watch)
    events.catch_up()
    written = [place.root / file for file in events.report_files]
    if may_write_junit and not events.seen:
        written = junit.written_since(place.root, start)
    incomplete = report.trouble or "incomplete"
    if events.seen or (place.has_python and not written and re.search(r"(^|[\s/])py\.?test(\s|$)", command)):
        trouble = report.trouble if events.seen and events.complete else incomplete
        partial = only is not None
        report = replace(
            report, source="pytest", tests=events.tests, modules=events.modules, trouble=trouble, partial=partial
        )
        # Our plugin keeps failed tests out of pytest's exit code.
        is_explained = partial or not events.tests
    elif written:
        cases = junit.read(written, place.root)
        report = replace(
            report, source="junit", tests=cases or {}, trouble=incomplete if cases is None else report.trouble
        )
        is_explained = bool(report.failures())
    else:
        is_explained = False
    report = replace(report, fails_outside_tests=bool(report.exit_code) and not is_explained)
    if report.exit_code and re.search(r"No module named pytest|: command not found", report.output):
        report = replace(report, trouble="missing")
    return Ran(report, written, events.conftests, events.foreign)
