"""Reading a reply, whatever its form and its name."""

import codecs
import hashlib
from pathlib import Path

from specproof.model.pack import Reply
from specproof.model.problems import Malformed, Problem, bounded, refuse
from specproof.packs import archives, limits, text_form, zip_form
from specproof.packs.drafts import Draft
from specproof.store import text

_FORMS = "give the chat's ZIP file, the folder that it unpacks to, or its text reply saved as UTF-8"


def read(path: Path) -> Reply:
    """Raises Refusal only where nothing can be read. Every other fault is in `problems`."""
    problems: list[Problem] = []
    try:
        drafts, sha256, form = _folder(path, problems) if path.is_dir() else _file(path, problems)
    except OSError as error:
        raise refuse("pack.unreadable", f"{path} cannot be read ({error.strerror})", _FORMS) from None
    items = [draft.checked(problems) for draft in drafts]
    return Reply(items, bounded(list(dict.fromkeys(problems))), sha256, form)


def _folder(path: Path, problems: list[Problem]) -> tuple[list[Draft], str, str]:
    entries = archives.of_folder(path)
    listed = sorted(zip_form.manifest_line(entry.name, entry.content) for entry in entries)
    drafts = zip_form.drafts(entries, problems)
    if not drafts:
        raise refuse("pack.unreadable", f"the folder {path} holds no {zip_form.ITEMS}", _FORMS)
    return drafts, hashlib.sha256(ascii(listed).encode()).hexdigest(), "zip"


def _file(path: Path, problems: list[Problem]) -> tuple[list[Draft], str, str]:
    size = path.stat().st_size
    if not path.is_file():
        raise refuse("pack.unreadable", f"{path} is not a plain file", _FORMS)
    with open(path, "rb") as file:
        is_zip = file.read(4) in archives.SIGNATURES
        limits.check_size(path.name, size, limits.ARCHIVE if is_zip else limits.TEXT)
        file.seek(0)
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        if is_zip:
            return zip_form.drafts(archives.of_zip(file), problems), sha256, "zip"
        file.seek(0)
        return text_form.drafts(_decoded(file.read(size), path), problems), sha256, "text"


def _decoded(content: bytes, path: Path) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise refuse("pack.unreadable", f"{path} is saved as UTF-16", "save it as UTF-8, and import it again")
    if b"\0" in content:
        raise refuse("pack.unreadable", f"{path} is neither a ZIP file nor UTF-8 text", _FORMS)
    if content.startswith(b"{\\rtf"):
        raise refuse("pack.unreadable", f"{path} is saved as rich text", "save it as plain text, and import it again")
    try:
        return text.decoded(content, limits.TEXT).removeprefix("\ufeff")
    except Malformed as fault:
        raise refuse("pack.unreadable", f"{path}:{fault.line}: {fault.message}", _FORMS) from None
