"""What an ACP agent may do, given its tools."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from specproof.workers.acp_messages import Option

_READ_ONLY_MODES = ("read-only", "readonly", "ask", "plan")
_ASKING_MODES = ("default", "workspace-write", "build")
_UNASKING_MODES = ("yolo", "autoEdit", "acceptEdits", "auto", "bypassPermissions", "agent-full-access")


class Permissions(NamedTuple):
    tools: Collection[str]
    workspace: Path
    exchange: Path

    def allow(self, kind: str, paths: Collection[str]) -> bool:
        is_inside = all(map(self._holds, paths))
        match kind:
            case "think":
                return True
            case "read" | "search":
                # A shell reads everything anyway, and dependencies lie outside.
                return "read" in self.tools and (is_inside or "shell" in self.tools)
            case "edit" | "delete" | "move":
                return "edit" in self.tools and bool(paths) and is_inside
            case "execute":
                return "shell" in self.tools
            case "fetch":
                return "network" in self.tools
            case "switch_mode":
                return False
        # It could be anything, such as a tool of an MCP server.
        return is_inside and {"edit", "shell", "network"}.issubset(self.tools)

    def mode(self, current: str, offered: Collection[str]) -> str:
        """One in which the agent asks. A mode of the user's own making is left to an agent that works."""
        wanted: Sequence[str] = ()
        if {"edit", "shell"}.isdisjoint(self.tools):
            wanted = (*_READ_ONLY_MODES, *_ASKING_MODES)
        elif current in (*_READ_ONLY_MODES, *_UNASKING_MODES):
            wanted = _ASKING_MODES
        return next((mode for mode in wanted if mode in offered), current)

    def _holds(self, path: str) -> bool:
        try:
            real = Path(os.path.realpath(self.workspace / os.path.expanduser(path)))
        except ValueError:
            return False
        return any(real.is_relative_to(folder.resolve()) for folder in (self.workspace, self.exchange))


def pick(options: Sequence[Option], *, is_allowed: bool) -> Option | None:
    """Never "always", which the agent may write into the user's settings."""
    kinds = ("allow_once", "reject_once") if is_allowed else ("reject_once",)
    return next((option for kind in kinds for option in options if option.kind == kind), None)
