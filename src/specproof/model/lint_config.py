"""Which files configure linters and type checkers, and how to put their old settings back."""

import json
import posixpath
import re
import tomllib
from typing import Any

from specproof.model import shell_text
from specproof.model.source_files import language_of

_WHOLE_FILE = re.compile(
    r"\.?(ruff|clippy|rustfmt|ty|pyrefly)\.toml|\.?mypy\.ini|\.flake8|\.?pylintrc(\.toml)?|pyrightconfig\.json"
    r"|setup\.cfg|tox\.ini|\.isort\.cfg|\.pre-commit-config\.yaml|[tj]sconfig(\..+)?\.json|biome\.jsonc?|deno\.jsonc?"
    r"|(eslint|prettier|stylelint)\.config\.\w+|\.(eslint|prettier|stylelint|oxlint)(rc(\.\w+)?|ignore)"
    r"|eslint-suppressions\.json|\.golangci\.\w+|staticcheck\.conf|\.(rubocop|standard)(_todo)?\.yml"
    r"|(phpstan|psalm|\.?phpcs)[\w.-]*\.(neon|xml)(\.dist)?|analysis_options\.yaml|\.editorconfig|\.globalconfig"
    r"|Directory\.Build\.props|\.swiftlint\.yml|\.swift-format|\.scala(fmt|fix)\.conf|detekt[\w-]*\.(yml|xml)"
    r"|checkstyle[\w-]*\.xml|\.ignore"
)
_PYTHON_TOOLS = ("ruff", "mypy", "pyright", "basedpyright", "pylint", "flake8", "black", "isort", "ty", "pyrefly")
# These files also name dependencies, which the new code needs.
_SECTIONS: dict[str, list[tuple[str, ...]]] = {
    "pyproject.toml": [("tool", tool) for tool in _PYTHON_TOOLS],
    "Cargo.toml": [("lints",), ("workspace", "lints")],
    "package.json": [("eslintConfig",), ("eslintIgnore",), ("prettier",), ("stylelint",)],
    "composer.json": [],
}
_CHECKING_SCRIPT = re.compile(r"lint|type|tsc|check|format|fmt|prettier|analy|stan")
_TASK_FILES = {"make": ("Makefile", "makefile", "GNUmakefile"), "just": ("justfile", "Justfile"), "rake": ("Rakefile",)}
_BEFORE_A_SCRIPT = re.compile(r"(.*/)?(python[\d.]*|node|ruby|php|tsx)|&&|;|-c|--config")


def configures(path: str, command: str, folder: str) -> bool:
    """Whether a file may steer a command that runs in `folder`."""
    name = posixpath.basename(path)
    if not (path.startswith(folder) or folder.startswith(path.removesuffix(name))):
        return False
    if name in _SECTIONS or _WHOLE_FILE.fullmatch(name):
        return True
    words = shell_text.words(command)
    for before, word in zip(["&&", *words], words, strict=False):
        named = [posixpath.normpath(folder + each) for each in (word.rpartition("=")[2], *_TASK_FILES.get(word, ()))]
        # Source files that the command names are what it judges.
        if path in named and (not language_of(path) or _BEFORE_A_SCRIPT.fullmatch(before) or "=" in word):
            return True
    return False


def with_old_settings(path: str, command: str, old: bytes | None, new: bytes | None) -> bytes | None:
    """`new` itself if its settings are the old ones. None stands for no file."""
    name = posixpath.basename(path)
    if name not in _SECTIONS or new is None:
        return old
    is_toml = name.endswith(".toml")
    try:
        texts = [(content or b"").decode("utf-8-sig") for content in (old, new)]
        before, after = (tomllib.loads(text) if is_toml else json.loads(text or "{}") for text in texts)
        words = shell_text.words(command)
        scripts = [("scripts", s) for s in before.get("scripts", ()) if s in words or _CHECKING_SCRIPT.search(s)]
        restored = [_restore(before, after, keys) for keys in (*_SECTIONS[name], *scripts)]
    except (ValueError, TypeError, AttributeError, RecursionError):
        return old
    if not any(restored):
        return new
    import tomlkit

    return (tomlkit.dumps(after) if is_toml else json.dumps(after, indent=2) + "\n").encode()


def _restore(old: dict[str, Any], new: dict[str, Any], keys: tuple[str, ...]) -> bool:
    """Whether the setting differed."""
    key = keys[0]
    if keys[1:]:
        inner = new.get(key, {})
        if differed := _restore(old.get(key, {}), inner, keys[1:]):
            new[key] = inner
        return differed
    if old.get(key) == new.get(key):
        return False
    new.pop(key, None)
    new.update({key: old[key]} if key in old else {})
    return True
