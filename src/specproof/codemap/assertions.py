"""What a test asserts, in any language with a grammar."""

from collections.abc import Iterator
from itertools import takewhile

from tree_sitter import Node

from specproof.codemap import calls
from specproof.codemap.assertion_names import vocabulary, words
from specproof.codemap.calls import Call
from specproof.codemap.language import text_of
from specproof.codemap.languages.syntax import child
from specproof.codemap.source import Source, is_comment, parts_of, walk

Assertion = tuple[str, bool]
"""Its text, and whether it pins a value or an error."""

_IFS = ("if_statement", "if_expression", "if", "if_modifier")
_RETURNS = ("return_statement", "return_expression", "return", "next", "control_transfer_statement")
_SEQUENCES = ("block", "statement_list", "statements", "body_statement", "compound_statement", "lambda_literal", "then")
_HANDLERS = ("catch_clause", "catch_block", "rescue")
_THROWS = ("throw_statement", "throw_expression")
_PASSES_ON = ("throw", "rethrow", "raise", "done", "reject")
_CHECKERS = ("t", "this", "require", "Assertions")
_DEEPEST = 30


def within(source: Source, body: Node, depth: int = 0) -> Iterator[Assertion]:
    pending: list[tuple[Node, list[Node]]] = [(body, [])]
    while pending:
        node, condition = pending.pop()
        inner = _reachable(source, node, depth)
        if node.type in _IFS:
            condition = _condition(node)
        elif node.type in _THROWS and condition:
            yield _failure(condition)
        elif calls.is_call(source, node) or node.type == "member_expression":
            call = calls.read(source, node)
            if _fails(source, call):
                yield _failure(condition) if condition else (_text([node]), False)
                continue
            if _asserts(source, node, call):
                if not _is_constant(source, node, call):
                    yield _text([node]), _pins(source, node, call)
                inner = [each for each in call.arguments if calls.is_block(source, each)]
        elif node.type == "expression_statement" and _is_given_the_handle(source, node):
            yield _text([node]), False
        pending += [(each, condition) for each in inner if each.child_count]


def _reachable(source: Source, node: Node, depth: int) -> list[Node]:
    parts = parts_of(node)
    if node.type in _IFS and _text(_condition(node)[-1:]).strip("() ") == "false":
        return node.children_by_field_name("alternative")
    if depth < _DEEPEST and any(_hides_failures(source, each, depth) for each in parts if each.type in _HANDLERS):
        return [part for part in parts if part.type.startswith(("finally", "ensure"))]
    if node.type.endswith(_SEQUENCES):
        return parts[: next((count for count, part in enumerate(parts, 1) if _always_returns(part)), None)]
    return parts


def _always_returns(statement: Node) -> bool:
    if statement.type == "expression_statement" and statement.named_child_count:
        statement = statement.named_children[0]
    if statement.type in _IFS and _text(_condition(statement)).strip("() ") == "true":
        return "return" in _tokens(statement)[:7]
    return statement.type in _RETURNS


def _condition(node: Node) -> list[Node]:
    named = [*node.children_by_field_name("initializer"), *node.children_by_field_name("condition")]
    return named or parts_of(node)[:1]


def _hides_failures(source: Source, handler: Node, depth: int) -> bool:
    # Dart has the type before the handler, and the block after it.
    is_flat = source.dialect.name == "dart"
    block = handler.next_named_sibling if is_flat else handler.child_by_field_name("body") or child(handler, "block")
    head = _tokens(handler)[: -len(_tokens(block)) if block and not is_flat else None]
    head = head[: head.index("=>")] if "=>" in head else head
    head += [text_of(each) for each in [handler.prev_named_sibling] if is_flat and each and each.type != "block"]
    if source.dialect.asserting.catch_all.isdisjoint([word for word in head if word[0].isupper()] or [""]):
        return False
    block = block or handler
    return not any(word in _PASSES_ON for word in _tokens(block)) and not any(within(source, block, depth + 1))


def _fails(source: Source, call: Call) -> bool:
    own, names = source.dialect.asserting, call.names
    is_on_handle = len(names) == 2 and names[0] in own.handles and names[1] in own.failures
    return is_on_handle or (bool(names) and names[-1] in vocabulary().failures and vocabulary().is_built_in(names[:-1]))


def _failure(condition: list[Node]) -> Assertion:
    tokens = _tokens(condition[-1])
    text = " ".join(tokens)
    differs = any(mark in text.replace("!= nil", "").replace("!= null", "") for mark in ("!=", "err == nil"))
    compares = "!" in tokens and not {"equal", "equals", "is"}.isdisjoint(words(tokens))
    return f"if {_text(condition)}", differs or compares


def _asserts(source: Source, node: Node, call: Call) -> bool:
    known, own, names = vocabulary(), source.dialect.asserting, call.names
    if node.type == "member_expression":
        return "should" in names[:-1] or (names[:1] == ["expect"] and bool(call.arguments))
    if node.type == "infix_expression":
        return known.asserts([_operator(node)])
    if source.dialect.name == "rust" and names[-1:] == ["expect"]:
        return False
    if own.needs_matcher and names == ["expect"] and len(call.arguments) < 2:
        return False
    is_own = names[:1] and names[0] in own.names and known.is_built_in(names[1:])
    is_own = is_own or (len(names) < 3 and not own.methods.isdisjoint(names[-1:]))
    return known.asserts(names) or bool(is_own and call.arguments) or not own.subjects.isdisjoint(names[:-1])


def _is_given_the_handle(source: Source, statement: Node) -> bool:
    if not (source.dialect.asserting.handles and calls.is_call(source, statement.children[0])):
        return False
    call = calls.read(source, statement.children[0])
    is_helper = not _asserts(source, statement, call) and not _fails(source, call)
    return is_helper and any(calls.is_word(each) and text_of(each) == "t" for each in call.arguments)


def _is_constant(source: Source, node: Node, call: Call) -> bool:
    known, handles = vocabulary(), source.dialect.asserting.handles
    given = [each for each in call.arguments if text_of(each) not in handles]
    if node.type == "infix_expression":
        given = [part for part in parts_of(node) if text_of(part) != _operator(node)]
    elif not (given and known.is_built_in(call.names)) or call.names[0] == "is_expected":
        return False
    elif call.names[1:] and not known.asserts(call.names[:1]) and call.names[0] not in _CHECKERS:
        # In `result.Should().Be(1)` what is checked comes first.
        return False
    if len(given) == 2 and calls.is_word(given[0]) and text_of(given[0]) == text_of(given[1]):
        return True
    matcher = set(_matcher(source, node, call)) if known.is_built_in(_matcher(source, node, call)) else set()
    used = {
        text_of(part) for each in given for part in walk(each) if calls.is_word(part) or part.type in ("self", "this")
    }
    return used <= known.constants | matcher


def _pins(source: Source, node: Node, call: Call) -> bool:
    known = vocabulary()
    first = next((at for at in range(len(call.names)) if known.asserts(call.names[: at + 1])), -1)
    names = [_operator(node)] if node.type == "infix_expression" else call.names[first:]
    names += _matcher(source, node, call)
    tokens = [token for each in call.lists for token in _tokens(each)]
    if known.is_loose(names) or "expect . any" in " ".join(tokens) or "Containing" in "".join(tokens):
        return False
    if source.dialect.name == "dart" and names[0] in known.matched:
        # Whatever is not a matcher is compared for equality.
        return known.pins(names) or words(names[1:])[:1] not in (["is"], ["has"], ["matches"], ["completes"])
    compares = not {"==", "===", "equals"}.isdisjoint(tokens) and "||" not in tokens and "false" not in words(names)
    return known.pins(names) or (compares and known.is_built_in(names))


def _matcher(source: Source, node: Node, call: Call) -> list[str]:
    """The names that open the last argument, where that says how to compare: `eq` in `expect(a).to eq(1)`."""
    if node.type == "infix_expression":
        last = parts_of(node)[-1] if _operator(node) in vocabulary().matched else None
    elif call.names[-1] in vocabulary().matched and len(call.arguments) + (len(call.names) > 1) > 1:
        last = call.arguments[1 if len(call.names) == 1 else -1] if len(call.names) == 1 or call.lists else None
    else:
        last = None
    tokens = _tokens(last) if last else []
    path = takewhile(lambda token: token.isidentifier() or token == ".", tokens)
    is_comparison = tokens[1:2] in ([">"], ["<"], [">="], ["<="]) and tokens[0] == "be"
    return ["greater"] if is_comparison else [token for token in path if token != "."]


def _operator(infix: Node) -> str:
    return "".join(text_of(part) for part in parts_of(infix)[1:2])


def _tokens(node: Node) -> list[str]:
    def is_whole(inner: Node) -> bool:
        return not inner.child_count or is_comment(inner) or "string" in inner.type

    parts = [node] if is_whole(node) else walk(node, lambda inner: not is_whole(inner))
    texts = (text_of(part) for part in parts if is_whole(part) and not is_comment(part))
    return [text.replace("'", '"') for text in texts if text.strip()]


def _text(nodes: list[Node]) -> str:
    """The same however it is laid out."""
    tokens = [token for node in nodes for token in _tokens(node) if token != ";"]
    text: list[str] = []
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        if not (token == "," and following in (")", "]", "}")):
            is_tight = token in ("(", "[", ".", "$", "::", "->", "!") or following in ("", "!", "::", "->", *"()[].,")
            text += [token, "" if is_tight else " "]
    return "".join(text)
