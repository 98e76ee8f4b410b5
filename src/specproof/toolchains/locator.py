"""Which of the project's files a tool means by a path."""

import posixpath
from collections.abc import Collection
from functools import cache, cached_property
from pathlib import Path


class Locator:
    def __init__(self, root: Path, folder: str, paths: Collection[str]) -> None:
        """The tool ran in `folder` of a place at `root`, which holds `paths`."""
        self.paths, self._folder = paths, folder
        self._roots = (f"{root.as_posix()}/", f"{root.resolve().as_posix()}/")
        self.find = cache(self._find)

    def without_root(self, text: str) -> str:
        return text.replace(self._roots[1], "").replace(self._roots[0], "")

    def _find(self, written: str) -> str:
        """Where it is no file of the project, the path is still spelled the same in every place."""
        written = written.replace("\\", "/")
        if written.startswith(self._roots):
            return posixpath.normpath(self.without_root(written))
        for folder in (self._folder, ""):
            if (path := posixpath.normpath(folder + written)) in self.paths:
                return path
        path = posixpath.normpath(written)
        if written.startswith(("/", "../")):
            return path
        # Java's paths start at a source folder, and a script may have changed folder.
        named = self._by_name.get(posixpath.basename(path), [])
        for alike in ([p for p in named if p.startswith(self._folder)], named):
            if len(longer := [p for p in alike if p.endswith(f"/{path}")]) == 1:
                return longer[0]
        return path

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for path in self.paths:
            by_name.setdefault(posixpath.basename(path), []).append(path)
        return by_name
