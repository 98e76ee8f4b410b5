"""Showing a long command as it goes: a spinner on a terminal, and its steps anywhere."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from specproof.cli import page
from specproof.cli.style import bold, dim, harmless, is_terminal, mark
from specproof.engine.project import Listener
from specproof.model.problems import Problem

if TYPE_CHECKING:
    from rich.status import Status

_BAR_WIDTH = 20


class Progress(Listener):
    def __init__(self) -> None:
        self._spinner: Status | None = None
        self._has_printed = False

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *exception: object) -> None:
        self.pause()
        if self._has_printed:
            self._print([""])

    def doing(self, activity: str, done: int = 0, total: int = 0) -> None:
        if not is_terminal():
            return
        from rich.console import Console
        from rich.text import Text

        text = Text(harmless(activity), no_wrap=True, overflow="ellipsis")
        if total:
            filled = _BAR_WIDTH * min(done, total) // total
            text = Text.assemble(
                text, "  ", ("━" * filled, "green"), ("━" * (_BAR_WIDTH - filled), "dim"), f" {done:,}/{total:,}"
            )
        if self._spinner is None:
            self._spinner = Console(stderr=True).status(text)
            self._spinner.start()
        self._spinner.update(text)

    def happened(self, event: str, text: str, problems: Sequence[Problem] = ()) -> None:
        self.pause()
        text = " ".join(harmless(text).split("\n"))[:300]
        gap = [""] if self._has_printed else []
        if event == "refused":
            lines = [f"  {line}" for problem in problems for line in page.problem_lines(problem, problem.next)]
        elif event == "step":
            lines = [*gap, bold(f"$ {text}")]
        elif event == "ticket":
            lines = [bold(text)]
        else:
            lines = [f"  {mark(True)} {text}" if event == "landed" else f"  {dim(text) if event == 'note' else text}"]
        self._has_printed = True
        self._print(lines)

    def _print(self, lines: list[str]) -> None:
        # A reader that went away, as `head` does, must not stop the work.
        with suppress(BrokenPipeError):
            print("\n".join(lines), flush=True)

    def pause(self) -> None:
        if self._spinner:
            self._spinner.stop()
            self._spinner = None
