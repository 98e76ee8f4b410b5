"""Finding where a reply stands a remark in for code, as in `# ... rest unchanged`."""

import re
from collections import Counter
from enum import Enum, auto

from specproof.model.lines import is_binary

_LONGEST = 200
_DOTS = r"(?:\.{3,6}|\u2026{1,2})"
_OPENER = r"\{?/\*+|//+!?|#+|<!--|<%#|\{#|\{-|\(\*|--(?:\[\[)?|;+|%+|!|'(?= )|\*(?= )|REM\b|\"\"\""
_COMMENT = re.compile(rf"(?:{_OPENER})\s*(?P<words>.*?)\s*(?:\*+/\}}?|-->|%>|#\}}|-\}}|\*\)|\]\]|\"\"\")?")
_TRAILING = re.compile(r"(?P<code>.*?)\s(?P<comment>(?:#|//|/\*|<!--)\s.*)")
_INLINE = re.compile(r"[{(\[>]\s*(?:/\*|<!--)(?P<words>.*?)(?:\*/|-->)\s*[})\]<]")
_STUB = re.compile(rf"(?:.*:\s*)?(?:{_DOTS}|pass)[,;]?|.*\{{")
_DECLARES_STUBS = re.compile(rb"\b(Protocol|abstractmethod|overload)\b")

_THING = (
    r"(?:code|file|content|implementation|logic|body|class(?:es)?|function|method|import|test|case|line|field|route"
    r"|propert(?:y|ies)|prop|style|rule|config(?:uration)?|setting|component|module|definition|handler|helper|section"
    r"|entr(?:y|ies)|member|dependenc(?:y|ies)|script|template|markup|html|css|jsx|document|endpoint|part|stuff)s?"
)
_OLD = r"(?:existing|previous|original|remaining|other|unchanged|rest of)"
_SAME = (
    r"(?:unchanged|unmodified|untouched|(?:the )?same(?: as (?:before|above|(?:in )?(?:the )?original))?"
    r"|as (?:before|is|it (?:is|was)|they (?:are|were))|as-is|omitted|elided|not shown|truncated)"
)
_STAYS = r"(?:(?:is|are|remains?|stays?|left|kept|exactly) ){0,3}"
_NAME = r"[\w.`()/]+ "
_LEAD = r"(?:(?:todo|keep|leave|insert|all|the|your|of) ){0,3}"
_TAIL = r"(?: (?:goes here|here|below|above|for brevity))*"
# Each is the whole remark: a sentence that merely holds such words is an honest comment.
_ADMISSION = re.compile(
    rf"{_LEAD}(?:(?:rest|remainder|everything else|everything (?:above|below)|others) {_STAYS}{_SAME}"
    rf"|{_OLD} (?:{_NAME}){{0,3}}{_THING}(?: (?:and|or) {_THING})? (?:{_STAYS}{_SAME}|(?:go(?:es)? )?here|remains?)"
    rf"|(?:rest|remainder) of (?:the |your |this )?(?:{_OLD} )?(?:code|file|class|implementation|function|component)"
    rf"|(?:existing|unchanged) code|(?:code|implementation|body) {_STAYS}{_SAME}"
    rf"|(?:{_NAME}){{0,4}}(?:omitted|truncated|elided|removed|skipped) for brevity){_TAIL}"
    r"|keep (?:the |all )?existing code\b.*|no changes? (?:below|above|(?:to|in) the rest\b).{0,20}"
)
# These say too little by themselves, and count beside an ellipsis or where lines have gone.
_HINT = re.compile(
    rf"{_LEAD}(?:(?:{_NAME}){{0,4}}{_STAYS}{_SAME}|{_OLD} (?:{_NAME}){{0,3}}{_THING}|no changes?(?: needed)?){_TAIL}"
)
_BESIDE_DOTS = re.compile(rf"{_LEAD}(?:{_OLD}\b(?: \S+){{0,6}}|rest|(?:\d+ )?more {_THING}|snip|code(?: here)?)")
_FOREIGN = re.compile(
    r"(?:el |le |la |o |der )?(?:resto?e?|restante) (?:del?|du|do|da|des) (?:la )?"
    r"(?:c[oó]digo|codes?|codice|archivo|arquivo|fichier|file|clase|classe)"
    r"(?: (?:permanece|sigue|reste|bleibt|rimane))?"
    r"(?: (?:igual|sin cambios|inchangée?|inalterado|sem alterações|unverändert|invariato))?"
    r"|(?:der )?(?:rest|restlicher code|bestehender code) (?:bleibt )?(?:unverändert|gleich|wie zuvor)"
    r"|(?:le )?reste (?:est )?inchangé|(?:el )?resto (?:sin cambios|igual|invariato)"
    r"|(?:c[oó]digo existente|code existant|codice esistente|(?:bestehender|restlicher) code)"
    r"(?: (?:aqu[ií]|ici|qui|hier))?"
    r"|(?:остальной|существующий) код(?: \w+)??(?: без изменений)?|остальное без изменений"
    r"|(?:其余|其他|其它|原有|现有)\w{0,6}(?:不变|省略)|(?:其余|原有|现有)代码|(?:此处)?省略\w{0,4}代码"
    r"|(?:以下|以降|残り|他)\w{0,6}(?:省略|同じ|変更なし)|既存のコード\w{0,6}|中略"
    r"|(?:나머지|기존) 코드\w?(?: (?:동일|생략|유지|그대로)\w*)?"
)


class _Sign(Enum):
    NONE = auto()
    WEAK = auto()
    """It counts only where lines have gone."""
    PLAIN = auto()
    """It counts unless it is part of a longer comment or of an example."""


def elided(old: bytes | None, new: bytes) -> list[tuple[int, str]]:
    """The number and text of each such line that the old file did not have."""
    if is_binary(new):
        return []
    before, after = _lines(old or b""), _lines(new)
    had, has = Counter(before), Counter(after)
    gaps = _gaps(before, after, has)
    declares_stubs = _DECLARES_STUBS.search(new)
    found, is_example = [], False
    for number, line in enumerate(after):
        is_example ^= line.startswith("```")
        if had[line] >= has[line] or len(line) > _LONGEST:
            continue
        sign, gone = _sign(line), gaps.get(number, [])
        if (
            (sign is not _Sign.NONE and gone)
            or (sign is _Sign.PLAIN and not is_example and not _is_in_passage(after, number))
            or (not declares_stubs and _is_emptied(line, gone, opens_gap=number - 1 not in gaps))
        ):
            found.append(number)
    return [(number + 1, after[number]) for number in _newest(found, after, had, has, gaps)]


def _lines(content: bytes) -> list[str]:
    return [line.strip() for line in content.decode("utf-8-sig", errors="replace").split("\n")]


def _gaps(before: list[str], after: list[str], has: Counter[str]) -> dict[int, list[str]]:
    """For each new line, the lines that have gone from between the same neighbours, unless it is a mere edit."""
    had = Counter(before)
    places = {line: place for place, line in enumerate(before) if line and had[line] == has[line] == 1}
    # Lines that each version has once are landmarks. A real diff takes quadratic time on a hostile file.
    landmarks = [(places[line], number) for number, line in enumerate(after) if line in places]
    gaps, start, first = {}, 0, 0
    for end, last in [*landmarks, (len(before), len(after))]:
        if start < end:
            old, new = Counter(filter(None, before[start:end])), Counter(filter(None, after[first:last]))
            gone = [line for line in (old - new).elements() if had[line] > has[line]]
            if len(gone) > 1 or (gone and (new - old).total() == 1 and not _COMMENT.fullmatch(gone[0][:_LONGEST])):
                gaps.update(dict.fromkeys(range(first, last), gone))
        start, first = max(start, end + 1), last + 1
    return gaps


def _newest(
    found: list[int], after: list[str], had: Counter[str], has: Counter[str], gaps: dict[int, list[str]]
) -> list[int]:
    """Of a line that the old file had too, only as many as were added, and first those where lines have gone."""
    added, kept = has - had, []
    for number in sorted(found, key=lambda number: (number not in gaps, -number)):
        if added[after[number]]:
            added[after[number]] -= 1
            kept.append(number)
    return sorted(kept)


def _is_emptied(line: str, gone: list[str], *, opens_gap: bool) -> bool:
    """Whether a bare `...` stands where code stood."""
    if line in ("...", "\u2026"):
        return opens_gap and bool(gone) and not gone[0].endswith(("...", "pass")) and "NotImplemented" not in gone[0]
    return line.endswith(": ...") and line.removesuffix(" ...") in gone[:_LONGEST] and "..." not in gone[:_LONGEST]


def _is_in_passage(lines: list[str], number: int) -> bool:
    """Whether it is one line of a longer comment or a doctest, where an ellipsis belongs to the text."""
    opener = re.match(r"#|//|--|;|%|\*|\.\.\.", lines[number])
    around = [*lines[max(number - 1, 0) : number], *lines[number + 1 : number + 2]]
    return opener is not None and any(
        line.startswith((opener[0], ">>>")) and (len(line) > _LONGEST or _sign(line) is not _Sign.PLAIN)
        for line in around
    )


def _remark(line: str) -> str:
    if comment := _COMMENT.fullmatch(line):
        return comment["words"]
    if inline := _INLINE.search(line):
        return inline["words"].strip()
    if (trailing := _TRAILING.fullmatch(line)) and _STUB.fullmatch(trailing["code"].strip()):
        return re.sub(r"^\S+|\*/$|-->$", "", trailing["comment"]).strip()
    is_spread = re.search(r"\.\.\.[\w$]", line) and ("," in line or not line.endswith("..."))
    is_aside = re.fullmatch(rf"{_DOTS}.*\w.*|[(\[<][^\"',]*[)\]>]", line)
    return line if is_aside and " " in line and not is_spread else ""


def _sign(line: str) -> _Sign:
    if not (remark := _remark(line)):
        return _Sign.NONE
    if re.fullmatch(rf"[(\[]?{_DOTS}[)\]]?", remark):
        return _Sign.PLAIN if _COMMENT.fullmatch(line) else _Sign.WEAK
    leads, trails = re.match(rf"[(\[<]?{_DOTS}", remark), re.search(rf"{_DOTS}[)\]>]?$", remark)
    words = " ".join(re.sub(rf"{_DOTS}|(?<!\w)\((?!\))|(?<!\()\)|[][<>,:*]| -+ ", " ", remark).lower().split())
    words = words.strip(" .-\u3002")
    if _ADMISSION.fullmatch(words) or _FOREIGN.fullmatch(words):
        return _Sign.PLAIN
    if (leads or trails) and (_HINT.fullmatch(words) or _BESIDE_DOTS.fullmatch(words)):
        return _Sign.PLAIN if leads else _Sign.WEAK
    is_heading = line.startswith("##")
    return _Sign.WEAK if _HINT.fullmatch(words) and not is_heading else _Sign.NONE
