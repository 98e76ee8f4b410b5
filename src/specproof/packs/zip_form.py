"""Where things are in a ZIP, and sorting a reply's entries by ticket."""

import io
import re
from collections.abc import Sequence
from hashlib import sha256

from specproof.model.problems import Problem, Refusal, listing, refuse
from specproof.model.scope import contained_path
from specproof.packs import archives, limits, results
from specproof.packs.archives import Entry
from specproof.packs.drafts import Draft, unsafe

ITEMS = "RESULT_PACK/WORK_ITEMS"
MANIFEST = "SPECPROOF_PACK.sha256"
_SHAPE = f"{ITEMS}/<ticket id>/files/<path>"
_ITEM = re.compile(r"(?P<root>(?:[^/]+/)*?)WORK_ITEMS/(?P<ticket>[^/]+)/(?P<rest>.*)", re.I | re.S)
_ROOT = re.compile(r"([^/]+/)?(RESULT_PACK/)?", re.I)
_METADATA = re.compile(r"(^|/)(__MACOSX/|(\._[^/]*|\.DS_Store|Thumbs\.db|desktop\.ini)$)", re.I)
_REMARKS = re.compile(
    r"((read_?me|notes?|summary|changes|manifest|instructions|report)[\w -]*(\.(md|txt|rst))?"
    r"|manifest\.json|\.(git)?keep)",
    re.I,
)
_ARCHIVE = re.compile(r"\.(zip|tar|tgz|gz|bz2|xz|7z|rar)$", re.I)


def drafts(entries: Sequence[Entry], problems: list[Problem], *, may_unwrap: bool = True) -> list[Draft]:
    """Adds its faults to `problems`."""
    entries = _sound(entries, problems)
    exported = _exported(entries)
    found: dict[str, Draft] = {}
    roots: set[str] = set()
    outside = []
    for entry in entries:
        if entry.name in exported:
            continue
        if item := _ITEM.fullmatch(entry.name):
            roots.add(item["root"])
            if _placed(entry, item["rest"], found.setdefault(item["ticket"].lower(), Draft(item["ticket"]))):
                continue
        if not (entry.name.endswith("/") or entry.fault or _is_remark(entry.name)):
            outside.append(entry)
    if exported and not outside and all(map(_is_untouched, found.values())):
        raise sent_back()
    if may_unwrap and not found and len(outside) == 1 and outside[0].content.startswith(archives.SIGNATURES):
        return drafts(archives.of_zip(io.BytesIO(outside[0].content)), problems, may_unwrap=False)
    problems += _misplaced([entry.name for entry in outside], sorted(roots))
    if not found and not problems:
        problems.append(Problem("pack.layout", "the reply holds no work", f"put each changed file at {_SHAPE}"))
    return list(found.values())


def manifest_line(name: str, content: bytes) -> str:
    return f"{sha256(content).hexdigest()}  {name}"


def sent_back() -> Refusal:
    message = "this is the pack that specproof exported, not the chat's reply"
    return refuse("pack.unanswered", message, "give it to the chat, and import what the chat answers")


def _sound(entries: Sequence[Entry], problems: list[Problem]) -> list[Entry]:
    sound = []
    for entry in entries:
        try:
            # Some tools list the archive's own root.
            if entry.name != "/":
                contained_path(entry.name)
        except ValueError as fault:
            problems.append(unsafe(fault))
            entry = entry._replace(fault=str(fault))
        else:
            if entry.fault:
                step = "make the ZIP again, of plain files and with no password"
                problems.append(Problem("pack.entry", f"{entry.name[:200]!r} {entry.fault}", step))
        if not _METADATA.search(entry.name):
            sound.append(entry._replace(name=re.sub(r"^(\./)+", "", entry.name)))
    return sound


def _exported(entries: Sequence[Entry]) -> set[str]:
    """A chat may add its answer to the export. What it left as it was is then no lost work."""
    manifests = [e for e in entries if e.name.rpartition("/")[2] == MANIFEST and not _ITEM.fullmatch(e.name)]
    if not manifests:
        return set()
    manifest = min(manifests, key=lambda entry: len(entry.name))
    root, listed = manifest.name.removesuffix(MANIFEST), manifest.content[: limits.DIRECTORY].decode(errors="replace")
    lines = set(listed.splitlines())
    same = {e.name for e in entries if manifest_line(e.name.removeprefix(root), e.content) in lines}
    return {name for name in same if not name.removeprefix(root).startswith(ITEMS)} | {manifest.name}


def _placed(entry: Entry, rest: str, draft: Draft) -> bool:
    if entry.fault:
        return False
    if rest.lower() == "result.json":
        draft.documents.append(entry.content)
    elif rest.lower().startswith("files/") and rest.endswith("/"):
        draft.folders.append(rest[len("files/") : -1])
    elif rest.lower().startswith("files/"):
        draft.files.append((rest[len("files/") :], entry.content))
    else:
        return False
    return True


def _is_remark(name: str) -> bool:
    """A README beside the work is for the reader. One deeper down was meant for the project."""
    folder, _, file = name.rpartition("/")
    is_beside = _ROOT.fullmatch(f"{folder}/") or re.search(r"^$|(^|/)WORK_ITEMS(/[^/]+)?$", folder, re.I)
    return bool(is_beside and _REMARKS.fullmatch(file))


def _is_untouched(draft: Draft) -> bool:
    return not draft.files and all(results.read(text)._replace(pack="") == results.Result() for text in draft.documents)


def _misplaced(outside: Sequence[str], roots: Sequence[str]) -> list[Problem]:
    problems = []
    step = f"make one ZIP that holds each changed file at {_SHAPE}"
    if len(roots) > 1:
        problems.append(Problem("pack.layout", f"there are several results, in {_named(roots)}", step))
    elif roots and not _ROOT.fullmatch(roots[0]):
        problems.append(Problem("pack.layout", f"the result is inside several folders: {_named(roots)}", step))
    if nested := [name for name in outside if _ARCHIVE.search(name)]:
        problems.append(Problem("pack.nested", f"it is unclear what these archives are for: {_named(nested)}", step))
    if stray := [name for name in outside if not _ARCHIVE.search(name)]:
        problems.append(Problem("pack.stray", f"these are outside files/ and would be lost: {_named(stray)}", step))
    return problems


def _named(names: Sequence[str]) -> str:
    return listing(repr(name[:200]) for name in names)
