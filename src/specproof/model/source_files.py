"""Which files hold a project's own logic, and in which languages."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Sequence

from specproof.model.test_files import TestFiles

_SUFFIXES = {
    "Python": ".py",
    "TypeScript": ".ts .tsx .mts .cts",
    "JavaScript": ".js .jsx .mjs .cjs .vue .svelte",
    "Go": ".go",
    "Rust": ".rs",
    "Java": ".java",
    "Kotlin": ".kt",
    "C#": ".cs",
    "Ruby": ".rb",
    "PHP": ".php",
    "Dart": ".dart",
    "Swift": ".swift",
    "Scala": ".scala",
    "C": ".c",
    "C++": ".cc .cpp",
}
_LANGUAGES = {suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_NOT_LOGIC = re.compile(
    r"(^|/)(\.[^/]+|vendor|third_party|node_modules|generated|migrations)/"
    r"|^(docs?|examples?|scripts|benchmarks?|dist|build)/"
    r"|(^|/)(__init__|__main__|setup|manage|_version|asgi|wsgi)\.py$|(^|/)(build\.rs|Package\.swift)$"
    r"|\.(config|min|d|g|pb|generated)\.\w+$|_pb2(_grpc)?\.py$"
)


def language_of(path: str) -> str:
    return _LANGUAGES.get(posixpath.splitext(path)[1], "")


def business_logic(paths: Collection[str], test_paths: Sequence[str] = ()) -> list[str]:
    sources = [path for path in paths if posixpath.splitext(path)[1] in _LANGUAGES and not _NOT_LOGIC.search(path)]
    tests = TestFiles(paths, (), "", test_paths)
    return [path for path in sources if path not in tests]


def languages(paths: Collection[str]) -> list[str]:
    """Those with at least a tenth of the files, commonest first."""
    counts = Counter(_LANGUAGES[posixpath.splitext(path)[1]] for path in business_logic(paths))
    return [language for language, number in counts.most_common() if number * 10 >= counts.total()]
