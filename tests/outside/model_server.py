"""A scripted stand-in for the Anthropic Messages API, on loopback. The model is the only thing that is scripted."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {"input_tokens": 1000, "cache_read_input_tokens": 200, "output_tokens": 50}


class Script:
    """`reply(prompt)` gives the tool calls of one conversation, or an HTTP status to fail with."""

    def __init__(self, reply):
        self.reply = reply
        self.requests = []
        self.url = ""

    def tool_results(self):
        contents = [message["content"] for request in self.requests for message in request["messages"]]
        return [
            block
            for content in contents
            if isinstance(content, list)
            for block in content
            if block["type"] == "tool_result"
        ]


@contextmanager
def serving(reply):
    script = Script(reply)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            script.requests.append(request)
            calls = script.reply(_prompt(request))
            if isinstance(calls, int):
                error = {"type": "error", "error": {"type": "api_error", "message": f"scripted {calls}"}}
                return self.send(calls, "application/json", json.dumps(error))
            turn = sum(message["role"] == "assistant" for message in request["messages"])
            events = _stream(request["model"], len(script.requests), calls[turn] if turn < len(calls) else None)
            return self.send(
                200, "text/event-stream", "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
            )

        def send(self, status, kind, body):
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body.encode())))
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        script.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield script
        finally:
            server.shutdown()


def _prompt(request):
    content = next(message["content"] for message in request["messages"] if message["role"] == "user")
    return content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content)


def _stream(model, number, call):
    if call:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done. All tests pass."}
    message = {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [],
        "usage": USAGE,
    }
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": USAGE},
        {"type": "message_stop"},
    ]
