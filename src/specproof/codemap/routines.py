"""The outermost functions of a file that have a name, with the nodes that it takes to rewrite them."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from specproof.codemap import calls
from specproof.codemap.language import text_of
from specproof.codemap.languages.syntax import child
from specproof.codemap.source import Source, is_comment, parts_of, walk

_BODIES = ("function_body", "block", "statements", "arrow_expression_clause")
_ACCESSORS = ("getter", "setter", "accessor_declaration", "computed_property", "computed_getter", "computed_setter")
_BEFORE_NAMES = ("modifiers", "attribute", "attribute_list", "annotation", "decorator")


class Routine(NamedTuple):
    name: str
    owners: tuple[str, ...]
    node: Node
    body: Node
    head: Node
    """What has its name and its type: itself, its binding, its property, or in Dart the signature beside it."""
    owner: Node | None

    @property
    def qualified(self) -> str:
        return ".".join((*self.owners, self.name))

    @property
    def line(self) -> int:
        return min(self.head.start_point[0], self.node.start_point[0]) + 1

    @property
    def code(self) -> list[Node]:
        return [self.head, self.node] if self.head.end_byte <= self.node.start_byte else [self.node]


class _Place(NamedTuple):
    owners: tuple[str, ...] = ()
    owner: Node | None = None
    binding: Node | None = None
    """What would give its name to a lambda here."""
    member: Node | None = None
    """The nearest property, which gives its name to its accessors."""


def of(source: Source) -> Iterator[Routine]:
    dialect, pending = source.dialect, [(source.root, _Place())]
    while pending:
        node, place = pending.pop()
        if routine := _routine(source, node, place):
            yield routine
        elif not node.is_error:
            if node.type in dialect.owners:
                place = place._replace(owners=(*place.owners[-8:], _owner_name(node)), owner=node)
            if node.type.endswith(("property_declaration", "indexer_declaration", "subscript_declaration")):
                place = place._replace(member=node)
            if node.type in dialect.bindings:
                place = place._replace(binding=node)
            elif place.binding and not _passes_binding_on(source, node):
                place = place._replace(binding=None)
            pending += [(inner, place) for inner in reversed(node.named_children) if inner.child_count]


def nameless(source: Source) -> list[Node]:
    """Callbacks such as route handlers, outside every routine. One that holds a routine is only a wrapper."""
    starts = sorted(routine.node.start_byte for routine in of(source))

    def is_bare(node: Node) -> bool:
        has_none = bisect_left(starts, node.start_byte) == bisect_left(starts, node.end_byte)
        return has_none and node.type in source.dialect.lambdas

    named = set(starts)
    return list(filter(is_bare, walk(source.root, lambda node: not (is_bare(node) or _is_named(source, node, named)))))


def _is_named(source: Source, node: Node, starts: set[int]) -> bool:
    return node.start_byte in starts and node.type in source.dialect.functions | source.dialect.lambdas


def is_constructor(source: Source, routine: Routine) -> bool:
    return not source.dialect.constructors.isdisjoint((routine.name, routine.head.type))


def own_nodes(source: Source, body: Node) -> Iterator[Node]:
    """Without what is inside nested functions."""
    nested = source.dialect.functions | source.dialect.lambdas
    return walk(body, lambda node: node.type not in nested)


def _routine(source: Source, node: Node, place: _Place) -> Routine | None:
    if node.type in source.dialect.functions:
        head = place.member if node.type in _ACCESSORS else _signature(node) if node.type == "function_body" else node
    else:
        head = place.binding if node.type in source.dialect.lambdas else None
    if not head or not (body := _body(node)):
        return None
    receiver = node.child_by_field_name("receiver")
    types = [text_of(part) for part in walk(receiver) if part.type == "type_identifier"] if receiver else []
    name = _name(source, head)
    owners = place.owners[:-1] if head == place.owner else place.owners
    return Routine(name, (*owners, *types[:1]), node, body, head, place.owner)


def _signature(body: Node) -> Node | None:
    head = body.prev_named_sibling
    while head and is_comment(head):
        head = head.prev_named_sibling
    return head.named_children[0] if head and head.type == "method_signature" else head


def _body(node: Node) -> Node | None:
    if node.type == "function_body":
        return node
    last = parts_of(node)[-1:] if node.type in ("lambda_expression", "lambda_literal") else []
    return node.child_by_field_name("body") or child(node, *_BODIES) or next(iter(last), None)


def _name(source: Source, head: Node) -> str:
    if head.type == "export_statement":
        return "default"
    if head.type.endswith("constructor_signature"):
        return ".".join(text_of(part) for part in head.children if calls.is_word(part))
    named = head.child_by_field_name(source.dialect.bindings.get(head.type) or "name")
    if named := named or head.child_by_field_name("operator") or child(head, "binary_operator"):
        return text_of(named).strip("`'\"$")
    if head.type.startswith(("secondary_constructor", "indexer", "conversion", "subscript", "operator")):
        return head.type.rpartition("_")[2 if head.type.startswith("secondary") else 0]
    words = filter(calls.is_word, walk(head, lambda node: node.type not in _BEFORE_NAMES))
    return text_of(next(words, None))


def _owner_name(node: Node) -> str:
    named = node.child_by_field_name("name") or node.child_by_field_name("type") or child(node, "identifier")
    return text_of(named).partition("<")[0]


def _passes_binding_on(source: Source, node: Node) -> bool:
    if calls.is_call(source, node):
        return not source.dialect.see_through.isdisjoint(calls.read(source, node).names[-1:])
    return node.type in source.dialect.see_through or node.type == "argument_list"
