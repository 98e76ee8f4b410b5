"""The entries of a ZIP file, or of the folder that a browser made of it, in bounded memory and with no write."""

import io
import os
import stat
import struct
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from specproof.model.problems import refuse
from specproof.packs import limits

SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06", b"PK\x07\x08")
_ENCRYPTED, _UTF8 = 0x41, 0x800
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, OverflowError, OSError, RuntimeError)


class Entry(NamedTuple):
    name: str
    """Unchecked, with forward slashes. A folder's ends in one."""
    content: bytes = b""
    fault: str = ""
    """Why it has no content."""


class _Rationed:
    """zipfile reads the central directory at one go, however large, before its entries can be counted."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable

    def read(self, size: int = -1, /) -> bytes:
        limits.check_size("the archive's list of entries", size, limits.DIRECTORY)
        return self._file.read(size)


def of_zip(file: IO[bytes]) -> list[Entry]:
    size = file.seek(0, io.SEEK_END)
    try:
        archive = zipfile.ZipFile(_Rationed(file))
    except _DAMAGE:
        raise refuse("pack.unreadable", "the ZIP file is damaged or incomplete", "download it again") from None
    members = archive.infolist()
    limits.check_count(len(members))
    unpacked = sum(member.file_size for member in members)
    limits.check_size("the unpacked archive", unpacked, limits.UNPACKED)
    limits.check_ratio("the archive", unpacked, size)
    for member in members:
        limits.check_ratio(repr(member.filename[:200]), member.file_size, member.compress_size)
    if sum(member.compress_size for member in members) > size:
        raise refuse("pack.unreadable", "the ZIP file claims more data than it holds", "download it again")
    return [_unpacked(archive, member) for member in members]


def of_folder(folder: Path) -> list[Entry]:
    found: dict[str, os.stat_result] = {}
    waiting = [""]
    while waiting:
        parent = waiting.pop()
        with os.scandir(folder / parent) as children:
            for child in children:
                status = child.stat(follow_symlinks=False)
                name = parent + child.name + "/" * stat.S_ISDIR(status.st_mode)
                found[name] = status
                limits.check_count(len(found))
                if name.endswith("/"):
                    waiting.append(name)
    limits.check_size("the folder", sum(status.st_size for status in found.values()), limits.UNPACKED)
    entries = []
    for name, status in sorted(found.items()):
        content = b""
        if stat.S_ISREG(status.st_mode):
            with open(folder / name, "rb") as file:
                content = file.read(status.st_size)
        entries.append(Entry(name.replace("\\", "/"), content, _special(status.st_mode)))
    return entries


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Entry:
    name = _name(member)
    if fault := _special(member.external_attr >> 16):
        return Entry(name, fault=fault)
    if member.flag_bits & _ENCRYPTED:
        return Entry(name, fault="is encrypted")
    if name.endswith("/") or stat.S_ISDIR(member.external_attr >> 16):
        return Entry(name.removesuffix("/") + "/", fault="is a folder with content" * bool(member.file_size))
    # zipfile inflates the other methods without a bound.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return Entry(name, fault="is compressed by another method than deflate")
    content = io.BytesIO()
    with suppress(*_DAMAGE), archive.open(member) as file:
        # zipfile stops at the size that the entry claims, which has been checked.
        while block := file.read(limits.MIB):
            content.write(block)
        if content.tell() == member.file_size:
            return Entry(name, content.getvalue())
    return Entry(name, fault="is damaged: its checksum, size or header is wrong")


def _name(member: zipfile.ZipInfo) -> str:
    # zipfile cuts a name at a NUL, which would hide it from the path rules.
    name = member.orig_filename if "\0" in member.orig_filename else member.filename
    if not member.flag_bits & _UTF8:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode("utf-8")
    return name.replace("\\", "/")


def _special(mode: int) -> str:
    if stat.S_ISLNK(mode):
        return "is a symbolic link"
    return "" if stat.S_IFMT(mode) in (0, stat.S_IFREG, stat.S_IFDIR) else "is not a plain file"
