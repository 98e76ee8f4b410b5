"""A scripted ACP agent. It runs the Python in its first argument when prompted, and that in its second as it starts."""

import json
import os
import sys
import time  # noqa: F401
from itertools import count
from pathlib import Path

OPTIONS = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_always", "allow_once", "reject_once")]
ANSWERS = {
    "initialize": {"protocolVersion": 1, "agentCapabilities": {"sessionCapabilities": {"additionalDirectories": {}}}},
    "session/new": {"sessionId": "s"},
    "session/prompt": {"stopReason": "end_turn"},
}
ERRORS = {}
HEARD = []
NUMBERS = count()


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(name, **fields):
    send(method="session/update", params={"sessionId": "s", "update": {"sessionUpdate": name, **fields}})


def say(text):
    update("agent_message_chunk", content={"type": "text", "text": text})


def request(method, **params):
    send(id=next(NUMBERS), method=method, params={"sessionId": "s", **params})
    return json.loads(sys.stdin.readline())


def ask(kind, *paths):
    id = f"call-{next(NUMBERS)}"
    locations = [{"path": str(path)} for path in paths]
    update("tool_call", toolCallId=id, kind=kind, title=" ".join(map(str, [kind, *paths])), locations=locations)
    answer = request("session/request_permission", toolCall={"toolCallId": id}, options=OPTIONS)
    return answer["result"]["outcome"]["optionId"]


def write(path, content):
    if ask("edit", path) == "allow_once":
        Path(path).write_text(content)


def main():
    exec(sys.argv[2], globals())
    while line := sys.stdin.readline():
        HEARD.append(message := json.loads(line))
        if (method := message["method"]) == "session/prompt":
            exec(sys.argv[1], globals())
        Path(os.environ["HOME"], "heard.json").write_text(json.dumps(HEARD))
        send(id=message["id"], **{"error": ERRORS[method]} if method in ERRORS else {"result": ANSWERS.get(method, {})})


if __name__ == "__main__":
    main()
