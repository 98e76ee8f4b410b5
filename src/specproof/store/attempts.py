"""Every attempt at a test that has failed. Unlike the cache, this is not meant to be deleted."""

import json
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from specproof.store.layout import Layout
from specproof.system import files, user

_MOST_FILES = 500


class Attempts:
    """Whoever uses it holds the verification lock."""

    def __init__(self, layout: Layout) -> None:
        self._folder = layout.local / "attempts"
        self._suspects = self._folder / "flaky.json"

    def failed(self, key: str) -> set[str]:
        """The tests that failed in some run that `key` describes."""
        return {test for attempt in _lines(self._folder / f"{key}.jsonl") for test in attempt.get("failed", ())}

    def add(self, key: str, *, failed: Collection[str], passed: Collection[str]) -> None:
        file = self._folder / f"{key}.jsonl"
        self._folder.mkdir(exist_ok=True)
        if not file.exists():
            for old in sorted(self._folder.glob("*.jsonl"), key=lambda path: -path.stat().st_mtime)[_MOST_FILES:]:
                old.unlink()
        with open(file, "a", encoding="utf-8") as log:
            log.write(json.dumps({"at": user.now(), "failed": sorted(failed), "passed": sorted(passed)}) + "\n")

    def suspects(self) -> set[str]:
        """The tests that failed or were flaky on some version of the code, and have not been steady since."""
        return {test for entry in _lines(self._suspects) for test in entry.get("tests", ())}

    def set_suspects(self, tests: Collection[str]) -> None:
        files.write(self._suspects, json.dumps({"tests": sorted(tests)}).encode())


def _lines(file: Path) -> list[dict[str, list[str]]]:
    entries = []
    for line in file.read_bytes().splitlines() if file.exists() else ():
        # A kill can leave half a line.
        with suppress(ValueError):
            entries.append(json.loads(line))
    return entries
