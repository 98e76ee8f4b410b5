"""A role: how a worker is to think about a ticket, and with what."""

from typing import NamedTuple

from specproof.model.agent import TOOLS

ALIASES = {"creator": "builder", "architecture-advisor": "architect"}


class Role(NamedTuple):
    name: str
    prompt: str
    description: str = ""
    tools: tuple[str, ...] = TOOLS
    """It gets those that `run.tools` also allows. Without `edit`, it returns a report and no change."""
    model: str = ""
    thinking: str = ""
    capabilities: tuple[str, ...] = ()
    is_change_optional: bool = False
    """After another ticket's work, it may find nothing to add."""
    file: str = ""
    """Empty if it is built in."""

    @property
    def reports(self) -> bool:
        return "edit" not in self.tools
