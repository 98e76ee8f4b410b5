"""Finding where a reply stands a remark in for code, as in `# ... rest unchanged`."""

import re
from collections import Counter

from specproof.model.lines import is_binary

_LONGEST = 200
_DOTS = r"(?:\.{3,}|\u2026+)"
_OPENER = r"\{?/\*+|//+!?|#+|<!--|<%#|\{#|\{-|\(\*|--(?:\[\[)?|;+|%+|!|'(?= )|\*(?= )|REM\b|\"\"\""
_COMMENT = re.compile(rf"(?P<opener>{_OPENER})\s*(?P<words>.*?)\s*(?:\*+/\}}?|-->|%>|#\}}|-\}}|\*\)|\]\]|\"\"\")?")
_TRAILING = re.compile(r"(?P<code>.*?)\s(?P<comment>(?:#|//|/\*|<!--)\s.*)")
_INLINE = re.compile(r"[{(\[>]\s*(?:/\*|<!--)(?P<words>.*?)(?:\*/|-->)\s*[})\]<]")
_STUB = re.compile(rf"(?:.*:\s*)?(?:{_DOTS}|pass)[,;]?|.*\{{")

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
_LEAD = r"(?:(?:keep|leave|insert|all|the|your|of) ){0,3}"
_TAIL = r"(?: (?:here|below|above|for brevity))*"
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
_BESIDE_DOTS = re.compile(rf"{_LEAD}(?:{_OLD}\b(?: \S+){{0,6}}|rest|more {_THING}|snip|{_THING}(?: here)?)")
_FOREIGN = re.compile(
    r"(?:el |le |la |o |der )?(?:resto?e?|restante) (?:del?|du|do|da|des) (?:la )?"
    r"(?:c[oó]digo|codes?|codice|archivo|arquivo|fichier|file|clase|classe)"
    r"(?: (?:permanece|sigue|reste|bleibt|rimane))?"
    r"(?: (?:igual|sin cambios|inchangée?|inalterado|sem alterações|unverändert|invariato))?"
    r"|(?:der )?(?:rest|restlicher code|bestehender code) (?:bleibt )?(?:unverändert|gleich|wie zuvor)"
    r"|(?:le )?reste (?:est )?inchangé|(?:el )?resto (?:sin cambios|igual|invariato)"
    r"|(?:c[oó]digo existente|code existant|codice esistente|(?:bestehender|restlicher) code)"
    r"(?: (?:aqu[ií]|ici|qui|hier))?"
    r"|(?:остальной|существующий) код(?: \w+)??(?: без изменений)?|остальное без изменений"  # noqa: RUF001
    r"|(?:其余|其他|其它|原有|现有)\w{0,6}(?:不变|省略)|(?:其余|原有|现有)代码|(?:此处)?省略\w{0,4}代码"
    r"|(?:以下|以降|残り|他)\w{0,6}(?:省略|同じ|変更なし)|既存のコード\w{0,6}|中略"
    r"|(?:나머지|기존) 코드\w?(?: (?:동일|생략|유지|그대로)\w*)?"
)


def elided(old: bytes | None, new: bytes) -> list[tuple[int, str]]:
    """The number and text of each such line that the old file did not have."""
    if is_binary(new):
        return []
    before, after = _lines(old or b""), _lines(new)
    had = Counter(before)
    has_lost = sum((had - Counter(after) - Counter({"": len(before)})).values()) > 1
    found = []
    for number, line in enumerate(after):
        if had[line]:
            had[line] -= 1
        elif line and len(line) <= _LONGEST:
            is_in_passage = _is_in_passage(after, number)
            if _leaves_out(line, has_lost, is_in_passage, is_new=old is None):
                found.append((number + 1, line))
    return found


def _lines(content: bytes) -> list[str]:
    return [line.strip() for line in content.decode("utf-8-sig", errors="replace").split("\n")]


def _is_in_passage(lines: list[str], number: int) -> bool:
    """Whether it is one line of a longer comment, where an ellipsis belongs to an example or a sentence."""
    opener = re.match(r"#|//|--|;|%|\*", lines[number])
    around = [*lines[max(number - 1, 0) : number], *lines[number + 1 : number + 2]]
    return opener is not None and any(line.startswith(opener[0]) for line in around)


def _leaves_out(line: str, has_lost: bool, is_in_passage: bool, *, is_new: bool) -> bool:
    if comment := _COMMENT.fullmatch(line):
        remark = comment["words"]
    elif inline := _INLINE.search(line):
        remark = inline["words"] if has_lost or re.search(r"\w", inline["words"]) else ""
    elif (trailing := _TRAILING.fullmatch(line)) and _STUB.fullmatch(trailing["code"].strip()):
        remark = re.sub(r"^\S+|\*/$|-->$", "", trailing["comment"])
    elif re.fullmatch(rf"{_DOTS}(?: .*|\w+ .*{_DOTS})|[(\[<][^\"']*[)\]>]", line) and " " in line:
        remark = line
    else:
        return False
    has_dots = bool(re.search(rf"^[\s(\[<]*{_DOTS}|{_DOTS}[\s)\]>]*$", remark))
    words = " ".join(re.sub(rf"{_DOTS}|(?<!\w)\((?!\))|(?<!\()\)|[][<>,:*]| -+ ", " ", remark).lower().split())
    words = words.strip(" .-\u3002")
    if not words:
        return has_dots and (has_lost or not is_in_passage) and (comment is not None or has_lost)
    if is_in_passage and not has_lost and (is_new or not has_dots):
        return False
    if _ADMISSION.fullmatch(words) or _FOREIGN.fullmatch(words):
        return True
    if _HINT.fullmatch(words):
        return has_dots or has_lost
    return has_dots and bool(_BESIDE_DOTS.fullmatch(words)) and (has_lost or remark.lstrip()[0] in ".\u2026")
