"""Claude Code, headless."""

import shutil
from pathlib import Path
from typing import NamedTuple

import msgspec

from specproof.model.agent import Agent
from specproof.model.problems import refuse
from specproof.model.usage import Usage
from specproof.system import files
from specproof.workers.contract import Assignment, Ending, Pulse

# Limits of one conversation. Any other error is the host's: a login, a rate limit, an outage.
_FAILED_WORK = ("prompt_too_long", "max_turns", "error_max_turns", "error_max_budget_usd")


class _ModelUsage(msgspec.Struct, rename="camel"):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_input_tokens: int = 0
    cache_creation_input_tokens: int = 0


class _Result(msgspec.Struct):
    type: str
    subtype: str = ""
    is_error: bool = False
    terminal_reason: str | None = None
    result: str | None = None
    total_cost_usd: float = 0.0
    # Unlike `usage`, this counts subagents.
    models: dict[str, _ModelUsage] = msgspec.field(name="modelUsage", default_factory=dict)

    def usage(self) -> Usage:
        models = self.models.values()
        return Usage(
            sum(model.input_tokens + model.cache_creation_input_tokens for model in models),
            sum(model.cache_read_input_tokens for model in models),
            sum(model.output_tokens for model in models),
            self.total_cost_usd,
        )


class Claude(NamedTuple):
    program: str
    model: str

    def work(self, assignment: Assignment) -> Ending:
        # Permissions go in flags: project settings are ignored in a folder that nobody has trusted.
        argv = [self.program, "-p", "--output-format", "stream-json", "--verbose"]
        argv += ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"]
        argv += ["--add-dir", str(assignment.result.parent), *(["--model", self.model] if self.model else [])]
        # Left alone it retries even a bad login for three minutes.
        env = {"CLAUDE_CODE_MAX_RETRIES": "4", **assignment.env}
        # This is a session of its own, even when an agent started us.
        done = assignment.run(argv, Pulse, {name: value for name, value in env.items() if name != "CLAUDECODE"})
        if done.timed_out:
            return Ending("timed out")
        result = _last_result(assignment.log)
        if result is None:
            return Ending("host error", files.tail(assignment.log, 4)[-600:] or f"exit {done.exit_code}")
        said = result.result or result.subtype
        # An API failure arrives as subtype "success" with is_error set.
        if not result.is_error:
            return Ending("finished", said, result.usage(), said)
        is_failed_work = result.terminal_reason in _FAILED_WORK or result.subtype in _FAILED_WORK
        return Ending("failed" if is_failed_work else "host error", said, result.usage())


def create(agent: Agent) -> Claude:
    program = shutil.which("claude")
    if not program:
        mend = "install Claude Code (npm install -g @anthropic-ai/claude-code), or use --worker-cmd"
        raise refuse("worker.missing", "`claude` is not on the PATH", mend)
    return Claude(program, agent.model)


def _last_result(log: Path) -> _Result | None:
    found = None
    with open(log, "rb") as events:
        for line in events:
            try:
                event = msgspec.json.decode(line, type=_Result)
            except (msgspec.DecodeError, UnicodeDecodeError):
                continue
            found = event if event.type == "result" else found
    return found
