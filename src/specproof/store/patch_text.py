"""A change in git's patch format. What dulwich writes lacks binary content, and `git apply` rejects its mode lines."""

import base64
import difflib
import os
import re
import string
import zlib
from collections.abc import Iterator

from specproof.model import lines
from specproof.store.objects import LINK, Entry, Objects
from specproof.store.trees import Changes

_LENGTH_LETTERS = (string.ascii_uppercase + string.ascii_lowercase).encode()


def patch_text(changes: Changes, objects: Objects) -> bytes:
    parts: list[bytes] = []
    for path, (old, new) in changes.items():
        changes_kind = old and new and (old.mode == LINK) != (new.mode == LINK)
        for before, after in [(old, None), (None, new)] if changes_kind else [(old, new)]:
            parts += _file(path, before, after, objects)
    return b"".join(parts)


def _file(path: str, old: Entry | None, new: Entry | None, objects: Objects) -> Iterator[bytes]:
    old_name, new_name = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    yield b"diff --git %b %b\n" % (old_name, new_name)
    yield _modes(old, new).encode()
    old_id, new_id = (entry.blob if entry else "0" * 40 for entry in (old, new))
    if old_id == new_id:
        return
    same_mode = f" {old.mode}" if old and new and old.mode == new.mode else ""
    yield f"index {old_id}..{new_id}{same_mode}\n".encode()
    before, after = (objects.read(entry.blob) if entry else b"" for entry in (old, new))
    if lines.is_binary(before) or lines.is_binary(after):
        yield from (b"GIT binary patch\n", *_literal(after), *_literal(before))
    else:
        names = (old_name if old else b"/dev/null", new_name if new else b"/dev/null")
        for line in difflib.diff_bytes(difflib.unified_diff, lines.split(before), lines.split(after), *names):
            yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _modes(old: Entry | None, new: Entry | None) -> str:
    if old and new:
        return "" if old.mode == new.mode else f"old mode {old.mode}\nnew mode {new.mode}\n"
    return f"deleted file mode {old.mode}\n" if old else f"new file mode {new.mode}\n" if new else ""


def _literal(content: bytes) -> Iterator[bytes]:
    yield b"literal %d\n" % len(content)
    packed = zlib.compress(content)
    for start in range(0, len(packed), len(_LENGTH_LETTERS)):
        piece = packed[start : start + len(_LENGTH_LETTERS)]
        yield b"%c%b\n" % (_LENGTH_LETTERS[len(piece) - 1], base64.b85encode(piece, pad=True))
    yield b"\n"


def _quoted(path: str) -> bytes:
    name = os.fsencode(path)
    escaped = re.sub(rb'[^ -~]|["\\]', lambda found: b"\\%03o" % found[0][0], name)
    return b'"%b"' % escaped if escaped != name or b" " in name else name
