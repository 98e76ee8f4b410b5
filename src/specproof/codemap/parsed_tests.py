"""Finding the test functions and the titled blocks, such as `it("adds", ...)`, in any language with a grammar."""

import re
from collections.abc import Iterator
from functools import partial

from tree_sitter import Node

from specproof.codemap import assertions, calls, decorators, routines, source
from specproof.codemap.calls import Call
from specproof.codemap.language import text_of
from specproof.codemap.languages.syntax import child
from specproof.codemap.routines import Routine
from specproof.codemap.source import Source, is_comment, parts_of, walk
from specproof.codemap.test_code import Entry, Function
from specproof.model.digest import digest

_OPENERS = ("it", "test", "specify", "example", "its", "scenario", "describe", "context")
_EXPECTS_AN_ERROR = re.compile(r"should_panic|ExpectedException|\bexpected(Exceptions)? ?=")
_PRINTS = re.compile(r"// *(unordered )?output:", re.IGNORECASE)
_DEEPEST = 30


def entries(path: str, content: bytes) -> list[Entry]:
    if not (parsed := source.read(path, content)):
        return []
    found = [
        Entry((*each.owners, each.name), _lines(each.head, each.body), partial(_of_routine, parsed, each))
        for each in routines.of(parsed)
    ]
    return found + ([] if parsed.dialect.name in ("go", "rust", "java", "csharp") else list(_blocks(parsed)))


def _lines(head: Node, body: Node) -> range:
    return range((decorators.before(head) or [head])[0].start_point[0] + 1, body.start_point[0] + 2)


def _of_routine(parsed: Source, routine: Routine) -> Function:
    marks = [*decorators.before(routine.node), *parts_of(child(routine.node, "modifiers") or routine.node)]
    expected = [text_of(mark) for mark in marks if "attribute" in mark.type or "annotation" in mark.type]
    expected = [" ".join(mark.split()) for mark in expected if _EXPECTS_AN_ERROR.search(mark)]
    if parsed.dialect.name == "go":
        comments = "\n".join(text_of(node) for node in walk(routine.body) if is_comment(node))
        expected += [" ".join(comments[found.start() :].split()) for found in [_PRINTS.search(comments)] if found]
    return _function(parsed, routine.name, routine.body, [], expected)


def _function(parsed: Source, name: str, body: Node, data: list[Node], expected: list[str]) -> Function:
    # Tests with nothing in them are all alike, and one is no rename of another.
    is_empty = not any(map(calls.is_word, walk(body)))
    code = digest(parsed.fingerprint([*data, body]), expected, name * is_empty)[:10]
    found = [*assertions.within(parsed, body), *((text, True) for text in expected)]
    return Function.of(code, found, " ".join(map(text_of, (*data, body))))


def _blocks(parsed: Source) -> Iterator[Entry]:
    pending: list[tuple[Node, tuple[str, ...]]] = [(parsed.root, ())]
    while pending:
        node, titles = pending.pop()
        call = calls.read(parsed, node) if calls.is_call(parsed, node) else None
        if call and len(titles) < _DEEPEST and (block := _titled_block(parsed, node, call)):
            title, code, data = block
            body = _body(code)
            yield Entry((*titles, title), _lines(node, code), partial(_function, parsed, title, body, data, []))
            pending.append((body, (*titles, title)))
        else:
            pending += [(inner, titles) for inner in reversed(node.named_children) if inner.child_count]


def _titled_block(parsed: Source, node: Node, call: Call) -> tuple[str, Node, list[Node]] | None:
    """Its title, its code, and its other arguments, such as the table of `it.each`."""
    is_known = any(name in _OPENERS for name in call.names[:2]) and bool(call.lists or len(call.names) == 1)
    code = next((each for each in reversed(call.arguments) if calls.is_block(parsed, each)), None)
    given = [each for each in call.arguments if each != code]
    # In `it.each(table)(title, code)` the title opens the last list.
    last_list = call.lists[-1].start_byte if call.lists else 0
    title = next((each for each in given if each.start_byte >= last_list), None)
    is_text = title is not None and "string" in title.type and (not code or title.start_byte < code.start_byte)
    if not code and is_known and is_text and given[-1] != title and call.names[0] in _OPENERS:
        code = given.pop()
    if not code or not (is_text or is_known):
        return None
    if node.type == "infix_expression":
        before = parts_of(node)[0]
        parts = parts_of(before) if before.type == "infix_expression" else [before]
        return " ".join(map(_unquoted, parts)), code, []
    return _unquoted(title) if title else "example", code, [each for each in given if each != title]


def _body(code: Node) -> Node:
    return code.child_by_field_name("body") or code


def _unquoted(title: Node) -> str:
    text = text_of(title)
    return re.sub(r"\\(['\"`\\])", r"\1", text[1:-1]) if text[:1] in ("'", '"', "`") else text
