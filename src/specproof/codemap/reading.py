"""What the index keeps of one file, or why it is skipped."""

import codecs
import os
import re
import stat
from collections.abc import Collection
from typing import NamedTuple

from specproof.codemap import extract, languages
from specproof.codemap.facts import EXTENSION, Facts
from specproof.codemap.files import MAX_BYTES
from specproof.codemap.packing import packed
from specproof.model.secret_files import holds_secrets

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
