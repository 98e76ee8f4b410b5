"""Reading what reviewers answer. They are sloppy, and an answer that cannot be read must never pass for a clean one."""

import re
from collections.abc import Mapping, Sequence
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
    DISMISSED: r"(dismiss\w*|reject\w*|refut\w*|invalid|unlikely|false( positive| alarm)?|no)( as .*)?$"
    r"|not (a|an|real|valid)\b",
}
RECHECK = {
    MENDED: r"(mended|fixed|resolved|addressed)$",
    OPEN: r"open|still|not\b|un(mended|fixed|resolved)|.*part(ial|ly|$)|confirm|remain|present",
}
_SERIOUS = re.compile(r"(very )?(serious|critical|high|major|block|severe|error|important|fatal|must|p[01]\b)")
_MINOR = re.compile(r"minor|low|nit|medium|moderate|info|warn|suggest|trivial|style|non|not\b|p[2-9]\b")
_FINDINGS, _VERDICTS = ("findings", "issues", "problems", "comments"), ("verdicts", "findings", "results")
_FILE = ("file", "path", "filepath", "filename", "location")
_VERDICT = ("verdict", "status", "state")
_FINISHED = re.compile(r"(done|ok|success|complete|clean)|$")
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
    whole = replies.whole(text)
    if isinstance(whole, dict) and (not whole or "outcome" in _fields(whole).keys() <= _RESULT_KEYS):
        _refuse_if_given_up(_fields(whole))
        return []
    if (listed := _listed(text, _FINDINGS, "severity", _FILE)) is None:
        raise Malformed(1, "it has no list named `findings`")
    if not isinstance(listed, list) or (listed and not any(isinstance(each, dict) for each in listed)):
        raise Malformed(1, "`findings` must be a list of objects")
    return [_remark(_fields(each) if isinstance(each, dict) else {"title": each}) for each in listed]


def judgements(text: str, total: int, words: Mapping[str, str]) -> list[Judgement]:
    """One for each of the findings, which are numbered from 1. Raises Malformed."""
    listed = _listed(text, _VERDICTS, "verdict", _VERDICT)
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


def summary(text: str) -> str:
    """Prose will do, since nothing is decided by it."""
    if not text.strip():
        raise Malformed(1, "it is empty")
    try:
        objects = [_fields(each) for each in replies.values(text, ["summary"]) if isinstance(each, dict)]
    except Malformed:
        if text.lstrip("\ufeff \t\r\n").startswith("{"):
            raise
        objects = []
    if answers := [each for each in objects if "summary" in each or replies.whole(text) is not None]:
        _refuse_if_given_up(answers[-1])
        text = _text(answers[-1], "summary")
    return "\n".join(map(one_line, text.strip()[:4000].splitlines()))


def _refuse_if_given_up(answer: dict[str, Any]) -> None:
    if not _FINISHED.match(_word(_text(answer, "outcome"))):
        raise Malformed(1, f"the reviewer gave up: {one_line(_text(answer, 'summary')[:300]) or 'it gave no reason'}")


def _listed(text: str, names: Sequence[str], sign: str, weak_signs: Sequence[str]) -> Any:
    """The list under the first of `names`. Else None.

    A list under another name, a bare list or bare entries may be code that the prose quotes. They count only if they
    are all of the text, or each entry has the key `sign`.
    """
    whole = replies.whole(text)
    found = [whole] if isinstance(whole, list | dict) else replies.values(text, [*names, sign])
    objects = [_fields(value) for value in found if isinstance(value, dict)]
    if objects and _word(_text(objects[-1], "outcome")) in ("blocked", "question"):
        _refuse_if_given_up(objects[-1])
    asked, others = [], [value for value in found if isinstance(value, list)]
    for outer in objects:
        for value in (*(_fields(inner) for inner in outer.values() if isinstance(inner, dict)), outer):
            if named := [value[name] or [] for name in names if name in value]:
                listed = next(filter(None, named), [])
                if names[0] in value or whole is not None:
                    asked.append((outer, listed))
                else:
                    others.append(listed)
    if asked:
        # An empty list does not take back a full one: it may be a quote, and the second pass weeds out drafts.
        answer, listed = ([pair for pair in asked if pair[1]] or asked)[-1]
        _refuse_if_given_up(answer)
        return listed
    if whole is not None:
        return whole if isinstance(whole, list) else [each for each in objects if each.keys() & weak_signs] or None
    signed = (each for each in reversed(others) if isinstance(each, list) and each and _all_have(each, sign))
    return next(signed, [each for each in objects if sign in each] or None)


def _all_have(entries: list[Any], key: str) -> bool:
    return all(isinstance(each, dict) and key in _fields(each) for each in entries)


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
