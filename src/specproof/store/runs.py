"""This checkout's runs, and what people have asked of those that are under way."""

import secrets
from contextlib import suppress
from pathlib import Path

from specproof.model.digest import digest
from specproof.model.problems import Malformed
from specproof.model.run import Run
from specproof.store import documents
from specproof.store.layout import Layout

PAUSE, CANCEL = "pause", "cancel"


class Runs:
    def __init__(self, layout: Layout) -> None:
        self._folder = layout.private / "runs"

    def fresh_id(self) -> str:
        return f"r-{secrets.token_hex(3)}"

    def id_for(self, command: str) -> str:
        """A command's rounds of questions share one record."""
        return f"r-{digest(command)[:6]}"

    def folder(self, id: str) -> Path:
        return self._folder / id

    def lock(self, id: str) -> Path:
        return self.folder(id) / "lock"

    def save(self, run: Run) -> None:
        documents.save(self.folder(run.id) / "run.json", run)

    def load(self, id: str) -> Run | None:
        # Nothing but following and steering runs depends on one.
        with suppress(Malformed):
            run: Run = documents.load(self.folder(id) / "run.json", Run)
            return run
        return None

    def newest_first(self) -> list[Run]:
        runs = filter(None, (self.load(file.parent.name) for file in self._folder.glob("*/run.json")))
        return sorted(runs, key=lambda run: run.at, reverse=True)

    def ask(self, id: str, wish: str) -> None:
        """`PAUSE`, `CANCEL`, or the id of a ticket that the run is to let go of."""
        (self.folder(id) / f"{wish}.wish").touch()

    def withdraw(self, id: str, wish: str) -> None:
        (self.folder(id) / f"{wish}.wish").unlink(missing_ok=True)

    def wishes(self, id: str) -> set[str]:
        return {file.stem for file in self.folder(id).glob("*.wish")}
