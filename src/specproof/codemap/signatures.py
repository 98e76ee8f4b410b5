"""The signatures that callers rely on, and whether a change kept them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from specproof.codemap import languages, spelling
from specproof.codemap.facts import EXTENSION, TOP, TYPES, VALUES, Definition
from specproof.codemap.spelling import Parts

_LOCAL, _PRIVATE, _EXPORTED = range(3)
_REACH = ("local to a function", "not exported")
_LAST_DEFINITION_WINS = ("Python", "JavaScript", "Ruby")
_ADDS_A_VARIANT = ("overload", "setter", "getter", "deleter", "register", "dispatch", "expression")
_CHANGES_THE_CALL = ("property", "staticmethod", "classmethod")
_WIDEST_INDENT = 200
_DECORATOR = re.compile(rb"@[\w.]*")
_GOES_WITHOUT_SAYING = re.compile(
    r"@ \w+(?: \([^()]*\))?|pub \([^()]*\)|^func \([^()]*\)|\b(?:export|default|declare|const|let|var|pub"
    r"|public|override|def|fn|fun|func|function)\b"
)
_RECEIVER = re.compile(r"(?<=^\( )(?:& )?(?:mut )?(?:self|cls) (?:, |(?=\)))")


class Signature(NamedTuple):
    text: str
    reach: int
    slot: str
    """Of two functions with one name and one slot, the later replaces the earlier. Empty where both stay."""


Shape = dict[str, list[Signature]]


def shape(path: str, content: bytes, name: str, definitions: Sequence[Definition] | None = None) -> Shape:
    """The signatures that callers of `name` rely on: its own, and those of its exported members."""
    if definitions is None:
        from specproof.codemap import extract

        definitions = extract.facts_of(path, content).definitions
    language, lines = languages.of(path).name, content.removeprefix(b"\xef\xbb\xbf").split(b"\n")
    found: Shape = {}
    is_local: list[bool] = []
    for each in definitions:
        outer = each.scope
        is_local.append(outer != TOP and (is_local[outer] or definitions[outer].kind not in (*TYPES, EXTENSION)))
        if name in (each.qualified, each.owner * each.is_exported):
            reach = _EXPORTED if each.is_exported else _LOCAL if is_local[-1] else _PRIVATE
            found.setdefault(each.qualified, []).append(_signature(language, each, reach, lines))
    # A namesake inside some function is not what callers mean.
    return {name: [each for each in same if each.reach != _LOCAL] or same for name, same in found.items()}


def lost(path: str, before: Shape, after: Shape, approved: tuple[str, str] = ("", "")) -> Iterator[tuple[str, str]]:
    """Each signature that is gone, with what is there under its name now. Additions and layout do not count.

    `approved` is a name, and a signature that it may change into.
    """
    for name, old in before.items():
        new = after.get(name, [])
        reaches = {_parts(path, name, each.text): each.reach for each in sorted(new, key=lambda each: each.reach)}
        known = {_parts(path, name, each.text): each for each in old}
        slots = Counter(each.slot for each in new) - Counter(each.slot for each in old)
        rivals = {e.slot: e.text for e in new if e.slot and slots[e.slot] and _parts(path, name, e.text) not in known}
        present = " / ".join(sorted({each.text for each in new}))
        wanted = _parts(path, name, approved[1] * (name == approved[0]))
        agreeing = [now for now in reaches if any(wanted) and now not in known and _agrees(wanted, now)]
        for was, signature in known.items():
            reach = next((reaches[now] for now in agreeing if _moves_to(wanted, was, now)), None)
            reach = reaches.get(was, reach)
            if reach is None:
                yield signature.text, present
            elif reach < signature.reach:
                yield signature.text, f"{signature.text} ({_REACH[reach]})"
            elif signature.slot in rivals:
                yield signature.text, rivals[signature.slot]


def has(path: str, found: Shape, name: str, approved: str) -> bool:
    """Whether the code says all that a signature written by a person says."""
    wanted = _parts(path, name, approved)
    last = {each.slot or each.text: each for each in found.get(name, ())}
    return any(_agrees(wanted, _parts(path, name, each.text)) for each in last.values())


def _signature(language: str, definition: Definition, reach: int, lines: Sequence[bytes]) -> Signature:
    line = min(definition.line, len(lines))
    decorators = list(_decorators(lines, line)) if language == "Python" and definition.kind not in VALUES else []
    marks = [f"@{mark} " for mark in _CHANGES_THE_CALL if any(each.endswith(mark) for each in decorators)]
    is_function = definition.kind in ("function", "method") or bool(marks)
    slot = ""
    if language in _LAST_DEFINITION_WINS and is_function and not any(d.endswith(_ADDS_A_VARIANT) for d in decorators):
        is_static = definition.signature.startswith(("static ", "def self."))
        slot = f"{_indent(lines[line - 1])} {is_static}"
    return Signature("".join(marks) + definition.signature, reach, slot)


def _decorators(lines: Sequence[bytes], line: int) -> Iterator[str]:
    indent = _indent(lines[line - 1])
    for above in (lines[number] for number in range(line - 2, -1, -1)):
        code = above.strip()
        if _indent(above) <= indent and code[:1] not in b"#)]":
            if not (decorator := _DECORATOR.match(code)):
                return
            yield decorator[0].decode()


def _indent(line: bytes) -> int:
    start = line[:_WIDEST_INDENT]
    return len(start) - len(start.lstrip())


def _parts(path: str, name: str, signature: str) -> Parts:
    return spelling.parts(languages.of(path).family, name.rpartition(".")[2], signature)


def _agrees(wanted: Parts, code: Parts) -> bool:
    said, written = (_GOES_WITHOUT_SAYING.sub("", each.keywords).split() for each in (wanted, code))
    return (
        (not wanted.keywords or said == written)
        and wanted.parameters in (code.parameters, _RECEIVER.sub("", code.parameters))
        and wanted.result in ("", code.result)
    )


def _moves_to(wanted: Parts, was: Parts, now: Parts) -> bool:
    """What the approved signature leaves unsaid must stay as it was."""
    unsaid_is_kept = all(said or old == new for said, old, new in zip(wanted, was, now, strict=True))
    return unsaid_is_kept and not _agrees(wanted, was)
