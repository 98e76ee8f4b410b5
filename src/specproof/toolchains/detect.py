"""Guessing how a project is tested and what a fresh copy of it lacks."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from specproof.toolchains.test_files import PYTHON_TEST

PYTEST = "python -m pytest"
MANIFEST = re.compile(
    r"(^|/)(pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.txt|[^/]*[.-]lock(\.json|\.yaml)?|package\.json|go\.(mod|sum))$"
)
# Settings, and code that a build step generates inside a package.
_WORTH_COPYING = re.compile(r"(^|/)\.env(\.[\w.-]+)?$|(^|/)(_?version|local_settings)\.py$|\.(so|pyd)$")


class Detected(NamedTuple):
    command: str = ""
    setup: str = ""


class _Rule(NamedTuple):
    marker: str
    detected: Detected
    holding: str = ""
    in_file: str = ""


_HAS_NODE_TESTS = r'"test"\s*:\s*"(?!echo)'
_RULES = (
    _Rule("pnpm-lock.yaml", Detected("pnpm test", "pnpm install --frozen-lockfile"), _HAS_NODE_TESTS, "package.json"),
    _Rule("yarn.lock", Detected("yarn test", "yarn install --frozen-lockfile"), _HAS_NODE_TESTS, "package.json"),
    _Rule("package-lock.json", Detected("npm test", "npm ci"), _HAS_NODE_TESTS, "package.json"),
    _Rule("node_modules", Detected("npm test", "npm install --no-package-lock"), _HAS_NODE_TESTS, "package.json"),
    _Rule("package.json", Detected("npm test"), _HAS_NODE_TESTS),
    _Rule("Cargo.toml", Detected("cargo test")),
    _Rule("go.mod", Detected("go test ./...")),
    _Rule("Makefile", Detected("make test"), r"(?m)^test\s*:"),
)


def toolchain(root: Path, paths: Collection[str]) -> Detected:
    if command := python_command(paths):
        return Detected(command)
    for rule in _RULES:
        file = root / (rule.in_file or rule.marker)
        if (root / rule.marker).exists() and file.is_file() and re.search(rule.holding.encode(), file.read_bytes()):
            return rule.detected
    return Detected()


def python_command(paths: Collection[str]) -> str:
    tests = [path.rpartition("/")[2] for path in paths if PYTHON_TEST.search(path)]
    if tests and all(name in ("test.py", "tests.py") for name in tests):
        # unittest finds these names by itself; pytest must be told.
        return f"{PYTEST} -o 'python_files=test*.py *_test.py'"
    return PYTEST if tests else ""


def worth_copying(ignored: Iterable[str]) -> list[str]:
    return [path for path in ignored if _WORTH_COPYING.search(path)]
