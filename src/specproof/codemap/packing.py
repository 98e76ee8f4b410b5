"""Plain values as bytes. marshal is the fastest to load, and zlib's checksum notices damage that SQLite does not."""

import marshal
import zlib
from typing import Any

Damaged = zlib.error


def packed(value: Any) -> bytes:
    return zlib.compress(marshal.dumps(value), zlib.Z_NO_COMPRESSION)


def unpacked(blob: object) -> Any:
    return marshal.loads(zlib.decompress(blob if isinstance(blob, bytes) else b""))
