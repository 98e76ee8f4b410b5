"""Which files of a project are tests: test code, its fixtures and data, and the runner's configuration."""

import configparser
import json
import posixpath
import re
import tomllib
from collections.abc import Collection, Iterable, Sequence
from functools import cache

from specproof.model import shell_text
from specproof.model.scope import clean_path, matches_any

PYTHON_TEST = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests?)\.py$")
_TEST = re.compile(
    PYTHON_TEST.pattern
    + r"|[._-]test\.\w+$|\.spec\.\w+$|_spec\.rb$|^test[_-].*\.(sh|rb|[cm]?js)$|[a-z]Tests?\.(java|kt|cs|php|swift)$"
)
# Runners that take every file in their folder.
_IN_TEST_FOLDER = re.compile(
    r"(^((packages|apps|libs|services)/[^/]+/)?tests?|(^|/)__tests__)/.*\.([cm]?[jt]sx?|rs|bats|sh)$|/tests/[^/]+\.rs$"
)
_RUNNER_CONFIG = re.compile(
    r"(^|/)(conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|\.coveragerc|(site|user)customize\.py"
    r"|(jest|vitest|playwright)\.(config|setup)\.\w+|\.mocharc\.\w+|\.rspec|phpunit\.xml(\.dist)?)$"
    # With the project's root on the path, these would stand in for the runner itself.
    r"|^(_?pytest|pluggy|unittest|specproof_pytest)(\.py$|/)"
)
_ALWAYS_TEST_FOLDERS = ("__tests__", "__snapshots__", "__mocks__", "testdata", "test_data", "test-data")
_TOP_TEST_FOLDERS = ("tests/", "test/", "fixtures/", "src/test/")
_TEST_FOLDER = re.compile(r"(.*[_-]|unit)?tests?|tests[_-]\w+|testsuite")
_TEST_FOLDER_AT_TOP = ("testing", "spec", "specs")
_TASK_FILES = {"make": ("Makefile", "makefile", "GNUmakefile"), "just": ("justfile", "Justfile")}
MIXED = ("pyproject.toml", "setup.cfg", "package.json")


@cache
def is_test_module(path: str) -> bool:
    name = path.rpartition("/")[2]
    return bool((("est" in name or "spec" in name) and _TEST.search(name)) or _IN_TEST_FOLDER.search(path))


class TestFiles:
    def __init__(self, paths: Iterable[str], collected: Collection[str], command: str, extra: Sequence[str]) -> None:
        """`collected` holds the files in which the runner found test functions."""
        self._modules = {*collected, *(path for path in paths if is_test_module(path))}
        self._extra = [clean_path(pattern) for pattern in extra]
        words = shell_text.words(command)
        self._drivers = {name for word in words for name in _TASK_FILES.get(word, ())}
        self._drivers |= {posixpath.normpath(word) for word in words if re.search(r"test|check|\.sh$", word, re.I)}
        self._drivers |= {posixpath.normpath(word) for word in words[:2]}
        # `django/test/` is product code. A folder is for tests if it is named so and holds some.
        folders = {module.rpartition("/")[0] for module in self._modules}
        self._folders = (*_TOP_TEST_FOLDERS, *{found for folder in folders if (found := _test_folder(folder))})

    def is_module(self, path: str) -> bool:
        return path in self._modules

    def is_setup(self, path: str) -> bool:
        return bool(_RUNNER_CONFIG.search(path)) or path in self._drivers

    def __contains__(self, path: str) -> bool:
        return (
            self.is_module(path)
            or self.is_setup(path)
            or path.startswith(self._folders)
            or any(part in _ALWAYS_TEST_FOLDERS for part in path.split("/")[:-1])
            or matches_any(path, self._extra)
        )


def runner_settings(name: str, content: bytes) -> object:
    """The part of a mixed file that configures tests. The whole of it, if it cannot be read."""
    try:
        text = content.decode("utf-8-sig")
        if name == "pyproject.toml":
            tools = tomllib.loads(text).get("tool", {})
            return {tool: tools[tool] for tool in ("pytest", "coverage", "tox") if tool in tools}
        if name == "package.json":
            manifest = json.loads(text or "{}")
            scripts = {script: run for script, run in manifest.get("scripts", {}).items() if "test" in script}
            return scripts | {runner: manifest[runner] for runner in ("jest", "mocha", "ava") if runner in manifest}
        parser = configparser.RawConfigParser()
        parser.read_string(text)
        return {section: dict(parser[section]) for section in parser if "pytest" in section or "coverage" in section}
    except (ValueError, TypeError, AttributeError, RecursionError, configparser.Error):
        return content


def _test_folder(folder: str) -> str:
    parts = folder.split("/")
    depth = next((depth for depth, part in enumerate(parts, 1) if _TEST_FOLDER.fullmatch(part)), 0)
    depth = 1 if parts[0] in _TEST_FOLDER_AT_TOP else depth
    return "/".join(parts[:depth]) + "/" if depth else ""
