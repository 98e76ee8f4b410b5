"""`auto` from a request to a ship through the real Claude Code CLI, against a scripted model server."""

import json

import model_server
import pytest
from model_protocols import ANSWER, USAGE, Messages
from scratch import HALF_IS_EXACT, THE_FIX

pytestmark = pytest.mark.outside

TRIAGE = {"kind": "feature", "complexity": 4, "questions": [{"question": "Floats too?", "default": "yes"}]}
SPEC = {"title": "Exact halves", "criteria": [HALF_IS_EXACT], "slices": [{"title": "Divide", "covers": ["AC1"]}]}


def conversation(prompt):
    """The tool calls, and the closing text."""
    if "Classify the request" in prompt:
        return [("Read", {"file_path": "calc.py"})], f"I have read it.\n```json\n{json.dumps(TRIAGE)}\n```"
    if "Write the spec" in prompt:
        return [], json.dumps(SPEC)
    if "## How to work" in prompt:
        writes = [("Write", {"file_path": name, "content": text}) for name, text in THE_FIX.items()]
        return [("Read", {"file_path": "calc.py"}), *writes], ANSWER
    return [], json.dumps({"findings": []})


class Answering(Messages):
    def stream(self, request, number, call):
        closing = conversation(self.prompt(request))[1]
        return super().stream(request, number, call).replace(json.dumps(ANSWER), json.dumps(closing))


def test_a_request_is_planned_built_reviewed_and_shipped(project, claude, monkeypatch):
    monkeypatch.setattr(model_server, "PROTOCOLS", (Answering(),))
    with model_server.serving(lambda prompt: conversation(prompt)[0]) as model:
        asked = project("auto", "make half exact", env=claude(model), exit=3)
        assert [query["question"] for query in asked.data["questions"]] == ["Floats too?"]
        assert "n // 2" in json.dumps(model.tool_results())
        id = project("auto", "--answer", "1=no", env=claude(model), exit=3).data["id"]
        project("approve", id, "--yes")
        shipped = project("auto", env=claude(model))
    assert shipped.data["stage"] == "shipped" and project.read("calc.py") == THE_FIX["calc.py"]
    assert project("show", id).data["criteria"][0]["proven"]
    usage, calls = shipped.data["usage"], len(model.requests)
    assert usage["input_tokens"] == calls * USAGE["input_tokens"]
    assert usage["output_tokens"] == calls * USAGE["output_tokens"]
