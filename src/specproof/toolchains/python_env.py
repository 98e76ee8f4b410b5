"""Finding the Python environment that a project's tests run in."""

import ast
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from specproof.model import shell_text
from specproof.model.problems import Problem, Refusal
from specproof.store.layout import Layout

INJECTED = Path(__file__).parent / "injected"
PYTEST_PACKAGES = ("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments", "colorama")
_PROBE_SECONDS = 60


class PythonEnv(msgspec.Struct, frozen=True):
    executable: str
    version: tuple[int, ...]
    prefix: str
    standard_library: str
    is_virtual: bool
    scripts: str
    sites: tuple[str, ...]
    origins: dict[str, str]

    def installed(self) -> list[str]:
        """Changes whenever a package is added, removed or upgraded."""
        names = (name for site in self.sites for name in os.listdir(site))
        return sorted(name for name in names if name.endswith(("-info", ".pth", ".egg-link")))


def find(layout: Layout, folder: str, command: str, packages: Collection[str]) -> PythonEnv:
    """Also asks where the environment would import `packages` from."""
    executable = next(_candidates(layout, folder, command))
    argv = [str(executable), "-B", str(INJECTED / "probe.py"), *PYTEST_PACKAGES, *packages]
    try:
        done = subprocess.run(
            argv, cwd=layout.root, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PROBE_SECONDS
        )
        said = done.stderr.decode("utf-8", "replace").strip()
        if not done.returncode:
            return msgspec.convert(ast.literal_eval(done.stdout.splitlines()[-1].decode()), PythonEnv)
    except (OSError, subprocess.TimeoutExpired, msgspec.ValidationError, SyntaxError, ValueError, IndexError) as error:
        said = str(error)
    mend = "recreate that environment, or name another: specproof config test.command='PYTHON -m pytest'"
    raise Refusal(Problem("toolchain.broken", f"the project's Python does not start: {executable}", mend, said[-500:]))


def interpreter_in(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def _candidates(layout: Layout, folder: str, command: str) -> Iterator[Path]:
    program = next((word for word in shell_text.words(command) if "=" not in word), "")
    if "/" in program or re.fullmatch(r"python\d\.\d+", program):
        yield from _behind(layout.root / folder / program if "/" in program else Path(shutil.which(program) or ""))
    for environment in _environments(layout, folder):
        if os.path.lexists(interpreter_in(environment)):
            yield interpreter_in(environment)
    for name in (program, "python3", "python"):
        if name.startswith(("python", "pytest")) and (found := shutil.which(name)):
            yield from _behind(Path(found))
    yield Path(sys.executable)


def _behind(program: Path) -> Iterator[Path]:
    """The interpreter that `program` is, or the one that it was installed beside."""
    if re.fullmatch(r"(python|pypy)[\d.]*(\.exe)?", program.name) and program.exists():
        yield Path(os.path.abspath(program))
    elif (
        program.name.startswith(("pytest", "coverage")) and (sibling := program.resolve().with_name("python")).exists()
    ):
        yield sibling


def _environments(layout: Layout, inner: str) -> Iterator[Path]:
    if named := os.environ.get("UV_PROJECT_ENVIRONMENT"):
        yield layout.root / inner / named
    depth = (layout.prefix + inner).count("/")
    for root in dict.fromkeys((layout.root / inner, layout.main_root / inner)):
        # A uv workspace keeps one environment at its top.
        for folder in (root, *root.parents[:depth]):
            found = {config.parent for config in folder.glob("*/pyvenv.cfg")}
            yield from sorted(found, key=lambda path: (path.name != ".venv", path.name != "venv", path.name))
        yield from _poetry_environment(root)
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        if os.environ.get(variable):
            yield Path(os.environ[variable])


def _poetry_environment(root: Path) -> Iterator[Path]:
    manifest = root / "pyproject.toml"
    uses_poetry = (root / "poetry.lock").exists() or (manifest.is_file() and b"[tool.poetry" in manifest.read_bytes())
    if uses_poetry and (poetry := shutil.which("poetry")):
        # Poetry answers with any activated environment, which may be specproof's own.
        env = {name: value for name, value in os.environ.items() if (name, value) != ("VIRTUAL_ENV", sys.prefix)}
        with suppress(subprocess.TimeoutExpired):
            argv = [poetry, "env", "info", "--path"]
            done = subprocess.run(
                argv, cwd=root, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PROBE_SECONDS
            )
            if not done.returncode and done.stdout.strip():
                yield Path(os.fsdecode(done.stdout.strip().splitlines()[-1]))
