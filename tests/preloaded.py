"""What the fork server does once, so that no call has to. Importing this does it."""

import gc
import importlib
from pathlib import Path

import specproof
from specproof.codemap import extract
from specproof.toolchains import clues

# Entry points, code for other interpreters, and a front end that takes a second to load and is never forked.
_LEFT_OUT = {"__main__", "injected", "mcp"}
_LOADED_LATE = ("concurrent.futures.thread", "importlib.metadata", "pkgutil", "runpy", "tomlkit", "yaml")


def _modules():
    package = Path(specproof.__file__).parent
    for file in sorted(package.rglob("*.py")):
        parts = file.relative_to(package.parent).with_suffix("").parts
        if _LEFT_OUT.isdisjoint(parts):
            yield ".".join(parts).removesuffix(".__init__")


for name in (*_LOADED_LATE, *_modules()):
    importlib.import_module(name)
clues.toolchains()
extract.facts_of("any.py", b"")
# A collection in a child would otherwise copy every page that holds one of these objects.
gc.freeze()
