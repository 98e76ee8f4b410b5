"""One invocation of `run`, as far as it must be known to follow it, pause it or do it again."""

from typing import Literal

from msgspec import Struct

from specproof.model.agent import Agent
from specproof.model.usage import Usage


class Run(Struct, frozen=True):
    id: str
    at: str
    agent: Agent
    jobs: int
    named: str = ""
    tickets: tuple[str, ...] = ()
    """Those that it has worked on."""
    usage: Usage = Usage()
    state: Literal["running", "finished", "paused", "cancelled", "interrupted"] = "running"
    """A run that was killed still says `running`. Its lock tells."""
    format: int = 1
