"""Telling quickly what has changed in a folder."""

import os
import sys
import time
from collections.abc import Iterable
from contextlib import ExitStack
from operator import attrgetter
from pathlib import Path

# Unlike the time of modification, the time of change cannot be set back. Windows has only the former.
changed_at = attrgetter("st_mtime_ns" if sys.platform == "win32" else "st_ctime_ns")


def stamps(folder: Path, suffixes: tuple[str, ...]) -> list[tuple[str, int, int]]:
    """The name, size and time of change of each file, less editors' hidden and backup files."""
    if not folder.is_dir():
        return []
    found = []
    with ExitStack() as stack:
        source: int | Path = folder
        if os.scandir in os.supports_fd:
            # Listing through a descriptor spares the kernel the folder's path for each file.
            source = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, source)
        for entry in stack.enter_context(os.scandir(source)):
            name = entry.name
            if name.endswith(suffixes) and name[0] not in ".#~":
                try:
                    status = entry.stat()
                except FileNotFoundError:
                    continue
                except OSError:
                    # Listed all the same, so that whoever reads it names the fault.
                    found.append((name, -1, 0))
                    continue
                found.append((name, status.st_size, changed_at(status)))
    return found


def stamps_of(root: Path, paths: Iterable[str]) -> dict[str, tuple[int, int]]:
    """The size and time of change of those that exist. A link is not followed."""
    found, base = {}, f"{root}/"
    for path in paths:
        try:
            status = os.lstat(base + path)
        except OSError:
            continue
        found[path] = (status.st_size, changed_at(status))
    return found


def is_settled(changed: int, now: int) -> bool:
    """False while a second edit could still fall in the file system's tick, and leave the stamp as it is."""
    return abs(now - changed) > (50_000_000 if changed % 1_000_000_000 else 2_000_000_000)


def next_tick(scratch: Path) -> int:
    """A time on the file system's clock that is later than every change so far, and no later than any to come."""
    marker = scratch / "clock"
    marker.write_bytes(b"")
    first = changed_at(marker.stat())
    while (now := changed_at(marker.stat())) == first:
        time.sleep(0.002)
        marker.touch()
    return int(now)
