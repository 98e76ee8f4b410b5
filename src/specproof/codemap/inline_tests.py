"""Tests that live inside source files: Rust's, and Vitest's `if (import.meta.vitest)` blocks."""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from specproof.codemap import empty_values, source
from specproof.codemap.language import text_of
from specproof.codemap.languages.syntax import child, field
from specproof.codemap.source import Edit, Source, is_comment, walk

_VITEST = "import.meta.vitest"
_TEST_ATTRIBUTE = re.compile(r"(\w+::)*(test|rstest|test_case|quickcheck|proptest|\w+_test)(\(.*)?")
_ROOT_FILES, _ROOT_FOLDERS = ("lib", "main", "mod", "build"), ("tests", "examples", "benches", "bin")
_DEEPEST = 40


class _Item(NamedTuple):
    key: str
    """What it has in common with itself in another version of the file."""
    start: int
    """With its attributes and the comments above it."""
    node: Node
    attributes: list[str]
    is_test: bool
    members: list["_Item"]

    @property
    def body(self) -> Node | None:
        return self.node.child_by_field_name("body") if self.node.type in ("mod_item", "impl_item") else None


def has_tests(path: str, content: bytes) -> bool:
    parsed = _read(path, content) if _may_have_tests(path, content) else None
    return bool(parsed and _spans(parsed))


def covering(parsed: Source) -> Callable[[int], bool]:
    """Tells whether a position is in test code."""
    edges = [edge for span in _spans(parsed) for edge in span]
    return lambda position: bisect_right(edges, position) % 2 == 1


def with_tests_of(path: str, code: bytes | None, tests: bytes | None) -> bytes | None:
    """The product code of one version with the test code of another. None is a file that is not there."""
    if code == tests or not any(_may_have_tests(path, content or b"") for content in (code, tests)):
        return code
    ours, theirs = _read(path, code or b""), _read(path, tests or b"")
    if not (ours and theirs) or _test_code(ours) == _test_code(theirs):
        return code
    if _is_all_tests(ours) or _is_all_tests(theirs):
        return tests if not _product(ours) and not _product(theirs) else code
    if _product(ours) == _product(theirs) and tests is not None:
        return tests
    return ours.edited(_swaps(ours, ours.root, _items(ours, ours.root), theirs, _items(theirs, theirs.root)))


def test_files_declared(path: str, content: bytes) -> list[str]:
    """Each place where the file of a test module may be: `x.rs` and `x/mod.rs`, or what `#[path]` says."""
    if not (path.endswith(".rs") and _may_have_tests(path, content) and (parsed := _read(path, content))):
        return []
    folder, stem = posixpath.split(path.removesuffix(".rs"))
    is_root = stem in _ROOT_FILES or posixpath.basename(folder) in _ROOT_FOLDERS
    home = folder if is_root else posixpath.join(folder, stem)
    files = _declared(_items(parsed, parsed.root), home, folder, in_test=_is_all_tests(parsed))
    return [posixpath.normpath(file) for file in files]


def _declared(items: list[_Item], home: str, beside: str, *, in_test: bool) -> Iterator[str]:
    for item in items:
        if item.node.type != "mod_item":
            continue
        given = next((each[6:-1] for each in item.attributes if each.startswith('path="')), "")
        name = field(item.node, "name").removeprefix("r#")
        place = posixpath.join(beside, given) if given else posixpath.join(home, name)
        if item.body:
            yield from _declared(item.members, place, place, in_test=in_test or item.is_test)
        elif in_test or item.is_test:
            yield from [place] if given else [f"{place}.rs", f"{place}/mod.rs"]


def _may_have_tests(path: str, content: bytes) -> bool:
    return b"test" in content if path.endswith(".rs") else _VITEST.encode() in content


def _read(path: str, content: bytes) -> Source | None:
    """An error within one item does no harm, as long as it is clear where each item ends."""
    parsed = source.read(path, content)
    is_lost = parsed and (parsed.root.is_error or any(node.is_error for node in parsed.root.children))
    return None if is_lost else parsed


def _items(parsed: Source, container: Node, depth: int = 0) -> list[_Item]:
    items: list[_Item] = []
    leading: list[Node] = []
    row = container.start_point[0] if container.type == "declaration_list" else -1
    for node in container.named_children:
        if is_comment(node) and not text_of(node).startswith(("//!", "/*!")):
            leading += [node] * bool(leading or (node.start_point[0] != row and (items or child(node, "doc_comment"))))
        elif node.type == "attribute_item":
            leading.append(node)
        else:
            attributes = [_attribute(each) for each in leading if not is_comment(each)]
            item = _Item(_key(parsed, node), (leading or [node])[0].start_byte, node, attributes, False, [])
            is_test = any(map(_marks_a_test, attributes)) or _has_test_mark(item.body)
            is_test = is_test or (node.type == "if_statement" and field(node, "condition").strip("() ") == _VITEST)
            members = _items(parsed, item.body, depth + 1) if item.body and depth < _DEEPEST else []
            items.append(item._replace(is_test=is_test, members=members))
            leading, row = [], -1 if is_comment(node) else node.end_point[0]
    return items


def _key(parsed: Source, node: Node) -> str:
    if name := field(node, "name"):
        return f"{node.type} {name}"
    return parsed.fingerprint(part for part in node.children if part.type != "declaration_list")


def _attribute(node: Node) -> str:
    return "".join(text_of(child(node, "attribute")).split())


def _marks_a_test(attribute: str) -> bool:
    return _needs_test(attribute[4:-1]) if attribute.startswith("cfg(") else bool(_TEST_ATTRIBUTE.fullmatch(attribute))


def _needs_test(condition: str, depth: int = 0) -> bool:
    operator, _, rest = condition.partition("(")
    if operator not in ("all", "any") or depth > _DEEPEST:
        return condition in ("test", "doctest")
    needs = [_needs_test(each, depth + 1) for each in empty_values.split(rest[:-1], ",") if each]
    return any(needs) and (operator == "all" or all(needs))


def _has_test_mark(container: Node | None) -> bool:
    parts = container.named_children if container else []
    return any(part.type == "inner_attribute_item" and _marks_a_test(_attribute(part)) for part in parts)


def _is_all_tests(parsed: Source) -> bool:
    return _has_test_mark(parsed.root)


def _tests_in(items: list[_Item], within: str = "") -> Iterator[tuple[str, _Item]]:
    for item in items:
        yield from [(within, item)] if item.is_test else _tests_in(item.members, f"{within}/{item.key}")


def _spans(parsed: Source) -> list[tuple[int, int]]:
    if not _may_have_tests(".rs" if parsed.dialect.name == "rust" else "", parsed.text):
        return []
    if _is_all_tests(parsed):
        return [(0, len(parsed.text))]
    return [(item.start, item.node.end_byte) for _, item in _tests_in(_items(parsed, parsed.root))]


def _test_code(parsed: Source) -> list[tuple[str, bytes]]:
    if _is_all_tests(parsed):
        return [("", parsed.text)]
    return [(within, _text(parsed, item)) for within, item in _tests_in(_items(parsed, parsed.root))]


def _product(parsed: Source) -> list[bytes | None]:
    """With its comments, since those hold the doctests."""

    def is_whole(node: Node) -> bool:
        return not node.child_count or is_comment(node) or "string" in node.type

    is_test, nodes = covering(parsed), walk(parsed.root, lambda node: not is_whole(node))
    return [node.text for node in nodes if is_whole(node) and node.text and not is_test(node.start_byte)]


def _text(parsed: Source, item: _Item) -> bytes:
    return parsed.text[item.start : item.node.end_byte]


def _swaps(ours: Source, container: Node, here: list[_Item], theirs: Source, there: list[_Item]) -> Iterator[Edit]:
    """A test item goes after the neighbour that it had, since a macro is known only below its definition."""
    product = _numbered([item for item in here if not item.is_test])
    their_product = _numbered([item for item in there if not item.is_test])
    partners = {item.start: product.get(key) for key, item in their_product.items()}
    # An import or a helper that only one side keeps for its tests must be there once, neither twice nor never.
    defined_here, defined_there = _unconditional(here), _unconditional(there)
    for item in here:
        if item.is_test and item.key not in defined_there:
            yield Edit(item.start, item.node.end_byte, b"")
    for key, item in product.items():
        if item.body:
            twin = their_product.get(key)
            yield from _swaps(ours, item.body, item.members, theirs, twin.members if twin else [])
    end = container.end_byte - 1 if container.type == "declaration_list" else len(ours.text)
    position = next((item.start for item in here if not _is_preamble(item.node)), end)
    last_product = max(partners, default=-1)
    for item in there:
        if partner := partners.get(item.start):
            position = position if _is_preamble(partner.node) else partner.node.end_byte
        elif not (item.is_test and item.key in defined_here) and (text := _only_tests(theirs, item)):
            place = end if item.start > last_product else position
            yield Edit(place, place, b"\n" + text + b"\n")


def _numbered(items: list[_Item]) -> dict[tuple[str, int], _Item]:
    """A type may have several `impl` blocks that start alike."""
    counts: dict[str, int] = {}
    numbered = {}
    for item in items:
        counts[item.key] = counts.get(item.key, 0) + 1
        numbered[item.key, counts[item.key]] = item
    return numbered


def _unconditional(items: list[_Item]) -> set[str]:
    return {item.key for item in items if not (item.is_test or any(each[:4] == "cfg(" for each in item.attributes))}


def _is_preamble(node: Node) -> bool:
    return is_comment(node) or node.type in ("inner_attribute_item", "shebang", "hash_bang_line")


def _only_tests(parsed: Source, item: _Item) -> bytes:
    """A module that the other side lacks keeps its tests, so that they fail to compile instead of vanishing."""
    if item.is_test:
        return _text(parsed, item)
    inner = [text for member in item.members if (text := _only_tests(parsed, member))]
    if not (inner and item.body):
        return b""
    return b"\n".join([parsed.text[item.start : item.body.start_byte + 1], *inner, b"}"])
