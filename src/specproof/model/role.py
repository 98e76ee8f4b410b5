"""A role: how a worker is to think about a ticket, and with what."""

from typing import NamedTuple

from specproof.model.agent import TOOLS


class Role(NamedTuple):
    name: str
    prompt: str
    description: str = ""
    tools: tuple[str, ...] = TOOLS
    """It gets those that `run.tools` also allows. Without `edit`, it returns a report and no change."""
    model: str = ""
    thinking: str = ""
