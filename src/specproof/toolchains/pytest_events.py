"""Following the event files that our pytest plugin writes."""

import json
from pathlib import Path
from typing import Any

from specproof.model.results import Result

# pytest's exit codes for an interrupted run, an internal error and a usage error.
_ABORTED = (2, 3, 4)


class Events:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._offsets: dict[Path, int] = {}
        self._open_sessions = 0
        self._aborted = False
        self.seen = False
        self.finished_tests = 0
        self.tests: dict[str, Result] = {}
        self.modules: dict[str, Result] = {}
        self.conftests: set[str] = set()
        self.foreign: set[str] = set()
        self.report_files: set[str] = set()

    @property
    def complete(self) -> bool:
        unfinished = any(result.verdict == "unfinished" for result in self.tests.values())
        return not (self._open_sessions or self._aborted or unfinished)

    def catch_up(self) -> None:
        for path in sorted(self._folder.glob("*.jsonl")):
            with open(path, "rb") as file:
                file.seek(self._offsets.get(path, 0))
                for line in file:
                    if not line.endswith(b"\n"):
                        break
                    self._offsets[path] = self._offsets.get(path, 0) + len(line)
                    self._take(json.loads(line))

    def _take(self, event: dict[str, Any]) -> None:
        match event.pop("event"):
            case "started":
                self.seen = True
                self._open_sessions += 1
            case "finished":
                self._open_sessions -= 1
                self.report_files.update(file for file in event["reports"] if not file.startswith("../"))
                self._aborted |= event["status"] in _ABORTED
            case "collected":
                self.tests |= {id: Result("unfinished") for id in event["ids"] if id not in self.tests}
            case "module":
                id = event.pop("id")
                self.modules[id] = Result(**event)
            case "test":
                id = event.pop("id")
                self.finished_tests += 1
                # A script may run pytest twice, and a second run does not clear a failure.
                if id not in self.tests or self.tests[id].verdict not in ("failed", "unloadable"):
                    self.tests[id] = Result(**event)
            case "loaded":
                self.conftests.update(event["conftests"])
                self.foreign.update(event["foreign"])
