"""The wire formats of the model APIs. Each reads a request's prompt and tool outputs, and streams one reply.

A reply is a tool call, `(name, arguments)`, or None for the closing text.
"""

import json
from itertools import takewhile

USAGE = {"input_tokens": 1000, "cache_read_input_tokens": 200, "output_tokens": 50}
ANSWER = "Done. All tests pass."
OVERFLOW = object()

# Anthropic counts cached tokens apart from the input. The other two count them in.
_CACHED, _OUTPUT = USAGE["cache_read_input_tokens"], USAGE["output_tokens"]
_INPUT = USAGE["input_tokens"] + _CACHED


def strings(value):
    """Every string value in a JSON document."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def _text(content):
    return content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content)


def _named_events(events):
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


class Messages:
    """Anthropic's, for Claude Code and opencode."""

    path = "/messages"

    def error(self, status, message, kind="api_error"):
        return {"type": "error", "error": {"type": kind, "message": message}}

    def overflow(self):
        error = self.error(400, "prompt is too long: 250000 tokens > 200000 maximum", "invalid_request_error")
        return 400, "application/json", json.dumps(error)

    def prompt(self, request):
        return _text(next(message["content"] for message in request["messages"] if message["role"] == "user"))

    def results(self, request):
        contents = [message["content"] for message in request["messages"] if isinstance(message["content"], list)]
        return [block for content in contents for block in content if block["type"] == "tool_result"]

    def outputs(self, request):
        return [_text(result.get("content", "")) for result in self.results(request)]

    def stream(self, request, number, call):
        if call:
            block = {"type": "tool_use", "id": f"toolu_{number}", "name": call[0], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": ANSWER}
        message = {
            "id": f"msg_{number}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": [],
            "usage": USAGE,
        }
        return _named_events(
            [
                {"type": "message_start", "message": message},
                {"type": "content_block_start", "index": 0, "content_block": block},
                {"type": "content_block_delta", "index": 0, "delta": delta},
                {"type": "content_block_stop", "index": 0},
                {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": USAGE},
                {"type": "message_stop"},
            ]
        )


class Responses:
    """OpenAI's, for Codex. A tool's name may be `namespace.name`, and a free-form tool takes a string."""

    path = "/responses"

    def error(self, status, message):
        return {"error": {"type": "api_error", "message": message}}

    def overflow(self):
        error = {"code": "context_length_exceeded", "message": "Your input exceeds the context window of this model."}
        failed = {"type": "response.failed", "response": {"id": "resp_0", "status": "failed", "error": error}}
        return 200, "text/event-stream", _named_events([failed])

    def prompt(self, request):
        opening = takewhile(lambda item: "call_id" not in item and item.get("role") != "assistant", request["input"])
        return "\n".join(strings(list(opening)))

    def outputs(self, request):
        return [_text(item["output"]) for item in request["input"] if item.get("type", "").endswith("_call_output")]

    def stream(self, request, number, call):
        if call:
            namespace, _, name = call[0].rpartition(".")
            item = {"call_id": f"call_{number}", "name": name} | ({"namespace": namespace} if namespace else {})
            if isinstance(call[1], str):
                item |= {"type": "custom_tool_call", "input": call[1]}
            else:
                item |= {"type": "function_call", "arguments": json.dumps(call[1])}
        else:
            content = [{"type": "output_text", "text": ANSWER}]
            item = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}
        usage = {
            "input_tokens": _INPUT,
            "input_tokens_details": {"cached_tokens": _CACHED},
            "output_tokens": _OUTPUT,
            "total_tokens": _INPUT + _OUTPUT,
        }
        return _named_events(
            [
                {"type": "response.created", "response": {"id": f"resp_{number}"}},
                {"type": "response.output_item.done", "output_index": 0, "item": item},
                {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
            ]
        )


class GenerateContent:
    """Google's, for Gemini CLI."""

    path = ":streamGenerateContent"

    def error(self, status, message):
        # A wait this long is not worth a retry.
        hint = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "3600s"}
        return {"error": {"code": status, "message": message, "details": [hint] * (status == 429)}}

    def overflow(self):
        message = "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."
        return 400, "application/json", json.dumps(self.error(400, message))

    def prompt(self, request):
        opening = takewhile(lambda content: content["role"] == "user", request["contents"])
        return "\n".join(_text(content["parts"]) for content in opening)

    def outputs(self, request):
        parts = [part for content in request["contents"] for part in content["parts"]]
        return [
            "\n".join(strings(part["functionResponse"]["response"])) for part in parts if "functionResponse" in part
        ]

    def stream(self, request, number, call):
        part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": ANSWER}
        chunk = {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": {
                "promptTokenCount": _INPUT,
                "cachedContentTokenCount": _CACHED,
                "candidatesTokenCount": _OUTPUT,
                "totalTokenCount": _INPUT + _OUTPUT,
            },
        }
        return f"data: {json.dumps(chunk)}\n\n"


PROTOCOLS = (Messages(), Responses(), GenerateContent())
