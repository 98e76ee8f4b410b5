"""Releases from PyPI and npm: fetching them, installing them, and running their tests without specproof."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from measure import DOWNLOADS, SPECPROOF, TOOLS, Scratch, scratch, source_distribution, unpacked

Files = Mapping[str, bytes]

TEST_PATH = re.compile(r"(^|/)(tests?/|conftest\.py$)|\.test\.[cm]?js$")
SUITE_SECONDS = 90
_REGISTRY_SETTING = re.compile(r"(PIP|UV|SSL)_|NODE_EXTRA_CA_CERTS|(?i:npm_config_|https?_proxy|no_proxy)")
# Archives often leave the project's .gitignore out.
_IGNORED = (".venv/", "node_modules/", "__pycache__/", "*.egg-info/", ".pytest_cache/", ".coverage", "coverage/")


class Test(NamedTuple):
    id: str
    name: str
    file: str
    """Where it is defined, which for an inherited test is not where it is collected."""
    line: int


class Run(NamedTuple):
    is_green: bool
    passed: Counter[str]
    """How many cases passed under each id."""
    failed: set[Test]
    output: str


class PyPI:
    suffix = ".py"
    init_options = ()
    download = staticmethod(source_distribution)

    def versions(self, name: str) -> list[str]:
        said = subprocess.run(
            [TOOLS / "python", "-m", "pip", "index", "versions", name], capture_output=True, text=True
        )
        return said.stdout.splitlines()[1].partition(": ")[2].split(", ")[::-1]

    def install(self, project: Scratch, version: str, needs: Sequence[str]) -> None:
        uv = str(TOOLS / "uv")
        project.run(uv, "venv", "-q", "--allow-existing", "--python", sys.executable)
        # The scratch repository has no tags to take the version from.
        tagged = project._replace(env=project.env | {"SETUPTOOLS_SCM_PRETEND_VERSION": version})
        packages = ("pytest==8.4.2", "pytest-reportlog==1.0.0", *needs)
        tagged.run(uv, "pip", "install", "-q", "--compile-bytecode", "--editable", ".", *packages)

    def run(self, project: Scratch) -> Run:
        log = _fresh_log(project)
        options = ("-q", "--tb=no", "--continue-on-collection-errors", f"--report-log={log}")
        done = project.attempt(".venv/bin/python", "-m", "pytest", *options, seconds=SUITE_SECONDS)
        results = []
        for event in _events(log):
            if event.get("outcome") == "failed" or (event.get("outcome"), event.get("when")) == ("passed", "call"):
                id = event["nodeid"].partition("[")[0]
                file, line, _ = event.get("location") or (id, 0, "")
                results.append((Test(id, id.rpartition("::")[2], file, (line or 0) + 1), event["outcome"] == "passed"))
        return _tally(done, results)


class Npm:
    suffix = ".js"
    # `npm test` goes on to a type checker that downloads its compiler on each first run.
    init_options = ("--test", "npm run test:unit")

    def download(self, name: str, version: str) -> Path:
        return unpacked(name, version, ["npm", "pack", "--ignore-scripts", f"{name}@{version}"])

    def versions(self, name: str) -> list[str]:
        listed = json.loads(subprocess.check_output(["npm", "view", name, "versions", "--json"]))
        return [version for version in listed if "-" not in version]

    def install(self, project: Scratch, version: str, needs: Sequence[str]) -> None:
        project.run("npm", "install", "--no-package-lock", "--ignore-scripts")

    def run(self, project: Scratch) -> Run:
        log = _fresh_log(project)
        reporter = Path(__file__).with_name("node_reporter.mjs").as_uri()
        options = {"NODE_OPTIONS": f"--test-reporter={reporter} --test-reporter-destination={log}"}
        done = project._replace(env=project.env | options).attempt("npm", "run", "test:unit", seconds=SUITE_SECONDS)
        results = []
        for event in _events(log):
            file = os.path.relpath(event["file"], project.root)
            results.append((Test(f"{file}::{event['name']}", event["name"], file, event["line"]), event["passed"]))
        return _tally(done, results)


REGISTRIES = {"pypi": PyPI(), "npm": Npm()}


def files_of(release: Path) -> Files:
    found = (path for path in sorted(release.rglob("*")) if path.is_file() and ".egg-info" not in str(path))
    return {path.relative_to(release).as_posix(): path.read_bytes() for path in found}


def mixed(*, code: Files, tests: Files) -> Files:
    return {path: text for path, text in code.items() if not TEST_PATH.search(path)} | {
        path: text for path, text in tests.items() if TEST_PATH.search(path)
    }


class Checkout:
    """A scratch project that is moved from one set of files to another by editing those that differ."""

    def __init__(self, project: Scratch, registry: PyPI | Npm) -> None:
        self.project, self._registry = project, registry
        self._names: set[str] = set()
        self._ticket = ""

    def install(self, files: Files, version: str, needs: Sequence[str]) -> None:
        self.hold(files)
        self._registry.install(self.project, version, needs)

    def run(self, files: Files) -> Run:
        self.hold(files)
        return self._registry.run(self.project)

    def start(self, criterion: str) -> None:
        made = self.project.attempt(SPECPROOF, "new", "A change", "--ac", criterion, "--json")
        self._ticket = json.loads(made.stdout)["data"]["id"]
        self.project.run(SPECPROOF, "start", self._ticket)

    def take_back(self) -> None:
        """After a landing: the ticket is under way again, on the code that it started from."""
        self.project.run(SPECPROOF, "undo")
        self.project.run(SPECPROOF, "start", self._ticket)

    def hold(self, files: Files) -> None:
        self._names.update(files)
        for name in self._names:
            path = self.project.root / name
            if (path.read_bytes() if path.exists() else None) == files.get(name):
                continue
            # Bytecode is trusted by the source's size and second, which two quick edits can share.
            shutil.rmtree(path.with_name("__pycache__"), ignore_errors=True)
            if name in files:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(files[name])
            else:
                path.unlink()


@contextmanager
def checkout_of(files: Files, registry: PyPI | Npm) -> Iterator[Checkout]:
    with scratch() as project:
        project.env.update({name: value for name, value in os.environ.items() if _REGISTRY_SETTING.match(name)})
        project.env.update(
            PATH=os.environ["PATH"],
            UV_CACHE_DIR=str(DOWNLOADS / "uv-cache"),
            npm_config_cache=str(DOWNLOADS / "npm-cache"),
            npm_config_prefer_offline="true",
            npm_config_audit="false",
            npm_config_update_notifier="false",
        )
        ignore = Path(project.env["HOME"], ".config/git/ignore")
        ignore.parent.mkdir(parents=True)
        ignore.write_text("\n".join(_IGNORED))
        checkout = Checkout(project, registry)
        checkout.hold(files)
        project.commit_all()
        yield checkout


def _fresh_log(project: Scratch) -> Path:
    log = Path(project.env["HOME"], "results.jsonl")
    log.write_text("")
    return log


def _events(log: Path) -> list[dict]:
    # A run that was ended may have written half of its last line.
    return [json.loads(line) for line in log.read_text().split("\n")[:-1]]


def _tally(done: subprocess.CompletedProcess[str], results: list[tuple[Test, bool]]) -> Run:
    failed = {test for test, has_passed in results if not has_passed}
    passed = Counter(test.id for test, _ in results if test not in failed)
    return Run(done.returncode == 0, passed, failed, (done.stdout + done.stderr)[-2000:])
