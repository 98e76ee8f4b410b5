"""Which files of a project are tests: test code, its fixtures and data, and the runner's configuration."""

import posixpath
import re
from collections.abc import Collection, Iterable, Sequence
from functools import cache

from specproof.model import shell_text
from specproof.model.scope import clean_path, matches_any

PYTEST = "python -m pytest"
PYTHON_TEST = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests?)\.py$")
_SCRIPT = r"[cm]?[jt]sx?"
# Names that make a test wherever they are.
_TEST_NAME = re.compile(
    PYTHON_TEST.pattern
    + rf"|[._-]test\.({_SCRIPT}|sh|c|cc|cpp|exs|lua)$|\.(spec|test-d|spec-d|e2e-spec|cy)\.{_SCRIPT}$"
    r"|_test\.go$|(^|_)tests\.rs$|^test[_-].*\.(sh|[cm]?js)$"
)
# Product code has such names too: a `LabTest` model, a `TypeSpec` builder.
_LIKELY_NAME = re.compile(
    r"[a-z\d]Tests?\.(java|kt|scala|groovy|php)$|_(test|spec)\.rb$|^test_(?!helper).*\.rb$|_test\.dart$"
)
_POSSIBLE_NAME = re.compile(
    r"(Tests?|Specs?|Suite|IT)\.(java|kt|scala|groovy|cs|php|swift)$|^Test\w*\.(java|kt|scala)$|^spec_(?!helper).*\.rb$"
)
_PRODUCT_FOLDER = re.compile(r"(^|/)(src/(main|\w+Main)|app|lib|Sources|Entity|Models?)/")
_SOURCE_SET = r"src/(?:test|(?:it|testFixtures|test[A-Z]\w*|\w+Test)(?=/(?:java|kotlin|scala|groovy|resources)\b))"
_FOLDER_NAME = r"(?:[^/]*[_-]|unit)?tests?|tests[_-]\w+|testsuite|(?:Unit|Integration)?Tests|[^/]+\.\w*(?:Tests?|Specs)"
_TEST_FOLDER = re.compile(_FOLDER_NAME)
_AMONG_TESTS = re.compile(rf"(^|/)({_SOURCE_SET}|{_FOLDER_NAME}|specs?)/(?<!_test/(?=lib/))|Tests/.*\.swift$")
# Runners that take every file in their folder.
_RUN_BY_FOLDER = re.compile(rf"\.({_SCRIPT}|rs|bats|sh)$")
_IN_TEST_FOLDER = re.compile(
    rf"(^((packages|apps|libs|services)/[^/]+/)?tests?|(^|/)__tests__)/.*{_RUN_BY_FOLDER.pattern}"
    rf"|/tests/[^/]+\.rs$|^tests?\.{_SCRIPT}$"
)
_RUNNER_CONFIG = re.compile(
    r"conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|\.coveragerc|(site|user)customize\.py"
    r"|(jest|vitest|playwright|cypress|ava)([.-][\w-]+)?[.-](config|setup|workspace)\.\w+|karma\.conf\.\w+|setupTests\.\w+"
    r"|\.(mocha|nyc|c8|tap)rc(\.\w+)?|tsconfig\.(spec|test|vitest)\.json|\.rspec|\.simplecov|phpunit(\.dist)?\.xml(\.dist)?"
    r"|dart_test\.yaml|flutter_test_config\.dart|nextest\.toml|testng\.xml|xunit\.runner\.json|.*\.(runsettings|xctestplan)"
)
# With the project's root on the path, these would stand in for the runner itself.
_RUNNER_STAND_IN = re.compile(r"(_?pytest|pluggy|unittest|specproof_pytest)(\.py$|/)")
_ALWAYS_TESTS = re.compile(
    rf"(?:^|/)(?:__(?:tests|(?:image_|file_)?snapshots|mocks|fixtures)__|test[_-]?data|{_SOURCE_SET})/"
    r"|\.(?:snap|ambr|golden)$|\.(?:verified|approved|test)\.\w+$|\.[jt]s-snapshots/"
    rf"|(?:^|/)(?:src|internal)/test[_-]?(?:[Uu]til|[Hh]elper)s?(?:/|\.{_SCRIPT}$)"
)
_PACKAGE_FILE = re.compile(
    r"package\.json|pyproject\.toml|Cargo\.toml|go\.mod|Gemfile|composer\.json|pubspec\.yaml|Package\.swift"
)
_ALWAYS_AT_TOP = ("tests", "test", "Tests", "test_driver")
_AT_TOP_WITH_TESTS = ("testing", "spec", "specs", "e2e", "cypress")
_TEST_PROJECT = re.compile(r"(Tests?|\.Specs)\.csproj$")
_TASK_FILES = {"make": ("Makefile", "makefile", "GNUmakefile"), "just": ("justfile", "Justfile")}


@cache
def is_test_module(path: str) -> bool:
    if not ("est" in path or "pec" in path or ".cy." in path):
        return False
    name = path.rpartition("/")[2]
    if _TEST_NAME.search(name) or _IN_TEST_FOLDER.search(path):
        return True
    is_likely = bool(_LIKELY_NAME.search(name))
    if not (is_likely or _POSSIBLE_NAME.search(name)) or "src/main/" in path.partition("src/test/")[0]:
        return False
    return bool(_AMONG_TESTS.search(path)) or (is_likely and not _PRODUCT_FOLDER.search(path))


def is_test_folder_name(name: str) -> bool:
    return bool(_TEST_FOLDER.fullmatch(name)) or name in ("spec", "specs")


def python_command(paths: Iterable[str]) -> str:
    tests = [path.rpartition("/")[2] for path in paths if "test" in path and PYTHON_TEST.search(path)]
    if tests and all(name in ("test.py", "tests.py") for name in tests):
        # unittest finds these names by itself; pytest must be told.
        return f"{PYTEST} -o 'python_files=test*.py *_test.py'"
    return PYTEST if tests else ""


class TestFiles:
    def __init__(
        self, paths: Iterable[str], collected: Collection[str], command: str, extra: Sequence[str], folder: str = ""
    ) -> None:
        """`collected` holds the files in which the runner found test functions. `command` runs in `folder`."""
        self._modules, self._packages, projects, others = set(collected), {""}, set(), []
        for path in paths:
            name = path.rpartition("/")[2]
            if is_test_module(path):
                self._modules.add(path)
            elif _PACKAGE_FILE.fullmatch(name):
                self._packages.add(path.removesuffix(name))
            elif name.endswith(".csproj") and name != path and _TEST_PROJECT.search(name):
                projects.add(path.removesuffix(name))
            elif "test" in path:
                others.append(path)
        self._modules.update(filter(self._is_run_by_its_package, others))
        self._extra = [clean_path(pattern) for pattern in extra]
        words = shell_text.words(command)
        drivers = [name for word in words for name in _TASK_FILES.get(word, ())]
        drivers += [word for word in words if re.search(r"test|check|\.sh$", word, re.I)]
        drivers += [word for word in words[:2] if word != "manage.py"]
        self._drivers = {posixpath.normpath(folder + driver) for driver in drivers}
        self._folder = folder
        # `django/test/` is product code. A folder is for tests if it is named so and holds some.
        holding = {module.rpartition("/")[0] for module in self._modules}
        tops = {f"{package}{name}/" for package in self._packages for name in _ALWAYS_AT_TOP}
        self._folders = {"fixtures/", *tops, *projects, *map(self._test_folder, holding)} - {""}

    def is_module(self, path: str) -> bool:
        return path in self._modules

    def is_setup(self, path: str) -> bool:
        inner = path.removeprefix(self._folder)
        is_config = _RUNNER_CONFIG.fullmatch(path.rpartition("/")[2]) or _RUNNER_STAND_IN.match(inner)
        return bool(is_config) or path in self._drivers

    def __contains__(self, path: str) -> bool:
        return (
            self.is_module(path)
            or self.is_setup(path)
            or any(path[: slash.end()] in self._folders for slash in re.finditer("/", path))
            or bool(_ALWAYS_TESTS.search(path))
            or matches_any(path, self._extra)
        )

    def _is_run_by_its_package(self, path: str) -> bool:
        starts = (found.start() + 1 for found in re.finditer(rf"/tests?(?=/|\.{_SCRIPT}$)", path))
        return bool(_RUN_BY_FOLDER.search(path)) and any(path[:start] in self._packages for start in starts)

    def _test_folder(self, folder: str) -> str:
        above = ""
        for name in folder.split("/"):
            here = f"{above}{name}/"
            # A package such as `packages/playwright-test` is a product about tests.
            is_product = bool(above) and here in self._packages and name.endswith("test")
            is_at_top = above in self._packages and here not in self._packages
            if (_TEST_FOLDER.fullmatch(name) and not is_product) or (is_at_top and name in _AT_TOP_WITH_TESTS):
                return here
            above = here
        return ""
