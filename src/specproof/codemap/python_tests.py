"""Reading Python test functions, to tell a rename from a rewrite and a stricter test from a weaker one."""

import ast
import re
import warnings
from collections.abc import Collection, Iterator
from functools import partial

from specproof.codemap.assertion_names import vocabulary
from specproof.codemap.test_code import Entry, Function
from specproof.model.digest import digest

_Definition = ast.FunctionDef | ast.AsyncFunctionDef
_CALLED_BY_PYTEST = re.compile(r"set_?up|tear_?down|pytest_", re.I)
_CATCH_ALL = {"AssertionError", "Exception", "BaseException"}


def entries(source: bytes) -> list[Entry]:
    try:
        with warnings.catch_warnings(action="ignore"):
            pending: list[tuple[ast.AST, tuple[str, ...]]] = [(ast.parse(source), ())]
    except (SyntaxError, ValueError, RecursionError):
        return []
    found = []
    for node, titles in pending:
        if isinstance(node, _Definition | ast.ClassDef):
            titles = (*titles, node.name)
        if isinstance(node, _Definition):
            first = min(part.lineno for part in (node, *node.decorator_list))
            found.append(Entry(titles, range(first, node.lineno + 1), partial(_read, node)))
        pending += [(inner, titles) for inner in ast.iter_child_nodes(node) if not isinstance(inner, ast.expr)]
    return found


def only_adds(old: bytes, new: bytes, inherited: Collection[str]) -> bool:
    """Whether a module is as it was, but for new tests, helpers and imports that nothing of the old one can see."""
    try:
        with warnings.catch_warnings(action="ignore"):
            before, after = ast.parse(old), ast.parse(new)
    except (SyntaxError, ValueError, RecursionError):
        return False
    taken = {*inherited, *re.findall(r"\w+", old.decode("utf-8", "replace"))}
    return _extends(before.body, after.body, taken, in_class=False)


def _extends(old: list[ast.stmt], new: list[ast.stmt], taken: set[str], *, in_class: bool) -> bool:
    kept = [statement for statement in new if not _is_unseen(statement, taken, in_class)]
    return len(old) == len(kept) and all(
        _is_kept(before, after, taken) for before, after in zip(old, kept, strict=True)
    )


def _is_unseen(statement: ast.stmt, taken: set[str], in_class: bool) -> bool:
    match statement:
        case ast.Import(names) | ast.ImportFrom(names=names):
            return not any(_bound(alias) in taken or alias.name == "*" for alias in names)
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            is_automatic = _CALLED_BY_PYTEST.match(name) or any(
                "autouse" in ast.dump(d) for d in statement.decorator_list
            )
            return name not in taken and not is_automatic and (name.startswith("test") or not in_class)
    return False


def _is_kept(old: ast.stmt, new: ast.stmt, taken: set[str]) -> bool:
    if isinstance(old, ast.ClassDef) and isinstance(new, ast.ClassDef):
        heads = (
            [each.name, *map(ast.dump, (*each.bases, *each.keywords, *each.decorator_list))] for each in (old, new)
        )
        return next(heads) == next(heads) and _extends(old.body, new.body, taken, in_class=True)
    if isinstance(old, ast.ImportFrom) and isinstance(new, ast.ImportFrom):
        new.names = [alias for alias in new.names if _bound(alias) in taken or alias.name == "*"]
    return ast.dump(old) == ast.dump(new)


def _bound(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _read(function: _Definition) -> Function:
    statements = function.body[ast.get_docstring(function) is not None :]
    # Moving a function into a class adds `self` and changes nothing.
    arguments = [argument.arg for argument in function.args.args if argument.arg != "self"]
    try:
        lines = list(map(ast.unparse, statements))
        code = " ".join([*map(ast.unparse, function.decorator_list), *lines])
        return Function.of(digest(arguments, lines)[:10], _in_block(statements, None), code)
    except RecursionError:
        return Function("")


def _in_block(statements: list[ast.stmt], condition: ast.expr | None) -> Iterator[tuple[str, bool]]:
    for statement in statements:
        yield from _assertions(statement, condition)
        certain = statement.body if isinstance(statement, ast.If) and _truth(statement.test) else [statement]
        if any(isinstance(each, ast.Return) for each in certain):
            return


def _assertions(node: ast.AST, condition: ast.expr | None) -> Iterator[tuple[str, bool]]:
    """`condition` is that of the nearest `if`."""
    match node:
        case ast.If(test, body, orelse) | ast.While(test, body, orelse):
            yield from _in_block(body if _truth(test) is not False else [], test)
            yield from _in_block(orelse if not _truth(test) else [], test)
            return
        case ast.Assert(test) if _truth(test) is False:
            yield _failure(node, condition)
        case ast.Assert(test) if not _is_constant(test):
            yield ast.unparse(test), _pins(test)
        case ast.Raise(exc=ast.expr() as error) if _names(error) == ["AssertionError"]:
            yield _failure(node, condition)
        case ast.Call():
            yield from _of_call(node, condition)
    for field, value in ast.iter_fields(node):
        parts = [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, ast.AST)]
        if field == "body" and _hides_failures(node):
            continue
        if statements := [each for each in parts if isinstance(each, ast.stmt)]:
            yield from _in_block(statements, condition)
        else:
            yield from (found for part in parts for found in _assertions(part, condition))


def _of_call(call: ast.Call, condition: ast.expr | None) -> Iterator[tuple[str, bool]]:
    known, names, given = vocabulary(), _names(call)[-1:], call.args
    if known.failures.intersection(names):
        yield _failure(call, condition)
    elif known.asserts(names):
        is_idle = all(map(_is_constant, given)) or (len(given) > 1 and _are_one(given[0], given[1]))
        if not (given and is_idle and known.is_built_in(names)):
            yield ast.unparse(call), known.pins(names) or (names == ["assertTrue"] and any(map(_pins, given[:1])))


def _failure(node: ast.AST, condition: ast.expr | None) -> tuple[str, bool]:
    if not condition:
        return ast.unparse(node), False
    differs = isinstance(condition, ast.Compare) and isinstance(condition.ops[0], ast.NotEq)
    return f"if {ast.unparse(condition)}", differs


def _hides_failures(node: ast.AST) -> bool:
    if isinstance(node, ast.With):
        calls = [item.context_expr for item in node.items if _names(item.context_expr)[-1:] == ["suppress"]]
        return any(map(_catches_all, calls))
    return isinstance(node, ast.Try) and any(
        (not handler.type or _catches_all(handler.type))
        and not any(isinstance(inner, ast.Raise) for inner in ast.walk(handler))
        and not any(_in_block(handler.body, None))
        for handler in node.handlers
    )


def _catches_all(types: ast.expr) -> bool:
    return any(isinstance(node, ast.Name) and node.id in _CATCH_ALL for node in ast.walk(types))


def _names(node: ast.expr) -> list[str]:
    match node.func if isinstance(node, ast.Call) else node:
        case ast.Name(name) | ast.Attribute(attr=name):
            return [name]
    return []


def _truth(test: ast.expr) -> bool | None:
    return bool(test.value) if isinstance(test, ast.Constant) else None


def _is_constant(test: ast.expr) -> bool:
    match test:
        case ast.BoolOp(ast.Or(), values) if any(map(_truth, values)):
            return True
        case ast.Compare(left, [ast.Eq() | ast.Is()], [right]) if _are_one(left, right):
            return True
    return not any(isinstance(node, ast.Name) for node in ast.walk(test))


def _are_one(left: ast.expr, right: ast.expr) -> bool:
    return isinstance(left, ast.Name) and ast.dump(left) == ast.dump(right)


def _pins(test: ast.expr) -> bool:
    match test:
        case ast.BoolOp(ast.And(), values):
            return any(map(_pins, values))
        case ast.Call(ast.Name("all"), [ast.GeneratorExp(item) | ast.ListComp(item)]):
            return _pins(item)
        case ast.Compare(left, operators):
            return _names(left) != ["type"] and all(isinstance(each, ast.Eq | ast.Is) for each in operators)
    return False
