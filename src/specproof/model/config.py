"""The project's settings."""

from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct

Seconds = Annotated[float, Meta(gt=0, le=7 * 24 * 3600)]


class TestSettings(Struct, frozen=True):
    command: str = ""
    paths: tuple[str, ...] = ()
    timeout: Seconds = 600


class WorkspaceSettings(Struct, frozen=True):
    setup: str = ""
    copy: tuple[str, ...] = ()


class RunSettings(Struct, frozen=True):
    worker: str = "claude"
    model: str = ""
    repairs: Annotated[int, Meta(ge=0, le=5)] = 2
    timeout: Seconds = 1800


class Config(Struct, frozen=True):
    format: int = 1
    name: str = ""
    test: TestSettings = TestSettings()
    workspace: WorkspaceSettings = WorkspaceSettings()
    run: RunSettings = RunSettings()

    def get(self, key: str) -> Any:
        section, _, name = key.rpartition(".")
        value = getattr(getattr(self, section) if section else self, name)
        if isinstance(value, float) and value.is_integer():
            return int(value)
        return list(value) if isinstance(value, tuple) else value

    def policy(self) -> dict[str, str | list[str]]:
        return {key: self.get(key) for key, setting in SETTINGS.items() if setting.is_policy}


class Setting(NamedTuple):
    meaning: str
    is_policy: bool = False
    """It decides what judges work or what runs on this machine, so a change to it needs approval."""


SETTINGS = {
    "name": Setting("The project's name."),
    "test.command": Setting("Runs all the tests. Empty: pytest if there are Python tests, else no check.", True),
    "test.paths": Setting("More files and folders that count as tests or test data.", True),
    "test.timeout": Setting("Seconds after which a check or the set-up command is ended."),
    "workspace.setup": Setting("Installs dependencies in a new workspace, and when a manifest changes.", True),
    "workspace.copy": Setting("Ignored files and folders that the tests need, copied into workspaces.", True),
    "run.worker": Setting("The worker that `run` starts unless told otherwise."),
    "run.model": Setting("The model that the worker is asked to use. Empty: its own default."),
    "run.repairs": Setting("Repairs after the first try, from 0 to 5."),
    "run.timeout": Setting("Seconds after which one try of a worker is ended."),
}
