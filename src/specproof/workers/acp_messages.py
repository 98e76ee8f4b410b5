"""The parts of ACP messages that we read.

The library's own models drop what agents really send, such as a prompt's `usage` and a session's `models`.
"""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field

_PATH_KEYS = ("path", "file_path", "filepath", "notebook_path", "source", "destination")


class Greeting(Struct, rename="camel"):
    protocol_version: int | str
    agent_capabilities: dict[str, Any] | None = None

    @property
    def takes_more_folders(self) -> bool:
        sessions = (self.agent_capabilities or {}).get("sessionCapabilities")
        return isinstance(sessions, dict) and sessions.get("additionalDirectories") is not None


class Choice(Struct):
    """One value of a setting, or a group of them."""

    value: str = ""
    options: list["Choice"] = []


class Setting(Struct, rename="camel"):
    id: str
    category: str | None = None
    current_value: Any = None
    options: list[Choice] = []

    @property
    def values(self) -> list[str]:
        return [choice.value for entry in self.options for choice in entry.options or [entry]]


class Mode(Struct):
    id: str


class Modes(Struct, rename="camel"):
    current_mode_id: str = ""
    available_modes: list[Mode] = []


class Session(Struct, rename="camel"):
    session_id: str
    config_options: list[Setting] | None = None
    modes: Modes | None = None
    models: dict[str, Any] | None = None

    def setting(self, category: str) -> Setting | None:
        return next((each for each in self.config_options or () if (each.category or each.id) == category), None)


class ToolCall(Struct, rename="camel"):
    tool_call_id: str = ""
    kind: str | None = None
    title: str | None = None
    locations: list[dict[str, Any]] | None = None
    content: list[dict[str, Any]] | None = None
    raw_input: Any = None

    def paths(self) -> Iterator[str]:
        given = [self.raw_input] if isinstance(self.raw_input, dict) else []
        for part in (*(self.locations or ()), *(self.content or ()), *given):
            yield from (path for key, path in part.items() if key.lower() in _PATH_KEYS and isinstance(path, str))


class Option(Struct, rename="camel"):
    option_id: str
    kind: str


class PermissionRequest(Struct, rename="camel"):
    tool_call: ToolCall
    options: list[Option]


class Text(Struct):
    text: str = ""


class Chunk(Struct, rename="camel"):
    content: Text
    message_id: str | None = None


class Cost(Struct):
    amount: float
    currency: str


class Context(Struct):
    """`used` is how full the context is. Only `cost` is a running total."""

    used: int = 0
    size: int = 0
    cost: Cost | None = None


class Stop(Struct, rename="camel"):
    stop_reason: str
    usage: Any = None
    meta: Any = field(name="_meta", default=None)
