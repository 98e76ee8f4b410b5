"""How the real Claude Code CLI fails, against a scripted model server."""

import pytest
from model_server import serving

pytestmark = pytest.mark.outside


@pytest.mark.parametrize("status", [401, 429, 500])
def test_a_host_error_pauses_the_run_and_spends_no_try(plain, claude, status):
    id = plain.new()
    with serving(lambda prompt: status) as model:
        assert "worker.paused" in plain("run", env=claude(model), exit=3).codes
    assert model.requests and plain("show", id).data["claim"]["tries"] == 0

    plain("config", "run.model=claude-haiku-4-5")
    with serving(lambda prompt: [("Write", {"file_path": "new.txt", "content": "x"})]) as model:
        resumed = plain("run", env=claude(model) | {"CLAUDECODE": "1"})
    assert (resumed.data["status"], resumed.data["tickets"][0]["tries"]) == ("done", 1)
    assert {request["model"] for request in model.requests} == {"claude-haiku-4-5"}
