"""Guessing how a project is tested and what a fresh copy of it lacks."""

import posixpath
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from specproof.model.test_files import PYTHON_TEST

PYTEST = "python -m pytest"
MANIFEST = re.compile(
    r"(^|/)(pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.txt|[^/]*[.-]lock(\.json|\.yaml)?|package\.json|go\.(mod|sum))$"
)
_PYTHON_MANIFEST = re.compile(r"pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.txt|pytest\.ini|tox\.ini|Pipfile")
# Settings, and code that a build step generates inside a package.
_WORTH_COPYING = re.compile(r"(^|/)\.env(\.[\w.-]+)?$|(^|/)(_?version|local_settings)\.py$|\.(so|pyd|mo)$")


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
    python = python_command(paths)
    other = next((rule.detected for rule in _RULES if _applies(rule, root)), Detected())
    if not python or other.command in ("", "make test"):
        return Detected(python) if python else other
    # Both have tests. Without a Python manifest, those are a helper script's.
    is_python_project = any(_PYTHON_MANIFEST.fullmatch(path) for path in paths)
    return Detected(f"{python} && {other.command}", other.setup) if is_python_project else other


def _applies(rule: _Rule, root: Path) -> bool:
    file = root / (rule.in_file or rule.marker)
    return (
        (root / rule.marker).exists() and file.is_file() and bool(re.search(rule.holding.encode(), file.read_bytes()))
    )


def python_command(paths: Collection[str]) -> str:
    tests = [path.rpartition("/")[2] for path in paths if PYTHON_TEST.search(path)]
    if tests and all(name in ("test.py", "tests.py") for name in tests):
        # unittest finds these names by itself; pytest must be told.
        return f"{PYTEST} -o 'python_files=test*.py *_test.py'"
    return PYTEST if tests else ""


def is_lock_file(path: str) -> bool:
    return bool(re.search(r"([.-]lock(b|file|\.json|\.yaml)?|\.sum|\.resolved)$", path))


def worth_copying(ignored: Iterable[str]) -> list[str]:
    return as_patterns([path for path in ignored if _WORTH_COPYING.search(path)])


def as_patterns(paths: Iterable[str]) -> list[str]:
    """Many files of one kind become one glob."""
    by_kind: dict[tuple[str, str], list[str]] = {}
    for path in paths:
        by_kind.setdefault((path.partition("/")[0] if "/" in path else "", posixpath.splitext(path)[1]), []).append(
            path
        )
    patterns = []
    for (top, suffix), alike in by_kind.items():
        is_many = suffix and len(alike) > 3
        patterns += [f"{posixpath.commonpath(alike)}/**/*{suffix}" if top else f"*{suffix}"] if is_many else alike
    return patterns
