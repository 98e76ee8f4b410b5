"""Making the functions that a change touched do nothing, to see whether its tests notice."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from specproof.codemap import hollowing, inline_tests, load_time, routines, source
from specproof.codemap.routines import Routine
from specproof.codemap.source import Edit, Source


class Body(NamedTuple):
    name: str
    qualified: str
    line: int
    is_new: bool
    runs_at_load: bool
    """Whether the file's own top-level code seems to reach it, so that emptying it may stop the file from loading."""
    position: int
    """Tells functions on one line apart."""


def changed_functions(path: str, old: bytes | None, new: bytes) -> list[Body]:
    """The outermost functions that are new or edited, and can be emptied."""
    return [body for body, can_be_emptied in _changes(path, old, new) if can_be_emptied]


def left_out(path: str, old: bytes | None, new: bytes) -> list[Body]:
    """Those that cannot. A test that still passes may be checking one of these."""
    return [body for body, can_be_emptied in _changes(path, old, new) if not can_be_emptied]


def changes_a_callback(path: str, old: bytes | None, new: bytes) -> bool:
    """Such a function has no name, and is never emptied."""
    before, after = (
        {parsed.fingerprint([node]) for node in routines.nameless(parsed)} if parsed else set()
        for parsed in (source.read(path, old), source.read(path, new))
    )
    return bool(after - before)


def emptied(path: str, new: bytes, bodies: Collection[Body]) -> bytes:
    if not (bodies and (parsed := source.read(path, new))):
        return new
    wanted, hollower = {body.position for body in bodies}, hollowing.hollower(parsed)
    edits = [edit for each in routines.of(parsed) if each.node.start_byte in wanted for edit in hollower.edits(each)]
    if edits and (header := parsed.dialect.emptying.header):
        start = parsed.text.find(b"\n") + 1 if parsed.text.startswith(b"#!") else 0
        edits.append(Edit(start, start, f"{header}\n".encode()))
    return parsed.edited(edits)


def with_old_functions(path: str, old: bytes | None, new: bytes) -> bytes:
    """The new file, with each edited function as it was. Overloads are left as they are."""
    if not ((before := source.read(path, old)) and (after := source.read(path, new))):
        return new
    was, now = _by_unique_name(before), _by_unique_name(after)
    edited = [
        (was[name], routine)
        for name, routine in now.items()
        if name in was and before.fingerprint(was[name].code) != after.fingerprint(routine.code)
    ]
    edits = [Edit(routine.code[0].start_byte, routine.node.end_byte, _text(before, twin)) for twin, routine in edited]
    needed = [_text(before, r) for name, r in was.items() if name not in now and r.node.parent == before.root]
    if after.dialect.name == "python":
        present = {node.text for node in after.root.children}
        imports = (node.text or b"" for node in before.root.children if node.type.startswith("import_"))
        needed += [text for text in imports if text not in present and b"*" not in text]
    if after.dialect.name == "go":
        # Go refuses an unused import, so the new version stays, under the blank name.
        needed += [
            _text(after, r).replace(f" {r.name}".encode() + b"(", b" _(", 1) for _, r in edited if r.head == r.node
        ]
    end = Edit(len(after.text), len(after.text), b"".join(b"\n\n" + text + b"\n" for text in needed))
    return after.edited([*edits, end]) if edits else new


def _text(parsed: Source, routine: Routine) -> bytes:
    return parsed.text[routine.code[0].start_byte : routine.node.end_byte]


def _by_unique_name(parsed: Source) -> dict[str, Routine]:
    found = [routine for routine, _ in _fingerprinted(parsed)]
    uses = Counter(routine.qualified for routine in found)
    return {routine.qualified: routine for routine in found if uses[routine.qualified] == 1}


def _changes(path: str, old: bytes | None, new: bytes) -> Iterator[tuple[Body, bool]]:
    if old == new or not (after := source.read(path, new)):
        return
    before, now = _fingerprinted(source.read(path, old)), _fingerprinted(after)
    old_names, new_names = ({routine.qualified for routine, _ in side} for side in (before, now))
    kept = {(routine.qualified, code) for routine, code in before}
    moved = {(routine.name, code) for routine, code in before if routine.qualified not in new_names}
    at_load, hollower = load_time.reached(after, [routine for routine, _ in now]), hollowing.hollower(after)
    for routine, code in now:
        if (routine.qualified, code) not in kept and (routine.name, code) not in moved:
            is_new, position = routine.qualified not in old_names, routine.node.start_byte
            body = Body(routine.name, routine.qualified, routine.line, is_new, position in at_load, position)
            yield body, not any(node.has_error for node in routine.code) and bool(hollower.edits(routine))


def _fingerprinted(parsed: Source | None) -> list[tuple[Routine, str]]:
    if not parsed:
        return []
    is_test = inline_tests.covering(parsed)
    return [(each, parsed.fingerprint(each.code)) for each in routines.of(parsed) if not is_test(each.node.start_byte)]
