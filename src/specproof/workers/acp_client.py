"""The process that starts an ACP agent and gives it the packet as one prompt. What it prints is the try's log."""

import asyncio
import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from acp import PROTOCOL_VERSION, RequestError
from acp.connection import Connection

from specproof.model.agent import TIERS
from specproof.model.problems import listing
from specproof.store import documents
from specproof.system import processes
from specproof.workers.acp import BRIEF, Brief, Progress, python_variables
from specproof.workers.acp_messages import Greeting, PermissionRequest, Session, Setting, Stop
from specproof.workers.acp_permissions import Permissions, pick
from specproof.workers.acp_turn import Turn
from specproof.workers.contract import Ending

_MAX_LINE_BYTES = 64 * 1024 * 1024
_MAX_STRAY_LINES = 10_000
_GRACE_SECONDS = 1
_IS_IT_ACP = "Check that its command starts it in ACP mode, as `gemini --acp` and `opencode acp` do."


class _NotReady(Exception):
    pass


class _Pipes:
    """The library's transport drops what is no message, such as a plea to log in, and waits on after a torn one."""

    def __init__(self, agent: asyncio.subprocess.Process) -> None:
        assert agent.stdin and agent.stdout
        self._agent, self._input, self._output = agent, agent.stdin, agent.stdout
        self._strays = 0
        self.is_garbled = False

    async def send(self, message: dict[str, Any]) -> None:
        self._input.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> dict[str, Any] | None:
        while not self.is_garbled and (line := await self._line()):
            text = line.decode("utf-8-sig", "replace").strip()
            with suppress(ValueError, RecursionError):
                if isinstance(message := json.loads(text), dict):
                    return message
            if text:
                _log(text[:400])
                self._strays += 1
            self.is_garbled = '"jsonrpc"' in text or self._strays > _MAX_STRAY_LINES
        return None

    async def close(self) -> None:
        self._input.close()

    async def _line(self) -> bytes:
        # What a dead agent started may hold its output open.
        while True:
            has_exited = self._agent.returncode is not None
            try:
                async with asyncio.timeout(_GRACE_SECONDS):
                    return await self._output.readline()
            except TimeoutError:
                if has_exited:
                    return b""
            except ValueError:
                self.is_garbled = True
                return b""


class _Client:
    def __init__(self, brief: Brief, agent: asyncio.subprocess.Process) -> None:
        self._brief, self._agent, self._pipes = brief, agent, _Pipes(agent)
        self._permissions = Permissions(brief.agent.tools, Path.cwd(), Path(brief.exchange))
        self._connection = Connection(self._handle, self._pipes)
        self._turn, self._is_prompted, self._told = Turn(), False, Progress()

    async def converse(self, packet: str) -> None:
        async with self._connection:
            try:
                ending = await self._prompt(await self._open_session(), packet)
                _log(ending.message)
                self._tell(ending)
            except _NotReady as reason:
                self._tell(self._turn.ending("host error", str(reason)), is_cut_off=not reason.__cause__)
            except ConnectionError:
                self._tell(await self._broken_off(), is_cut_off=True)
        # Time to save its session. Whoever started us ends what is left.
        await self._exit_code()

    async def _open_session(self) -> str:
        hello = {"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": {}}
        greeting: Greeting = await self._ask("initialize", hello, Greeting)
        if str(greeting.protocol_version) != str(PROTOCOL_VERSION):
            raise _NotReady(f"the agent speaks version {greeting.protocol_version} of ACP, not {PROTOCOL_VERSION}")
        more = {"additionalDirectories": [self._brief.exchange]} if greeting.takes_more_folders else {}
        session: Session = await self._ask("session/new", {"cwd": os.getcwd(), "mcpServers": [], **more}, Session)
        await self._set_mode(session)
        if self._brief.agent.model not in ("", *TIERS):
            await self._set_model(session, self._brief.agent.model)
        if (setting := session.setting("thought_level")) and self._brief.agent.thinking in setting.values:
            # The model that was just chosen may lack this level.
            with suppress(_NotReady):
                await self._set(session, setting, self._brief.agent.thinking)
        return session.session_id

    async def _set_mode(self, session: Session) -> None:
        if setting := session.setting("mode"):
            await self._set(session, setting, self._permissions.mode(setting.current_value, setting.values))
        elif modes := session.modes:
            mode = self._permissions.mode(modes.current_mode_id, [each.id for each in modes.available_modes])
            if mode != modes.current_mode_id:
                await self._ask("session/set_mode", {"sessionId": session.session_id, "modeId": mode})

    async def _set_model(self, session: Session, model: str) -> None:
        """A model that is refused stops the run, since the default may cost more or be another company's."""
        if setting := session.setting("model"):
            alike = [value for value in setting.values if model.lower() in (value.lower(), value.partition("/")[2])]
            try:
                await self._set(session, setting, alike[0] if len(alike) == 1 else model)
            except _NotReady as error:
                raise _NotReady(f"{error}\nSet run.model to one of: {listing(setting.values, 8)}") from error
        elif session.models is not None:
            await self._ask("session/set_model", {"sessionId": session.session_id, "modelId": model})
        else:
            _log(f"the agent offers no choice of model, so {model} is not set")

    async def _set(self, session: Session, setting: Setting, value: str) -> None:
        if value != setting.current_value:
            params = {"sessionId": session.session_id, "configId": setting.id, "value": value}
            await self._ask("session/set_config_option", params)

    async def _ask(self, method: str, params: dict[str, Any], answer: Any = Any) -> Any:
        try:
            async with asyncio.timeout(self._brief.patience):
                return msgspec.convert(await self._connection.send_request(method, params), answer)
        except TimeoutError:
            message = f"the agent did not answer `{method}` in {self._brief.patience:g} seconds. {_IS_IT_ACP}"
            raise _NotReady(message) from None
        except msgspec.ValidationError as error:
            raise _NotReady(f"the agent's answer to `{method}` is not ACP: {error}") from error
        except RequestError as error:
            hint = _IS_IT_ACP if method == "initialize" else ""
            raise _NotReady(f"the agent refused `{method}`: {_explained(error)}\n{hint}".strip()) from error

    async def _prompt(self, session: str, packet: str) -> Ending:
        # Agents announce changes of mode as chat text, which is no part of their answer.
        self._turn, self._is_prompted = Turn(), True
        self._tell()
        params = {"sessionId": session, "prompt": [{"type": "text", "text": packet}]}
        try:
            stop = msgspec.convert(await self._connection.send_request("session/prompt", params), Stop)
        except RequestError as error:
            return self._turn.failed(error.code, _explained(error))
        except msgspec.ValidationError as error:
            return self._turn.ending("failed", f"the agent's answer to the prompt is not ACP: {error}")
        return self._turn.stopped(stop, packet)

    async def _handle(self, method: str, params: Any, is_notification: bool) -> Any:
        answer = None
        if method == "session/update":
            self._turn.hear(params)
        elif method == "session/request_permission":
            answer = {"outcome": self._decide(params)}
        elif not is_notification:
            raise RequestError.method_not_found(method)
        self._tell()
        return answer

    def _decide(self, params: Any) -> dict[str, str]:
        try:
            request = msgspec.convert(params, PermissionRequest)
        except msgspec.ValidationError as error:
            raise RequestError.invalid_params({"details": str(error)}) from None
        option = pick(request.options, is_allowed=self._permissions.allow(*self._turn.note(request.tool_call)))
        if not option or option.kind != "allow_once":
            self._turn.note_refusal()
            _log(f"not allowed: {self._turn.pulse().action}")
        return {"outcome": "selected", "optionId": option.option_id} if option else {"outcome": "cancelled"}

    async def _broken_off(self) -> Ending:
        code = None if self._pipes.is_garbled else await self._exit_code()
        what = "the agent's output broke off or is garbled" if code is None else f"the agent exited with {code}"
        if code and processes.Finished(code, timed_out=False).was_killed:
            return self._turn.ending("killed", what)
        if self._is_prompted:
            return self._turn.ending("failed", f"{what} before it had finished")
        return self._turn.ending("host error", f"{what} before it was ready. {_IS_IT_ACP}")

    async def _exit_code(self) -> int | None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._agent.wait(), _GRACE_SECONDS)
        return self._agent.returncode

    def _tell(self, ending: Ending | None = None, *, is_cut_off: bool = False) -> None:
        progress = Progress(self._turn.pulse(), self._is_prompted, ending, is_cut_off)
        if progress != self._told and not self._told.ending:
            if progress.pulse.action != self._told.pulse.action:
                _log(f"> {progress.pulse.action}")
            documents.save(Path(self._brief.progress), progress)
            self._told = progress


def _explained(error: RequestError) -> str:
    return f"{error} ({error.code}) {json.dumps(error.data, ensure_ascii=False) if error.data else ''}".strip()


def _log(text: str) -> None:
    print(text.encode("utf-8", "replace").decode(), flush=True)


async def main() -> None:
    brief = msgspec.convert(json.loads(os.environ[BRIEF]), Brief)
    ours = (*python_variables(os.environ), BRIEF)
    agent = await asyncio.create_subprocess_exec(
        *processes.lenient_shell(brief.agent.command),
        env={name: value for name, value in os.environ.items() if name not in ours} | brief.python_variables,
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        limit=_MAX_LINE_BYTES,
    )
    await _Client(brief, agent).converse(sys.stdin.buffer.read().decode("utf-8", "replace"))
    # A normal exit would add asyncio's complaints about an agent that is still running to the log.
    os._exit(0)


if __name__ == "__main__":
    asyncio.run(main())
