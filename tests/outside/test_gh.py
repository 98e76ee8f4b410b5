"""Pull requests through the real `gh`, which is pointed at a stand-in for GitHub's API on a socket of our own."""

import json
import os
import shutil
import socketserver
import tempfile
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from reviewers import BUG, FINDING, reviewer, shop

pytestmark = pytest.mark.outside

ADDRESS = "https://github.com/example/shop/pull/7"
AWKWARD = "a | b <img src=x> *c* fixes #12 for @someone"
REPOSITORY = {
    "id": "R1",
    "name": "shop",
    "owner": {"login": "example"},
    "viewerPermission": "WRITE",
    "defaultBranchRef": {"name": "main"},
}


class Api(BaseHTTPRequestHandler):
    def do_POST(self):
        request, opened = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server.opened
        if "createPullRequest" in request["query"]:
            opened.append(request["variables"]["input"])
            data = {"createPullRequest": {"pullRequest": {"id": "P1", "url": ADDRESS}}}
        elif "PullRequestByNumber" in request["query"]:
            found = {"number": 7, "url": ADDRESS, "baseRefName": "main", "title": "Totals", "body": AWKWARD}
            data = {"repository": {"pullRequest": found}}
        elif "pullRequests" in request["query"]:
            nodes = [
                {"url": ADDRESS, "state": "OPEN"} | {k: made[k] for k in ("baseRefName", "headRefName")}
                for made in opened
            ]
            data = {"repository": {"pullRequests": {"nodes": nodes}}}
        else:
            data = {"repo_000" if "repo_000" in request["query"] else "repository": REPOSITORY}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"data": data}).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def opened(plain):
    """The pull requests that gh has asked for. Pushes go to a bare repository."""
    program = shutil.which("gh")
    assert program, "install gh"
    plain.env["PATH"] += os.pathsep + str(Path(program).parent)
    plain.at(plain.outside / "origin.git").git("init", "-q", "--bare")
    plain.git("remote", "add", "origin", "https://github.com/example/shop.git")
    plain.git("remote", "set-url", "--push", "origin", plain.outside / "origin.git")
    plain.git("push", "-q", "origin", "main")
    # A socket's path must be short.
    with (
        tempfile.TemporaryDirectory() as folder,
        socketserver.ThreadingUnixStreamServer(f"{folder}/api", Api) as server,
    ):
        server.opened = []
        plain.write({f"{folder}/config.yml": f"http_unix_socket: {folder}/api\n"})
        plain.env |= {"GH_CONFIG_DIR": folder, "GH_TOKEN": "dummy", "GH_NO_UPDATE_NOTIFIER": "1"}
        threading.Thread(target=server.serve_forever).start()
        yield server.opened
        server.shutdown()


def test_the_pull_requests_body_is_the_criteria_table(plain, opened):
    plain("config", "git=commit", "push=on", "pr=on")
    id = plain(
        "new", "--type", "feature", "--ac", f"(command: `test -f a`) {AWKWARD}", "--body", "x", "Draft --web `id`"
    ).data["id"]
    plain("set", id, "title=--web `id`")
    plain("approve", id, "--yes")
    plain("run", "--worker-cmd", "touch a")
    done = plain("ship").data
    [request] = opened
    assert done["pull_request"] == ADDRESS
    assert (request["title"], request["baseRefName"], request["headRefName"]) == ("--web `id`", "main", done["branch"])
    page = MarkdownIt("js-default", {"html": True}).render(request["body"])
    assert page.count("<td>") == 4 and "<img" not in page and "<em>" not in page
    assert "#12" not in page and "@someone" not in page
    assert AWKWARD.replace("<", "&lt;").replace(">", "&gt;") in page.replace("<!-- -->", "")

    assert plain("ship").data["pull_request"] == ADDRESS and len(opened) == 1
    plain.env.pop("GH_TOKEN")
    assert "gh auth login" in plain("ship", exit=1).about("push.refused")


def test_a_pull_request_is_reviewed_by_its_number_or_its_address(plain, opened):
    plain.write(shop(BUG))
    plain.git("add", "shop.py")
    plain.git("commit", "-qm", "theirs")
    plain.git("push", "-q", "origin", "HEAD:refs/pull/7/head")
    plain.git("reset", "-q", "--hard", "HEAD~1")
    # Only our own fetch is sent to the bare repository, since gh must still take the remote for GitHub's.
    plain.git("remote", "add", "mirror", plain.outside / "example/shop")
    (plain.outside / "example").mkdir()
    (plain.outside / "example/shop").symlink_to(plain.outside / "origin.git")
    options = reviewer(plain, FINDING)
    for name in ("7", ADDRESS):
        done = plain("review", "--pr", name, *options, env={"GIT_ALLOW_PROTOCOL": "file"}, exit=1)
        assert done.data["subject"] == "#7 Totals" and "shop.py:21" in done.about("review.finding")
    assert len(plain.calls()) == 2 and AWKWARD in plain.calls()[0]["packet"]
    plain.env.pop("GH_TOKEN")
    assert "gh auth login" in plain("review", "--pr", 7, *options, exit=1).about("review.pull_request")
