"""The ACP worker, with a scripted agent that is a real process."""

import json
import shlex
import sys
from pathlib import Path
from textwrap import dedent

import msgspec
import pytest
from scratch import is_alive

from specproof import workers
from specproof.model.agent import TOOLS, Agent
from specproof.model.problems import Refusal
from specproof.model.usage import Budget, Usage
from specproof.workers.acp import Acp
from specproof.workers.acp_messages import Option, Stop, ToolCall
from specproof.workers.acp_permissions import Permissions, pick
from specproof.workers.acp_turn import Turn
from specproof.workers.contract import MAX_MESSAGE, Assignment, Pulse

PACKET = "Mend the « rate limit exceeded » page.\nIt says: rate limit exceeded\n"
WORKING = ("read", "edit", "shell")


def agent(prompted="", starting=""):
    script = Path(__file__).with_name("acp_agent.py")
    return shlex.join([sys.executable, "-IS", str(script), dedent(prompted), dedent(starting)])


def work(folder, command, *, env=None, patience=60, report=lambda pulse: None, **settings):
    home = folder.outside
    (home / "exchange").mkdir(exist_ok=True)
    (home / "packet.md").write_text(PACKET, encoding="utf-8")
    files = (home / "packet.md", home / "exchange/result.json", home / "output.log")
    assignment = Assignment(folder.root, folder.env | (env or {}), *files, 100, Budget(10**6, 10), home, report)
    return Acp(Agent("acp", command, **settings), patience).work(assignment)


def heard(folder):
    return [(each["method"], each["params"]) for each in json.loads((folder.outside / "heard.json").read_text())]


def test_a_ticket_lands_after_a_bad_login_and_a_garbled_try(plain):
    id = plain.new()
    assert "--worker-cmd" in plain("run", "--worker", "acp", exit=1).about("worker.missing")

    login = agent(starting="ERRORS['session/new'] = {'code': -32000, 'message': 'Authentication required'}")
    paused = plain("run", "--worker", "acp", "--worker-cmd", login, exit=3)
    assert "Authentication required" in paused.about("worker.paused")
    assert plain("show", id).data["claim"]["tries"] == 0

    script = """
        if os.environ["SPECPROOF_TRY"] == "1":
            print('{"jsonrpc": "2.0", "id": 2, "resu', flush=True)
            time.sleep(600)
        write("new.txt", "new")
        write(os.environ["SPECPROOF_RESULT"], json.dumps({"summary": "Added the file."}))
        write(os.path.expanduser("~/outside.txt"), "no")
        say("Done.")
    """
    plain.configure(f"run.acp={agent(script)}")
    ran = plain("run", "--worker", "acp")
    assert (ran.data["status"], ran.data["tickets"][0]["tries"]) == ("done", 2)
    assert plain.read("new.txt") == "new" and not (plain.outside / "outside.txt").exists()
    assert "garbled" in heard(plain)[-1][1]["prompt"][0]["text"]
    assert any("Added the file." in plain.read(f".specproof/records/{name}") for name in plain.records())


def test_a_conversation_in_a_project_whose_python_would_break_ours(folder):
    folder.write({"acp.py": "1 / 0", "asyncio.py": "1 / 0"})
    theirs = {"PYTHONPATH": str(folder.root), "PYTHONHOME": "/nowhere"}
    starting = """
        print("Welcome!\\n[1]\\n", flush=True)
        ANSWERS["session/new"]["configOptions"] = [
            {"id": "mode", "currentValue": "yolo", "options": [{"value": "yolo"}, {"value": "default"}]},
            {"id": "m", "category": "model", "options": [{"group": "g", "options": [{"value": "maker/big"}]}]},
            {"id": "t", "category": "thought_level", "options": [{"value": "high"}]},
        ]
    """
    script = """
        say("Let me look.")
        update("tool_call", toolCallId=7, locations="torn")
        send(method="session/update", params=None)
        answers = [ask("execute"), ask("fetch"), request("fs/read_text_file", path="acp.py")["error"]["code"]]
        update("usage_update", used=900, size=9000, cost={"amount": 0.25, "currency": "USD"})
        while not os.path.exists("seen"):
            time.sleep(0.02)
        say(json.dumps([answers, {k: v for k, v in os.environ.items() if k.startswith(("PYTHON", "CLAUDE", "SPECPROOF_ACP"))}]))
        say(" " * 100_000)
        ANSWERS["session/prompt"]["usage"] = {"inputTokens": 1000, "cachedReadTokens": 200, "outputTokens": 50}
    """

    def report(pulse):
        if pulse == Pulse("fetch", Usage(900, cost_usd=0.25)):
            folder.write({"seen": ""})

    env = theirs | {"CLAUDECODE": "1"}
    ending = work(folder, agent(script, starting), env=env, report=report, model="big", thinking="high")
    assert (ending.how, ending.usage, ending.host_error_if_idle) == ("finished", Usage(1000, 200, 50, 0.25), "")
    assert json.loads(ending.message) == [["allow_once", "reject_once", -32601], theirs]
    _, session, *settings, prompt = (params for _, params in heard(folder))
    assert session["additionalDirectories"] == [str(folder.outside / "exchange")]
    assert {each["configId"]: each["value"] for each in settings} == {"mode": "default", "m": "maker/big", "t": "high"}
    assert prompt["prompt"] == [{"type": "text", "text": PACKET}]
    assert "Welcome!" in (folder.outside / "output.log").read_text()


def test_a_reader_gets_a_read_only_mode_and_a_tier_means_the_default_model(folder):
    starting = """
        ANSWERS["session/new"] |= {"models": {}, "modes": {"currentModeId": "default", "availableModes": [{"id": "default"}, {"id": "plan"}]}}
    """
    script = "say(json.dumps([ask('read', 'a'), ask('edit', 'a'), ask('execute'), os.environ['OPENCODE_PERMISSION']]))"
    users = {"OPENCODE_PERMISSION": '{"skill": "deny", "bash": "allow"}'}
    ending = work(folder, agent(script, starting), env=users, tools=("read",), model="fast")
    *answers, rules = json.loads(ending.message)
    assert answers == ["allow_once", "reject_once", "reject_once"]
    assert json.loads(rules) == dict.fromkeys(("skill", "bash", "edit", "webfetch", "websearch"), "deny")
    assert heard(folder)[2:-1] == [("session/set_mode", {"sessionId": "s", "modeId": "plan"})]


NO_SUCH_MODEL = """
    ANSWERS["session/new"]["configOptions"] = [{"id": "model", "options": [{"value": "small"}]}]
    ERRORS["session/set_config_option"] = {"code": -32602, "message": "no such model"}
"""
ENDINGS = {
    "not acp": ("echo unknown flag --acp; exit 2", "host error", "unknown flag --acp"),
    "an echo": ("cat", "host error", "in ACP mode"),
    "another version": (agent(starting="ANSWERS['initialize']['protocolVersion'] = 9"), "host error", "version 9"),
    "unknown model": (agent(starting=NO_SUCH_MODEL), "host error", "one of: small"),
    "rate limit": (
        agent("ERRORS['session/prompt'] = {'code': 429, 'message': 'Slow down'}"),
        "host error",
        "Slow down",
    ),
    "killed": (agent("os.kill(os.getpid(), 9)"), "killed", "exited"),
    "no stop reason": (agent("ANSWERS['session/prompt'] = []"), "failed", "not ACP"),
}


@pytest.mark.parametrize("case", ENDINGS)
def test_how_a_process_ends(folder, case):
    command, how, said = ENDINGS[case]
    ending = work(folder, command, model="big")
    assert ending.how == how and said in ending.said, ending


def test_a_silent_agent_is_given_up_and_ended(folder):
    ending = work(folder, "sleep 600 & echo $! > pid; wait", patience=0.5)
    assert ending.how == "host error" and "did not answer `initialize`" in ending.said
    assert not is_alive(int(folder.read("pid")))


def test_a_crash_is_noticed_though_a_child_holds_the_output_open(folder):
    script = """
        update("usage_update", used=700, size=9000)
        os.system("sleep 600 & echo $! > pid")
        sys.exit("API Error: 529")
    """
    ending = work(folder, agent(script))
    assert (ending.how, ending.usage, ending.host_error_if_idle) == (
        "failed",
        Usage(700, estimated_usd=0.007),
        "API Error: 529",
    )
    assert not is_alive(int(folder.read("pid")))


def test_what_is_missing_is_refused_before_anything_starts(tmp_path, monkeypatch):
    def refusal(command):
        with pytest.raises(Refusal) as raised:
            workers.create(Agent("acp", command))
        [problem] = raised.value.problems
        assert problem.code == "worker.missing"
        return f"{problem.message} {problem.next}"

    assert "run.acp" in refusal(" ") and "`no-such-agent`" in refusal("KEY=1 no-such-agent --acp")
    assert "quotation" in refusal("sh 'open")
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "my agent").touch(0o755)
    for command in ("KEY='a b' sh -c 'touch ~/started'", "~/'my agent' acp", '"$HOME/my agent"', "cd sub && agent"):
        workers.create(Agent("acp", command))
    assert not (tmp_path / "started").exists()
    monkeypatch.setitem(sys.modules, "acp", None)
    assert "[acp]" in refusal("sh")


def test_permissions_follow_the_tools_and_the_folders(tmp_path):
    workspace, exchange = tmp_path / "work", tmp_path / "exchange"
    workspace.mkdir()
    (workspace / "link").symlink_to(tmp_path)
    kinds = {"think", "read", "search", "edit", "delete", "move", "execute", "fetch", "switch_mode", "other", "new"}

    def allowed(tools, *paths):
        return {kind for kind in kinds if Permissions(tools, workspace, exchange).allow(kind, paths)}

    reading, editing = {"think", "read", "search"}, {"edit", "delete", "move"}
    assert allowed(("read",), "a") == reading and allowed(("read",), "../a") == {"think"}
    assert allowed(("read", "edit"), "new/a", str(exchange / "result.json")) == reading | editing
    assert allowed(WORKING, "a") == reading | editing | {"execute"}
    assert allowed(WORKING) == reading | {"execute"}
    assert allowed(TOOLS, "a") == kinds - {"switch_mode"}
    for outside in ("../a", "link/a", f"{workspace}-2/a", "~/a", "a\0"):
        assert allowed(TOOLS, "a", outside) == reading | {"execute", "fetch"}, outside

    modes = ("default", "yolo", "plan", "mine")
    worker, reader = (Permissions(tools, workspace, exchange) for tools in (WORKING, ("read", "network")))
    assert [worker.mode(current, modes) for current in modes] == ["default", "default", "default", "mine"]
    assert (reader.mode("yolo", modes), reader.mode("yolo", modes[:2])) == ("plan", "default")
    always = [Option("a", "allow_always"), Option("r", "reject_always")]
    assert pick(always, is_allowed=True) is None and pick(always, is_allowed=False) is None


def test_a_call_is_judged_by_all_that_was_said_about_it():
    turn = Turn()
    turn.note(ToolCall("1", "move", locations=[{"path": "a"}], raw_input={"destination": "b", "text": "c"}))
    assert turn.note(ToolCall("1", "other", content=[{"type": "diff", "path": "d"}])) == ("move", {"a", "b", "d"})


def said(text, **more):
    return {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}, **more}


def called(id):
    return {"sessionUpdate": "tool_call", "toolCallId": id, "title": "rm\n -r x"}


def filled(used, **more):
    return {"sessionUpdate": "usage_update", "used": used, "size": 5000, **more}


def ended(*updates, is_refused=False, **stop):
    turn = Turn()
    for update in updates:
        turn.hear({"update": update})
    if is_refused:
        turn.note_refusal()
    return turn.stopped(msgspec.convert({"stopReason": "end_turn"} | stop, Stop), PACKET)


def test_usage_is_read_from_where_agents_put_it():
    counts, expected = {"inputTokens": 1000, "cachedReadTokens": 200, "outputTokens": 50}, Usage(1000, 200, 50)
    assert ended(usage=counts | {"totalTokens": 1250}).usage == expected
    assert ended(usage=counts | {"inputTokens": 1200, "totalTokens": 1250}).usage == expected
    assert ended(usage=counts | {"inputTokens": 900, "cachedWriteTokens": 100, "totalTokens": 1250}).usage == expected
    assert ended(usage=counts | {"outputTokens": 20, "thoughtTokens": 30, "totalTokens": 1250}).usage == expected
    assert ended(usage=counts | {"thoughtTokens": 30, "totalTokens": 1250}).usage == expected
    camel = {"inputTokens": 1000, "cachedInputTokens": 200, "outputTokens": 50, "totalTokens": 1250}
    assert ended(_meta={"quota": {"token_count": camel}}).usage == expected
    assert ended(usage="lots", _meta={"quota": {"token_count": {"input_tokens": 7}}}).usage == Usage(7)
    assert ended(filled(0, cost={"amount": 3, "currency": "JPY"}), usage={"inputTokens": -5}).usage == Usage()
    # Two requests, the first of them told twice, and a count of only the last.
    assert ended(filled(900), filled(1000), called("1"), filled(1250), usage=counts).usage == Usage(1250, 1000)


def test_the_last_message_is_whole_and_bounded():
    assert (
        ended(said("First."), called("1"), said("A \ud83d"), said("\ude00 "), said("\ud83d")).message == "A 😀 \ufffd"
    )
    assert ended(said("Answer."), called("1"), said("\n")).message == "Answer."
    assert ended(said("One.", messageId="1"), said("Two.", messageId="2")).message == "Two."
    assert len(ended(said("x" * MAX_MESSAGE), said("y")).message) == MAX_MESSAGE


def test_failed_work_is_told_from_host_errors():
    for reason in ("max_tokens", "max_turn_requests", "refusal", "cancelled"):
        assert ended(said("Hm."), stopReason=reason).how == "failed"
    assert (ended(filled(5000)).how, ended(filled(5000), said("Done.")).how) == ("failed", "finished")
    stopped = ended(said("Now I clean up."), called("1"), is_refused=True)
    assert stopped.how == "failed" and stopped.said.endswith("not allowed: rm -r x")

    limit = "exceeded retry limit, last status: 429 Too Many Requests"
    assert ended(called("1"), said(limit)).host_error_if_idle == limit and ended().host_error_if_idle
    for report in ("The rate limit is set in quota.py.", "It says: rate limit exceeded", f"{limit}\n" + "Why? " * 200):
        assert not ended(said(report)).host_error_if_idle

    errors = {
        (-32603, "Internal error: Prompt is too long"): "failed",
        (400, "The input token count exceeds the maximum number of tokens allowed"): "failed",
        (429, "Quota exceeded for the input token count per minute"): "host error",
        (400, "API key not valid"): "host error",
        (-32603, "Internal error: overloaded"): "host error",
    }
    assert {error: Turn().failed(*error).how for error in errors} == errors
