"""The project's files, as finding an import needs them."""

import posixpath
import stat
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from specproof.codemap import languages

MAX_BYTES = 1024 * 1024
_NAMED_BY_FOLDER = ("__init__", "index", "mod")
T = TypeVar("T")


class Files:
    def __init__(self, root: Path, listed: Collection[str], packages: Mapping[str, str]) -> None:
        self.root = root
        self.listed = listed
        """Every file that is not ignored, source or not."""
        self._packages = packages
        self._remembered: dict[object, Any] = {}

    def __contains__(self, path: str) -> bool:
        """Whether it is indexed."""
        return path in self._packages

    def ending_with(self, tail: str) -> list[str]:
        """The indexed files whose path, with a slash before it, ends so. `tail` holds at least a whole file name."""
        return [path for path in self._by_name.get(tail.rpartition("/")[2], ()) if f"/{path}".endswith(tail)]

    def named(self, name: str) -> list[str]:
        """The files of this name anywhere in the project, such as its manifests."""
        return self.remember(("named", name), lambda: [p for p in self.listed if p.rpartition("/")[2] == name])

    def in_package(self, importer: str, package: str) -> list[str]:
        """Those that the importer's language can use."""
        family = languages.of(importer).family
        members = self._by_package.get(package, ())
        return self.remember((family, package), lambda: [p for p in members if languages.of(p).family == family])

    def package_of(self, path: str) -> str:
        return self._packages[path]

    def in_folder(self, folder: str) -> list[str]:
        """The indexed files directly in it. `folder` is spelled as by `folders_up_from`."""
        return self._by_folder.get(folder, [])

    def text(self, path: str) -> str:
        return text_in(self.root / path)

    def remember(self, key: object, work_out: Callable[[], T]) -> T:
        """For the length of one command."""
        if key not in self._remembered:
            self._remembered[key] = work_out()
        found: T = self._remembered[key]
        return found

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for path in self._packages:
            by_name.setdefault(path.rpartition("/")[2], []).append(path)
        return by_name

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        by_folder: dict[str, list[str]] = {}
        for path in self._packages:
            by_folder.setdefault(folder_of(path), []).append(path)
        return by_folder

    @cached_property
    def _by_package(self) -> dict[str, list[str]]:
        by_package: dict[str, list[str]] = {}
        for path, package in self._packages.items():
            by_package.setdefault(package, []).append(path)
        return by_package


def text_in(file: Path) -> str:
    """Empty for one that is missing, is no plain file, or is too large."""
    try:
        status = file.lstat()
        is_usable = stat.S_ISREG(status.st_mode) and status.st_size <= MAX_BYTES
        return file.read_text("utf-8-sig", "replace") if is_usable else ""
    except OSError:
        return ""


def folder_of(path: str) -> str:
    return path[: path.rfind("/") + 1]


def title_of(path: str) -> str:
    """What people call the file."""
    folder, _, name = path.rpartition("/")
    title = name.rpartition(".")[0]
    return folder.rpartition("/")[2] if title in _NAMED_BY_FOLDER else title


def subject_of(path: str) -> tuple[str, str]:
    """`tests/test_store.py`, `store.test.ts` and `StoreTest.java` are each about `store`, in their language."""
    stem = title_of(path).partition(".")[0].lower()
    stem = stem.removeprefix("test_").removesuffix("tests").removesuffix("test").removesuffix("spec").strip("_")
    is_nameless = stem in ("", *_NAMED_BY_FOLDER)
    return languages.of(path).family, posixpath.basename(posixpath.dirname(path)) if is_nameless else stem


def joined(folder: str, relative: str) -> str:
    """Without `.`, `..` or a last slash. The top is ""."""
    path = posixpath.normpath(posixpath.join(folder, relative))
    return "" if path == "." else path


def folders_up_from(path: str) -> list[str]:
    """`a/b/c.py` gives `a/b/`, `a/` and the top, which is ""."""
    return [path[: index + 1] for index in range(len(path) - 1, 0, -1) if path[index] == "/"] + [""]
