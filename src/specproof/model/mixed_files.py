"""Files that configure both the product and its tests, and which part of each steers the tests."""

import configparser
import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from typing import Any

_Place = tuple[str | int, ...]

# Each is a path of patterns, one for a level of keys. The entries of a list are at the list's own level.
_KEYS = {
    "pyproject.toml": ("tool/pytest|coverage|tox",),
    "package.json": ("scripts/.*(?<!la)test.*", "jest|mocha|ava|tap|nyc|c8"),
    "composer.json": ("scripts/.*(?<!la)test.*", "autoload-dev"),
    # A new member cannot be built beside the old code, and the tests of a dropped one show as removed.
    "Cargo.toml": (
        "test",
        "package/autotests",
        "lib|bin/test|doctest|harness",
        "profile/test",
        "workspace/default-members",
    ),
    "config.toml": ("target/.*/runner", "env/RUST_TEST_.*"),
    "bunfig.toml": ("test",),
}
_GRADLE = r"(tasks\.)?(test|testing|testOptions)\b|(tasks\.)?(named|withType|getByName)\W{1,3}[tT]est\b"
# A statement that starts so, with the lines indented under it.
_STATEMENTS = {
    "build.gradle": _GRADLE,
    "build.gradle.kts": _GRADLE,
    "build.sbt": r"(ThisBuild */ *)?(Test */|test\w* +in +Test\b|test(Options|Frameworks)?\b *[:+])",
    "Rakefile": r"(Rake|Minitest)::TestTask|RSpec::Core::RakeTask|task\W{1,3}(test|spec)\b",
    **{f"vite.config.{suffix}": r".{0,200}\btest\s*:" for suffix in ("js", "mjs", "cjs", "ts", "mts", "cts")},
}
_MAVEN_PROPERTY = re.compile(
    r"<(?:skipTests|skipITs|test|groups|excludedGroups|(?:maven\.test|surefire)\.(?!version)[\w.]+)>[^<]*"
)
MIXED = frozenset((*_KEYS, *_STATEMENTS, "setup.cfg", "pom.xml"))
_UNREADABLE = (ValueError, TypeError, LookupError, AttributeError, RecursionError, configparser.Error)


def runner_settings(name: str, content: bytes) -> object:
    """The part of a mixed file that configures tests. The whole of it, if it cannot be read."""
    try:
        if name in _KEYS:
            return _selected(name, _document(name, content))
        text = content.decode("utf-8-sig", "replace")
        if name in _STATEMENTS:
            return list(_statements(text, re.compile(_STATEMENTS[name])))
        if name == "pom.xml":
            return _surefire(text)
        parser = configparser.RawConfigParser()
        parser.read_string(text)
        return {section: dict(parser[section]) for section in parser if "pytest" in section or "coverage" in section}
    except _UNREADABLE:
        return content


def with_runner_settings(name: str, code: bytes, tests: bytes) -> bytes:
    """`code`, with the test settings of `tests`. All of `tests` if they cannot be moved, or either side is empty."""
    if name not in _KEYS or not (code and tests):
        return tests
    try:
        document, wanted = _document(name, code), _selected(name, _document(name, tests))
        if (present := _selected(name, document)) == wanted:
            return code
        for place in present:
            del _holder(document, place)[place[-1]]
        for place, value in wanted.items():
            _holder(document, place)[place[-1]] = value
        if name.endswith(".json"):
            return json.dumps(document, indent=2).encode()
        import tomlkit

        return tomlkit.dumps(document).encode()
    except _UNREADABLE:
        return tests


def _document(name: str, content: bytes) -> Any:
    text = content.decode("utf-8-sig")
    return json.loads(text or "{}") if name.endswith(".json") else tomllib.loads(text)


def _selected(name: str, document: Any) -> dict[_Place, Any]:
    return dict(found for keys in _KEYS[name] for found in _under(document, keys.split("/"), ()))


def _under(value: Any, patterns: Sequence[str], place: _Place) -> Iterator[tuple[_Place, Any]]:
    if not patterns:
        yield place, value
    elif isinstance(value, list):
        for index, entry in enumerate(value):
            yield from _under(entry, patterns, (*place, index))
    elif isinstance(value, dict):
        for key in filter(re.compile(patterns[0]).fullmatch, value):
            yield from _under(value[key], patterns[1:], (*place, key))


def _holder(document: Any, place: _Place) -> Any:
    for key in place[:-1]:
        document = document[key] if isinstance(key, int) else document.setdefault(key, {})
    return document


def _statements(text: str, opening: re.Pattern[str]) -> Iterator[str]:
    depth = None
    for line in text.splitlines():
        code = line.strip()
        if not code or code.startswith(("#", "//")):
            continue
        indent = len(line) - len(line.lstrip())
        if depth is None or indent <= depth:
            depth = indent if opening.match(code) else None
        if depth is not None:
            yield code


def _surefire(text: str) -> list[str]:
    """Its settings and those of Failsafe, but not their versions."""
    first, *rest = text.split("<!--")
    text = "".join("".join([first, *(piece.partition("-->")[2] for piece in rest)]).split())
    plugins = (piece.partition("</plugin>")[0] for piece in text.split("<plugin>")[1:])
    runners = (plugin for plugin in plugins if re.search(r"<artifactId>maven-(surefire|failsafe)-plugin<", plugin))
    settings = (plugin.partition("<configuration")[2].rpartition("</configuration>")[0] for plugin in runners)
    return [*filter(None, settings), *_MAVEN_PROPERTY.findall(text)]
