"""Reading files for the index: in this process when they are few, and on every core when they are many."""

import codecs
import gc
import marshal
import os
import re
import stat
import subprocess
import sys
import threading
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import islice
from typing import Any, NamedTuple

from specproof.codemap import extract, languages, search
from specproof.codemap.facts import EXTENSION, Facts
from specproof.codemap.files import MAX_BYTES
from specproof.codemap.packing import packed
from specproof.model.secret_files import holds_secrets

_WORTH_A_PROCESS = 100
_BATCH = 32
_VENDORED = re.compile(
    r"(^|/)(_vendor|_?vendored|third[_-]?party|node_modules|bower_components|Pods|site-packages|\.yarn)/"
    # Elsewhere, `vendor` may well be the project's own code about vendors.
    r"|(^|/(static|assets|public|js|libs?|scripts)/|^(static|assets|public|js|libs?|scripts)/)vendor/"
    r"|/vendor/([^/]+\.[^/]+/.*\.go|[^/]+/[^/]+/.+\.(php|rs)|bundle/.*)$"
)
_GENERATED_NAME = re.compile(
    r"(_pb2(_grpc)?\.pyi?|\.pb(\.gw)?\.go|\.(g|freezed|pb)\.dart|\.(g|Designer)\.cs|\.generated\.\w+)$"
)
_GENERATED_HEAD = re.compile(
    rb"(?im)^[ \t]*(?:#|//|/?\*+)[ \t/!<]*(?:@generated|auto-?generated\b|"
    rb".*\bgenerated(?:\W+|\W+(?:by|from|with|using|on|file|code|automatically)\b.*\b)do not (?:edit|modify)"
    rb"|(?:this (?:file|code) (?:is|was|has been) )(?:auto-?|automatically )?generated)"
)
_LONGEST_USUAL_LINE = 300


class Read(NamedTuple):
    skipped: str = ""
    package: str = ""
    lines: int = 0
    has_errors: bool = False
    facts: bytes = b""
    outline: bytes = b""
    """The little that the graph of imports needs."""
    defined: Collection[str] = ()
    used: Collection[str] = ()
    words: Any = None


def read_all(root: str, paths: Sequence[str]) -> Iterator[tuple[str, Read]]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(cores, len(paths) // _WORTH_A_PROCESS)
    if workers < 2:
        yield from ((path, read(root, path)) for path in paths)
        return
    # Processes of our own rather than multiprocessing's, which would import the caller's main module again.
    own = threading.local()
    with ExitStack() as children, ThreadPoolExecutor(workers) as pool:

        def ask(batch: Sequence[str]) -> list[tuple[str, Read]]:
            if not hasattr(own, "child"):
                argv = [sys.executable, "-X", "utf8", "-P", "-m", __name__, root]
                own.child = children.enter_context(
                    subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
                )
            own.child.stdin.write(marshal.dumps(marshal.dumps(list(batch))))
            own.child.stdin.flush()
            return list(zip(batch, map(Read._make, marshal.loads(marshal.load(own.child.stdout))), strict=True))

        batches = (paths[start : start + _BATCH] for start in range(0, len(paths), _BATCH))
        # A window of batches, so that memory stays flat however far the readers are ahead.
        window = [pool.submit(ask, batch) for batch in islice(batches, workers * 4)]
        while window:
            window += [pool.submit(ask, batch) for batch in islice(batches, 1)]
            yield from window.pop(0).result()


def read(root: str, path: str) -> Read:
    if is_vendored(path):
        return Read("vendored")
    if holds_secrets(path):
        return Read("secret")
    try:
        status = os.lstat(f"{root}/{path}")
        if not stat.S_ISREG(status.st_mode):
            return Read("link" if stat.S_ISLNK(status.st_mode) else "unreadable")
        if status.st_size > MAX_BYTES:
            return Read("oversized")
        with open(f"{root}/{path}", "rb") as file:
            content = file.read(MAX_BYTES)
    except OSError:
        return Read("unreadable")
    if skipped := why_skipped(path, content):
        return Read(skipped)
    facts = extract.facts_of(path, content)
    return Read(
        "",
        facts.package,
        facts.lines,
        facts.has_errors,
        packed(facts.plain()),
        packed(_outline(path, facts)),
        *facts.names(),
        search.words_of(path, content, facts),
    )


def is_vendored(path: str) -> bool:
    return bool(_VENDORED.search(path))


def why_skipped(path: str, content: bytes) -> str:
    if b"\0" in content[:8000]:
        return "UTF-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "binary"
    is_dense = len(content) > 2000 and len(content) > _LONGEST_USUAL_LINE * (
        (content.count(b"\n") or content.count(b"\r")) + 1
    )
    if is_dense or re.search(r"[.-]min\.\w+$", path):
        return "minified"
    return "generated" if _GENERATED_NAME.search(path) or _GENERATED_HEAD.search(content[:600]) else ""


def _outline(path: str, facts: Facts) -> tuple[list[tuple[object, ...]], list[str], list[str]]:
    """Its imports, the names that it offers, and the names that it takes from elsewhere."""
    language = languages.of(path)
    offered = set(language.offered(facts.definitions))
    receivers = {receiver for calls in facts.calls.values() for _, _, receiver in calls}
    given = {expression for expressions in facts.bindings.values() for expression in expressions}
    typed = {expression for d in facts.definitions for expression in (*d.bases, *d.results)}
    mentioned = set(re.findall(r"[^\W\d]\w*", " ".join(receivers | given | typed))) | facts.calls.keys()
    mentioned |= {definition.name for definition in facts.definitions if definition.kind == EXTENSION}
    # Another part of a type that this file defines may be elsewhere.
    taken = mentioned if language.open_types else mentioned - offered
    return list(map(tuple, facts.imports)), sorted(offered), sorted(taken)


def _serve(root: str) -> None:
    # Reading makes many objects and no cycles.
    gc.disable()
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        batch = marshal.loads(marshal.load(sys.stdin.buffer))
        sys.stdout.buffer.write(marshal.dumps(marshal.dumps([tuple(read(root, path)) for path in batch])))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    try:
        _serve(sys.argv[1])
    except (KeyboardInterrupt, BrokenPipeError):
        os._exit(1)
