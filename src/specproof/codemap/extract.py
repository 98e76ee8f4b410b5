"""From source text to facts. A file with syntax errors gives whatever could be made of it."""

import importlib
from functools import cache
from operator import itemgetter

import tree_sitter
from tree_sitter import Node

from specproof.codemap import languages
from specproof.codemap.block_collector import BlockCollector
from specproof.codemap.collector import Captures, Collector, Match
from specproof.codemap.facts import Facts
from specproof.codemap.language import Language
from specproof.system import shipped

_DEEPEST, _DEEPEST_QUERIED = 100, 400
# Start and end make one number, which sorts several times faster than a pair.
_STEP = 2**32


def facts_of(path: str, content: bytes) -> Facts:
    language, content = languages.of(path), plain(content)
    root, query = parsed(path, content), _query(language)
    too_deep = _too_deep(root) if type(language).calls is not Language.calls else []
    found = (BlockCollector if language.has_blocks else Collector)(language, content, too_deep)
    cursor, is_cut = tree_sitter.QueryCursor(query), language.has_blocks and _is_too_deep(root)
    if is_cut:
        cursor.set_max_start_depth(_DEEPEST_QUERIED)
    found.read(_in_order(cursor.matches(root) + [(0, match) for match in language.matches(root)]))
    if is_cut or (root.has_error and language.has_blocks):
        found.add_unparsed_calls(None if is_cut else root)
    lines = content.count(b"\n") + (not content.endswith(b"\n") and bool(content))
    package = language.package(path, found.package)
    imports = list(dict.fromkeys(found.imports))
    return Facts(package, lines, root.has_error, found.definitions, imports, dict(found.calls), found.bindings)


def plain(content: bytes) -> bytes:
    """Without a byte order mark, and with the one line ending that every grammar knows."""
    content = content.removeprefix(b"\xef\xbb\xbf")
    return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in content else content


def parsed(path: str, content: bytes) -> Node:
    return tree_sitter.Parser(_grammar(languages.of(path))).parse(content).root_node


@cache
def _grammar(language: Language) -> tree_sitter.Language:
    module, function = language.grammar
    return tree_sitter.Language(getattr(importlib.import_module(module), function)())


@cache
def _query(language: Language) -> tree_sitter.Query:
    """Only for a language that has a changed file, since this can take most of a second."""
    source = "\n".join(shipped.text(f"queries/{name}.scm") for name in language.queries)
    return tree_sitter.Query(_grammar(language), source)


def _too_deep(root: Node) -> list[int]:
    """Where such parts start and end. Asking for a parent costs a node's depth, so `Language.calls` stays out."""
    level = [root]
    for _ in range(_DEEPEST):
        level = [inner for node in level for inner in node.children if inner.descendant_count > _DEEPEST]
    return [edge for node in level for edge in node.byte_range]


def _is_too_deep(root: Node) -> bool:
    """A query's cost grows with the square of the depth."""
    level = [root]
    for depth in range(_DEEPEST_QUERIED, 0, -1):
        level = [inner for node in level for inner in node.children if inner.descendant_count >= depth]
    return bool(level)


def _in_order(matches: list[tuple[int, Captures]]) -> list[Match]:
    """By position, with a definition, and then a block, before whatever is inside it."""
    found: list[tuple[int, Match]] = []
    definitions: dict[tuple[int, int], Captures] = {}
    for _, captures in matches:
        if "callee" in captures:
            node = captures["callee"][0]
            found.append(((node.end_byte - 1) * _STEP, ("callee", node, captures)))
            continue
        if "call" in captures:
            node = captures["name"][0]
            found.append((node.start_byte * _STEP, ("call", node, captures)))
            continue
        role = next(filter(_is_role, captures))
        node = captures[role][0]
        place = node.start_byte * _STEP
        if role.startswith("definition"):
            first = definitions.setdefault((place, captures["name"][0].start_byte), captures)
            if first is not captures:
                for name, nodes in captures.items():
                    first[name] = list(dict.fromkeys([*first.get(name, ()), *nodes]))
                continue
            place -= 2 * node.end_byte
        elif "block" in role:
            place -= 2 * node.end_byte - 1
        found.append((place, (role, node, captures)))
    found.sort(key=itemgetter(0))
    return list(map(itemgetter(1), found))


@cache
def _is_role(capture: str) -> bool:
    return capture.startswith(("definition.", "variable", "returned", "import", "package", "block", "calls"))
