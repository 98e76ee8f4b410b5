"""The result document of a chat: its template, and reading it back."""

import json
import re
from typing import Any, NamedTuple

import msgspec

from specproof.model import replies
from specproof.model.claim import Answer
from specproof.model.problems import Malformed, listing
from specproof.packs import limits

_PLACEHOLDERS = {"outcome": "<done, blocked or question>", "summary": "<one sentence>"}
_DELETIONS = ("deletions", "deleted", "delete", "deleted_files")


class Result(NamedTuple):
    answer: str = ""
    deletions: tuple[str, ...] = ()
    pack: str = ""
    fault: str = ""


def template(pack: str) -> str:
    document = {"pack": pack, **_PLACEHOLDERS, "proves": {}, "changed_tests": {}, "deletions": [], "notes": []}
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def read(content: bytes) -> Result:
    if len(content) > limits.RESULT:
        return Result(fault=f"is larger than {limits.RESULT // limits.MIB} MiB")
    try:
        text = content.decode("utf-8-sig")
        given = replies.values(text, [*Answer.__struct_fields__, *_DELETIONS])[-1] if text.strip() else {}
    except UnicodeDecodeError:
        return Result(fault="is not UTF-8")
    except Malformed as fault:
        return Result(fault=f"cannot be read: {fault.message}")
    if not isinstance(given, dict):
        return Result(fault="is not a JSON object")
    given = {key.lower(): value for key, value in given.items()}
    pack = str(given.pop("pack", None) or "").strip().encode(errors="replace").decode()
    try:
        return _checked(given)._replace(pack=pack)
    except ValueError as fault:
        return Result(pack=pack, fault=str(fault))


def _checked(given: dict[str, Any]) -> Result:
    filled = {key: value for key, value in given.items() if value not in (None, "", [], {})}
    untouched = [key for key, placeholder in _PLACEHOLDERS.items() if filled.get(key) == placeholder]
    if len(untouched) == len(filled):
        return Result()
    if untouched:
        raise ValueError(f"is partly filled in: the template's words are still in {listing(untouched)}")
    if given.get("outcome") == "":
        raise ValueError("is partly filled in: outcome is blank")
    deletions: list[str] = []
    for key in [key for key in filled if re.match("delet|remov", key)]:
        value = filled.pop(key)
        paths = value if isinstance(value, list) else [value]
        if key not in _DELETIONS or not all(isinstance(path, str) for path in paths):
            raise ValueError(f"has {key[:40]!r}, but files are deleted by `deletions`, a list of paths")
        deletions += paths
    if isinstance(filled.get("outcome"), str):
        filled["outcome"] = filled["outcome"].strip().lower()
    try:
        msgspec.json.decode(json.dumps(filled), type=Answer)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(f"has the wrong shape: {str(error)[:200]}") from None
    return Result(json.dumps(filled) if filled else "", tuple(deletions))
