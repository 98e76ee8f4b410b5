"""Taking secrets out of test output before it goes to a chat."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from specproof.engine.project import Project
from specproof.engine.quoting import Quoter
from specproof.model.config import Config
from specproof.model.problems import Problem
from specproof.model.scope import matches_any
from specproof.model.secret_files import holds_secrets

_MASK = "[withheld]"
_SECRET_VARIABLE = re.compile(r"SECRET|TOKEN|PASSW|CREDENTIAL|(^|_)KEY($|_)|DATABASE_URL", re.I)
_VALUES = (re.compile(r"""["']([^"'\n]+)["'](?!\s*:)"""), re.compile(r"""[=:]\s*["']?([^\s"',]+)"""))
_SHORTEST, _FRAGMENT = 6, 8
_MOST_FILES, _MOST_BYTES = 200, 64 * 1024


def masked(project: Project, config: Config, quoter: Quoter, tree: str, problems: Sequence[Problem]) -> list[Problem]:
    """Runners shorten long values, so a part of a secret is masked too."""
    if not problems:
        return []
    values = {value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)}
    lines: set[str] = set()
    for file in _withheld(project, config, quoter, tree):
        is_secret = holds_secrets(file.relative_to(quoter.root).as_posix())
        for line in _lines(file):
            found = [value for pattern in _VALUES for value in pattern.findall(line)]
            lines.update([line, *found])
            values.update((found or [line]) if is_secret and not line.startswith("#") else ())
    parts = {value[at : at + _FRAGMENT] for value in values for at in range(len(value) - _FRAGMENT + 1)}
    pieces = [piece for piece in lines | values | parts if len(piece) >= _SHORTEST]
    return [p._replace(message=_without(p.message, pieces), detail=_without(p.detail, pieces)) for p in problems]


def _withheld(project: Project, config: Config, quoter: Quoter, tree: str) -> Iterator[Path]:
    """The files that a test in a workspace can read and a chat may not."""
    root, closed = quoter.root, project.trees.files(tree).keys() - quoter.listed.keys()
    yield from (root / path for path in (*filter(holds_secrets, quoter.listed), *sorted(closed)[:_MOST_FILES]))
    for path in project.snapshots.ignored():
        if (root / path).is_file() and (holds_secrets(path) or matches_any(path, config.workspace.copy)):
            yield root / path
    for path in config.workspace.copy:
        yield root / path
        yield from islice((root / path).rglob("*"), _MOST_FILES)


def _lines(file: Path) -> list[str]:
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as opened:
                return [line.strip() for line in opened.read(_MOST_BYTES).decode("utf-8-sig", "replace").splitlines()]
    return []


def _without(text: str, pieces: Sequence[str]) -> str:
    characters = list(text)
    for piece in (piece for piece in pieces if piece in text):
        for found in re.finditer(re.escape(piece), text):
            characters[found.start() : found.end()] = "\0" * len(piece)
    return re.sub("\0+", _MASK, "".join(characters))
