"""Cargo manifests, whose dependencies may be spelled out or patched in their workspace's."""

import posixpath
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from specproof.codemap.files import folder_of, folders_up_from
from specproof.codemap.survey.declarations import Dependency, Manifest
from specproof.codemap.survey.sources import Source, Sources

_TABLES = ("dependencies", "build-dependencies", "dev-dependencies")


class Cargo:
    def __init__(self, sources: Sources) -> None:
        self._roots: dict[str, Any] = {}
        for path in (path for path in sources.listed if posixpath.basename(path) == "Cargo.toml"):
            # A malformed one is reported when its own turn comes.
            with suppress(ValueError, RecursionError):
                if isinstance((document := tomllib.loads(sources[path].text)).get("workspace"), dict):
                    self._roots[folder_of(path)] = document

    def read(self, source: Source) -> Iterator[Manifest]:
        document = tomllib.loads(source.text)
        if "package" in document or "workspace" not in document:
            programs = [each["name"] for each in document.get("bin", ()) if "name" in each]
            dependencies = list(self._dependencies(source, document))
            yield Manifest(source.path, "Cargo", document["package"]["name"], dependencies, programs)

    def _dependencies(self, source: Source, document: Any) -> Iterator[Dependency]:
        own = folder_of(source.path)
        top = next((folder for folder in folders_up_from(source.path) if folder in self._roots), own)
        root, way_up = self._roots.get(top, document), "../" * own.removeprefix(top).count("/")
        shared = root.get("workspace", {}).get("dependencies", {})
        patches = {name: each for table in root.get("patch", {}).values() for name, each in table.items()}
        tables = (document, *document.get("target", {}).values())
        for key, alias, wanted in (
            (k, *item) for table in tables for k in _TABLES for item in table.get(k, {}).items()
        ):
            is_inherited = "workspace" in _details(wanted)
            details = _details(shared.get(alias) if is_inherited else wanted)
            name, path = details.get("package", alias), details.get("path", "")
            if path and is_inherited:
                path = way_up + path
            elif not path and (patched := _details(patches.get(name)).get("path")):
                path = way_up + patched
            is_fetched = not path and (alias in shared or not is_inherited)
            yield Dependency(name, source.line_of(alias, key), key.startswith("dev"), path, alias, is_fetched)


def _details(wanted: object) -> dict[str, Any]:
    return wanted if isinstance(wanted, dict) else {}
