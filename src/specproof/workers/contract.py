"""What the engine gives a headless worker, and what it gets back.

A worker only runs an agent. The engine prepares the folder, reads the change from it and judges it, so nothing
that a worker returns is trusted, and a chat or a remote node can stand in for the folder without a second loop.
"""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from specproof.model.claim import Usage
from specproof.system import processes


class Assignment(NamedTuple):
    folder: Path
    env: Mapping[str, str]
    packet: Path
    result: Path
    log: Path
    timeout: float
    owner: Path
    watch: Callable[[], None]

    def run(self, argv: Sequence[str], env: Mapping[str, str] | None = None) -> processes.Finished:
        return processes.run(
            argv,
            cwd=self.folder,
            env=self.env if env is None else env,
            stdin=self.packet,
            log=self.log,
            timeout=self.timeout,
            owner=self.owner,
            watch=self.watch,
        )


class Ending(NamedTuple):
    """How the agent's process ended. `finished` does not mean that any work was done."""

    how: Literal["finished", "failed", "timed out", "host error"]
    said: str = ""
    usage: Usage = Usage()
    host_error_if_idle: str = ""
    """Output that reads like a host error. It is believed only if nothing was changed."""


class Worker(Protocol):
    @property
    def name(self) -> str: ...

    def work(self, assignment: Assignment) -> Ending: ...
