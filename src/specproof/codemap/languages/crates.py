"""Which file a Rust module is, by Cargo.toml and the layout of folders."""

import re
import tomllib
from typing import Any

from specproof.codemap.files import Files, folder_of, folders_up_from, joined

_STANDARD = ("std", "core", "alloc")
_ROOT_FOLDERS = ("tests/", "examples/", "benches/", "src/bin/")
_DEPENDENCIES = ("dependencies", "dev-dependencies", "build-dependencies")


def locate(module: str, importer: str, files: Files) -> list[str]:
    if module.startswith("/"):
        return [path for path in [joined(folder_of(importer), module[1:])] if path in files]
    head, *steps = module.split(".")
    if head == "crate":
        file = _root_of(importer, files)
    elif head in ("self", "super") or _child(importer, [head], files):
        file, steps = importer, [head, *steps][head == "self" :]
    else:
        file = _libraries(files).get(_dependencies(importer, files).get(head, head), "")
    while file and steps[:1] == ["super"]:
        file, steps = _parent(file, files), steps[1:]
    file = _child(file, steps, files) if file and steps else file
    return [file] if file in files else []


def is_foreign(crate: str, importer: str, files: Files) -> bool:
    package = _dependencies(importer, files).get(crate)
    return crate in _STANDARD or (package is not None and package not in _libraries(files))


def _child(file: str, steps: list[str], files: Files) -> str:
    owns_folder = file.endswith("/mod.rs") or _is_root(file, files)
    stem = (folder_of(file) if owns_folder else f"{file.removesuffix('.rs')}/") + "/".join(steps)
    found = next((path for path in (f"{stem}.rs", f"{stem}/mod.rs") if path in files), "")
    # Beside a root lie other roots, which may well have the name of a crate.
    return found if found and (not owns_folder or steps[0] in _declared(file, files) or len(steps) > 1) else ""


def _declared(file: str, files: Files) -> set[str]:
    return files.remember(("rust mods", file), lambda: set(re.findall(r"\bmod\s+(?:r#)?(\w+)", files.text(file))))


def _parent(file: str, files: Files) -> str:
    folder, _, name = file.removesuffix(".rs").removesuffix("/mod").rpartition("/")
    beside = files.in_folder(f"{folder}/" if folder else "")
    roots = files.remember(("rust roots", folder), lambda: [path for path in beside if _is_root(path, files)])
    candidates = (f"{folder}.rs", f"{folder}/mod.rs", *sorted(roots, key=lambda path: not path.endswith("lib.rs")))
    return next((path for path in candidates if path != file and path in files and name in _declared(path, files)), "")


def _root_of(file: str, files: Files) -> str:
    """A file in `tests/` is a root unless another one declares it."""

    def work_out() -> str:
        line = [file]
        while (parent := _parent(line[-1], files)) and parent not in line:
            line.append(parent)
        if _is_root(line[-1], files):
            return line[-1]
        usual = (folder + name for folder in folders_up_from(file) for name in ("lib.rs", "main.rs"))
        return next((path for path in usual if path in files), "")

    return files.remember(("rust root", file), work_out)


def _is_root(file: str, files: Files) -> bool:
    home = _home(file, files)
    if not file.endswith(".rs"):
        return False
    if file.rpartition("/")[2] in ("lib.rs", "main.rs") or file == f"{home}build.rs":
        return True
    targets = (each for key in ("lib", "bin", "test", "example") for each in _tables(_manifest(home, files).get(key)))
    is_named = any(joined(home, str(target.get("path"))) == file for target in targets)
    return is_named or folder_of(file).removeprefix(home) in _ROOT_FOLDERS


def _home(file: str, files: Files) -> str:
    return next((folder for folder in folders_up_from(file) if _manifest(folder, files)), "")


def _libraries(files: Files) -> dict[str, str]:
    """Each library's root file, by the name that code uses."""

    def work_out() -> dict[str, str]:
        libraries = {}
        for home in map(folder_of, files.named("Cargo.toml")):
            manifest = _manifest(home, files)
            (library, *_), packages = _tables(manifest.get("lib")) or [{}], _tables(manifest.get("package"))
            for name in (str(table["name"]) for table in (*packages, library) if "name" in table):
                libraries[name.replace("-", "_")] = joined(home, str(library.get("path", "src/lib.rs")))
        return libraries

    return files.remember("rust libraries", work_out)


def _dependencies(file: str, files: Files) -> dict[str, str]:
    """The package that each one stands for."""
    home = _home(file, files)

    def work_out() -> dict[str, str]:
        tables = (table for key in _DEPENDENCIES for table in _tables(_manifest(home, files).get(key)))
        return {
            name.replace("-", "_"): str(given.get("package", name) if isinstance(given, dict) else name).replace(
                "-", "_"
            )
            for table in tables
            for name, given in table.items()
        }

    return files.remember(("rust dependencies", home), work_out)


def _manifest(folder: str, files: Files) -> dict[str, Any]:
    def work_out() -> dict[str, Any]:
        try:
            return tomllib.loads(files.text(f"{folder}Cargo.toml"))
        except (ValueError, RecursionError):
            return {}

    return files.remember(("Cargo.toml", folder), work_out)


def _tables(value: object) -> list[dict[str, Any]]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]
