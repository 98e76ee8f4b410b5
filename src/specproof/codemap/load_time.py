"""Which of a file's functions run while it loads. Calls are matched by name alone."""

from collections.abc import Collection, Iterator, Sequence

from tree_sitter import Node

from specproof.codemap import calls, routines
from specproof.codemap.language import text_of
from specproof.codemap.languages.syntax import field
from specproof.codemap.routines import Routine
from specproof.codemap.source import Source, walk


def reached(source: Source, found: Sequence[Routine]) -> set[int]:
    """Where each of them starts."""
    by_name: dict[str, list[Routine]] = {}
    for routine in found:
        by_name.setdefault(routine.name, []).append(routine)
        if routine.owners and routines.is_constructor(source, routine):
            by_name.setdefault(routine.owners[-1], []).append(routine)
    pending = [*source.dialect.run_at_load, *_called(source, source.root, {routine.body for routine in found})]
    positions = set()
    while pending:
        for routine in by_name.pop(pending.pop(), ()):
            positions.add(routine.node.start_byte)
            pending += _called(source, routine.body, ())
    return positions


def _called(source: Source, root: Node, bodies: Collection[Node]) -> Iterator[str]:
    def runs(node: Node) -> bool:
        if node in bodies or (source.dialect.has_bare_calls and node.type in source.dialect.functions):
            return False
        condition = field(node, "condition") if node.type.startswith("if") else ""
        return not any(word in condition for word in source.dialect.main_guards)

    for node in walk(root, runs):
        if node in bodies:
            continue
        if node.type == "decorator" or field(node, "name") == "metaclass":
            yield from calls.read(source, node).names[-1:]
        elif calls.is_call(source, node):
            names = calls.read(source, node).names
            yield from names[-2:-1] if names[-1:] == ["new"] else names[-1:]
        elif source.dialect.has_bare_calls and node.type == "identifier":
            yield text_of(node)
