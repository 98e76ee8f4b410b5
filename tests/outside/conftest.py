"""Tests that need a package registry or an outside program. `make test-outside` installs what they use."""

import os
import re
from pathlib import Path

import pytest
from agent_clis import Claude, installed

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def registry(tmp_path_factory):
    """How this machine reaches its package index, for the commands that install something."""
    settings = re.compile(r"(PIP|UV|SSL)_|REQUESTS_CA_BUNDLE|(?i:https?_proxy|no_proxy)")
    found = {name: value for name, value in os.environ.items() if settings.match(name)}
    return found | {"UV_CACHE_DIR": str(tmp_path_factory.mktemp("uv-cache"))}


@pytest.fixture
def uv(folder, registry):
    program = CHECKOUT / ".tools/bin/uv"
    return lambda *args, **env: folder.must(program, *args, env=registry | env)


@pytest.fixture
def claude(folder):
    """Puts the pinned Claude Code on the scratch PATH. Gives the variables that point it at a scripted server."""
    (folder.outside / "bin").mkdir()
    (folder.outside / "bin/claude").symlink_to(installed(Claude.program))
    folder.env["PATH"] = f"{folder.outside / 'bin'}{os.pathsep}{folder.env['PATH']}"
    return lambda script: Claude().variables(script.url)
