"""Reading what reviewers answer. They are sloppy, and an answer that cannot be read must never pass for a clean one."""

import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from specproof.model import replies
from specproof.model.problems import Malformed, listing
from specproof.model.ticket import one_line

SERIOUS, MINOR = "serious", "minor"
CONFIRMED, LIKELY, DISMISSED, UNCHECKED = "confirmed", "likely", "dismissed", "unchecked"
MENDED, OPEN = "mended", "open"
SECOND_PASS = {
    CONFIRMED: r"confirm|valid\b|true|real\b|yes|verified",
    LIKELY: r"likely|probabl|plausibl|possibl|unsure|uncertain|unclear|unconfirmed|maybe",
    DISMISSED: r"dismiss|reject|refut|invalid|false|no\b|not (a|an|real|valid)\b|unlikely",
}
RECHECK = {
    MENDED: r"(mended|fixed|resolved|addressed)\b",
    OPEN: r"open|still|not\b|un(mended|fixed|resolved)|partial|partly|confirm|remain|present",
}
_SERIOUS = re.compile(r"(very )?(serious|critical|high|major|block|severe|error|important|fatal|must|p[01]\b)")
_MINOR = re.compile(r"minor|low|nit|medium|moderate|info|warn|suggest|trivial|style|non|not\b|p[2-9]\b")
_FINDINGS, _VERDICTS = ("findings", "issues", "problems", "comments"), ("verdicts", "findings", "results")
_FILE = ("file", "path", "filepath", "filename", "location")
_VERDICT = ("verdict", "status", "state")
_RESULT_KEYS = {"outcome", "summary", "proves", "changedtests", "contractrequests", "deviations", "notes"}


class Citation(NamedTuple):
    file: str = ""
    line: int = 0
    last: int = 0
    quote: str = ""
    deleted: bool = False


class Remark(NamedTuple):
    """A finding as a reviewer gave it."""

    cited: Citation
    severity: str
    title: str
    why: str


class Judgement(NamedTuple):
    verdict: str
    reason: str
    severity: str
    cited: Citation


def remarks(text: str) -> list[Remark]:
    """Raises Malformed."""
    found = _values(text)
    listed = _listed(found, _FINDINGS, _FILE)
    if listed is None:
        last = found[-1]
        if not (last.keys() <= _RESULT_KEYS and (last or text.strip("\ufeff \t\r\n`json") == "{}")):
            raise Malformed(1, "it has no list named `findings`")
        return []
    if not isinstance(listed, list) or (listed and not any(isinstance(each, dict) for each in listed)):
        raise Malformed(1, "`findings` must be a list of objects")
    return [_remark(_fields(each) if isinstance(each, dict) else {"title": each}) for each in listed]


def judgements(text: str, total: int, words: Mapping[str, str]) -> list[Judgement]:
    """One for each of the findings, which are numbered from 1. Raises Malformed."""
    listed = _listed(_values(text), _VERDICTS, _VERDICT)
    if isinstance(listed, dict):
        listed = [{"id": id, **(said if isinstance(said, dict) else {"verdict": said})} for id, said in listed.items()]
    entries = [_fields(each) for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
    found = {}
    for position, entry in enumerate(entries, 1):
        numbers = _numbers(_text(entry, "id", "number", "finding")) or [position] * (len(entries) == total)
        said = _word(_text(entry, *_VERDICT))
        if numbers and (verdict := next((name for name, word in words.items() if re.match(word, said)), "")):
            reason = one_line(_text(entry, "reason", "why", "explanation")[:1000])
            found[numbers[0]] = Judgement(verdict, reason, _severity(entry), _citation(entry))
    if missing := [str(number) for number in range(1, total + 1) if number not in found]:
        raise Malformed(1, f"`verdicts` needs one of {listing(words)} for the finding with `id` {listing(missing)}")
    return [found[number] for number in range(1, total + 1)]


def rechecks(text: str, total: int) -> list[Judgement]:
    """A program that knows only findings says with a clean review that none of those it was shown remains."""
    *earlier, last = _values(text)
    keys = set(last) if isinstance(last, dict) and not earlier else set()
    if keys & {"outcome", "findings"} and keys <= {*_RESULT_KEYS, "findings"} and not remarks(text):
        return [Judgement(MENDED, "", "", Citation())] * total
    return judgements(text, total, RECHECK)


def summary(text: str) -> str:
    """Prose will do, since nothing is decided by it."""
    if not text.strip():
        raise Malformed(1, "it is empty")
    if text.lstrip("\ufeff \t\r\n").startswith(("{", "```")) or '"summary"' in text:
        text = next((_text(each, "summary") for each in reversed(_values(text)) if isinstance(each, dict)), "")
    return "\n".join(map(one_line, text.strip()[:4000].splitlines()))


def _values(text: str) -> list[Any]:
    found = [_fields(value) if isinstance(value, dict) else value for value in replies.values(text)]
    for value in found:
        if isinstance(value, dict) and _word(_text(value, "outcome")) not in ("", "done"):
            raise Malformed(
                1, f"the reviewer gave up: {one_line(_text(value, 'summary')[:300]) or 'it gave no reason'}"
            )
    return found


def _listed(found: list[Any], names: Collection[str], signs: Collection[str]) -> Any:
    """The list under one of `names`, a bare list, or bare entries, which have a key among `signs`. Else None."""
    objects = [value for value in found if isinstance(value, dict)]
    wrapped = [_fields(inner) for value in objects for inner in value.values() if isinstance(inner, dict)]
    for value in reversed([*wrapped, *objects]):
        if named := [value[name] or [] for name in names if name in value]:
            return next(filter(None, named), [])
    if lists := [value for value in found if isinstance(value, list)]:
        return lists[-1]
    return [value for value in objects if not value.keys().isdisjoint(signs)] or None


def _remark(entry: dict[str, Any]) -> Remark:
    title = one_line(_text(entry, "title", "summary", "message", "issue", "problem")[:2000])
    why = one_line(_text(entry, "why", "description", "detail", "details", "explanation", "reason", "body")[:2000])
    short = (title or why)[:160]
    # A finding that has no severity is not waved through: the second pass may lower it.
    return Remark(_citation(entry), _severity(entry) or SERIOUS, short, why or title * (title != short))


def _citation(entry: dict[str, Any]) -> Citation:
    entry = entry | (_fields(entry["location"]) if isinstance(entry.get("location"), dict) else {})
    typed = one_line(_text(entry, *_FILE)[:1000]).strip("`'\" ")
    suffix = re.search(r"(?::|#L)\d[-\d:L]*$", typed)
    numbers = _numbers(
        _text(entry, "line", "lines", "linenumber", "startline", "linestart") or (suffix[0] if suffix else "")
    )
    first = numbers[0] if numbers else 0
    is_deleted = _word(_text(entry, "deleted", "side")) in ("true", "yes", "old", "left")
    quote = _text(entry, "quote", "code", "snippet", "evidence")[:4000]
    return Citation(typed[: suffix.start()] if suffix else typed, first, max([first, *numbers[1:2]]), quote, is_deleted)


def _severity(entry: dict[str, Any]) -> str:
    word = _word(_text(entry, "severity", "level", "priority"))
    return SERIOUS if _SERIOUS.match(word) else MINOR if _MINOR.match(word) else ""


def _fields(entry: dict[str, Any]) -> dict[str, Any]:
    return {re.sub(r"[\W_]", "", key.lower()): value for key, value in entry.items()}


def _text(entry: dict[str, Any], *names: str) -> str:
    value = next((entry[name] for name in names if entry.get(name) not in (None, "")), "")
    value = int(value) if isinstance(value, float) and value.is_integer() else value
    return "\n".join(map(str, value)) if isinstance(value, list) else str(value)


def _word(text: str) -> str:
    return re.sub(r"[\W_]+", " ", text[:100].lower()).strip()


def _numbers(text: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d{1,9}", text[:100])]
