"""The real Gemini CLI and opencode as ACP workers, against a scripted model server."""

import json
import os
import re
import shlex
import shutil
from contextlib import contextmanager

import pytest
from agent_clis import Gemini, Opencode
from model_server import serving

pytestmark = pytest.mark.outside


@contextmanager
def gemini(project, model):
    with Gemini().launch(project, model.url) as (argv, variables):
        command = shlex.join([shutil.which("node"), os.fspath(argv[1]), "--acp"])
        project("config", "run.model=gemini-2.5-flash")
        # Nobody has trusted a workspace.
        del variables["GEMINI_CLI_TRUST_WORKSPACE"]
        yield lambda **options: project("run", "--worker", "acp", "--worker-cmd", command, env=variables, **options)


@contextmanager
def opencode(project, model):
    with Opencode().launch(project, model.url) as (argv, variables):
        command = shlex.join([os.fspath(argv[0]), "acp"])
        project("config", "run.model=claude-sonnet-4-5")
        # Its default model is a hosted one, which no test may reach.
        settings = json.loads(variables["OPENCODE_CONFIG_CONTENT"]) | {"enabled_providers": ["anthropic"]}
        variables["OPENCODE_CONFIG_CONTENT"] = json.dumps(settings)
        yield lambda **options: project("run", "--worker", "acp", "--worker-cmd", command, env=variables, **options)


def script(write, path, shell):
    def reply(prompt):
        result = re.search(r"write this JSON to (.+) \(every key", prompt)
        return [
            (write, {path: "new.txt", "content": "new\n"}),
            (shell, {"command": "echo $SPECPROOF_TRY > try.txt", "description": "Note the try"}),
            (write, {path: result and result[1], "content": json.dumps({"summary": "Added two files."})}),
        ]

    return reply


def landed(project, ran):
    """Gives the usage in the receipt."""
    assert (ran.data["status"], ran.data["tickets"][0]["tries"]) == ("done", 1)
    assert (project.read("new.txt"), project.read("try.txt")) == ("new\n", "1\n")
    records = (project.read(f".specproof/records/{name}") for name in project.records())
    [receipt] = (json.loads(record) for record in records if "Added two files." in record)
    return receipt["usage"]


def test_gemini_pauses_at_a_bad_login_and_then_lands_the_ticket(plain):
    id = plain.new()
    with serving(lambda prompt: 401) as model, gemini(plain, model) as run:
        assert "401" in run(exit=3).about("worker.paused")
    assert model.requests and plain("show", id).data["claim"]["tries"] == 0

    with serving(script("write_file", "file_path", "run_shell_command")) as model, gemini(plain, model) as run:
        usage = landed(plain, run())
    assert len(model.requests) == 4
    assert (usage["input_tokens"], usage["cached_tokens"], usage["output_tokens"]) == (4000, 800, 200)


def test_opencode_lands_a_ticket_with_the_chosen_model_and_no_network_tools(plain):
    plain.new()
    with serving(script("write", "filePath", "bash")) as model, opencode(plain, model) as run:
        usage = landed(plain, run())
    working = [request for request in model.requests if request.get("tools")]
    assert {request["model"] for request in working} == {"claude-sonnet-4-5"}
    assert "webfetch" not in {tool["name"] for tool in working[0]["tools"]}
    assert usage["cost_usd"] == pytest.approx(4 * 0.00381)
