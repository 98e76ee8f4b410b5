"""The languages. Each module has a `LANGUAGE`, and is loaded when a file of it is first met."""

import importlib
from functools import cache

from specproof.codemap.language import Language

MODULES = {
    ".py": "python",
    ".pyi": "python",
    ".js": "javascript",
    ".jsx": "javascript",
    ".mjs": "javascript",
    ".cjs": "javascript",
    ".ts": "typescript",
    ".mts": "typescript",
    ".cts": "typescript",
    ".tsx": "tsx",
    ".go": "go",
    ".rs": "rust",
    ".dart": "dart",
    ".java": "java",
    ".kt": "kotlin",
    ".kts": "kotlin",
    ".scala": "scala",
    ".sc": "scala",
    ".cs": "csharp",
    ".swift": "swift",
    ".rb": "ruby",
    ".rake": "ruby",
    ".php": "php",
}


def suffix_of(path: str) -> str:
    return path[path.rfind(".") :]


def of(path: str) -> Language:
    return _load(MODULES[suffix_of(path)])


@cache
def _load(module: str) -> Language:
    language: Language = importlib.import_module(f"{__name__}.{module}").LANGUAGE
    language.family = language.family or language.name
    return language
