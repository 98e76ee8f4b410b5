"""The installed package runs the demo, away from this checkout."""

import os
import shutil
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.outside

CHECKOUT = Path(__file__).parents[2]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_from_an_install(folder, uv, registry, source):
    copy = folder.at("../source")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(CHECKOUT / name, copy.root)
    shutil.copytree(CHECKOUT / "src", copy.root / "src")
    copy.git("init", "-q")
    copy.commit_all()
    if source == "wheel":
        uv("build", "-q", "--wheel", "--python", sys.executable, "--out-dir", "../dist", copy.root)
        [target] = folder.root.parent.glob("dist/*.whl")
    else:
        target = f"git+{copy.root.as_uri()}"
    folder.must(sys.executable, "-m", "venv", "--without-pip", "../installed")
    pip = (CHECKOUT / ".tools/bin/python", "-m", "pip", "--python", "../installed/bin/python")
    # The demo compiles the few modules that it loads, out of thousands.
    folder.must(*pip, "install", "-q", "--no-compile", target, env=registry)
    shutil.rmtree(copy.root)

    path = os.pathsep.join([str(Path(shutil.which("git")).parent), os.defpath])
    output = folder.must("../installed/bin/specproof", "demo", env={"PATH": path})
    assert "tests.removed" in output and output.count("failed before → passes now") == 2
