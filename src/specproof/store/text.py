"""Reading a file that people edit."""

import stat
from pathlib import Path

from specproof.model.problems import Malformed


def read(path: Path, limit: int) -> str:
    """The text exactly as saved, with any byte-order mark and line endings."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise Malformed(1, "this is not a plain file")
        with open(path, "rb") as file:
            return decoded(file.read(min(status.st_size, limit) + 1), limit)
    except OSError as error:
        raise Malformed(1, f"the file cannot be read ({error.strerror})") from None


def decoded(content: bytes, limit: int) -> str:
    if len(content) > limit:
        raise Malformed(1, f"the file is larger than the limit of {limit // 2**20} MiB; shorten it")
    try:
        return content.decode("utf-8")
    except UnicodeDecodeError as error:
        raise Malformed(content.count(b"\n", 0, error.start) + 1, "this is not UTF-8; save it as UTF-8") from None
