"""Reading Python test functions, to tell a rename from a rewrite and a stricter test from a weaker one."""

import ast
import warnings
from typing import NamedTuple

from specproof.model.digest import digest


class Function(NamedTuple):
    digest: str
    assertions: frozenset[str]


def functions(source: bytes) -> dict[int, Function]:
    """Each function, under every line where a runner may say that it starts."""
    found: dict[int, Function] = {}
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
        for node in ast.walk(module):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                first = min(part.lineno for part in (node, *node.decorator_list))
                found |= dict.fromkeys(range(first, node.lineno + 1), _read(node))
    except (SyntaxError, ValueError, RecursionError):
        return {}
    return found


def _read(function: ast.FunctionDef | ast.AsyncFunctionDef) -> Function:
    statements = function.body[ast.get_docstring(function) is not None :]
    # Moving a function into a class adds `self` and changes nothing.
    arguments = [argument.arg for argument in function.args.args if argument.arg != "self"]
    assertions = {
        ast.unparse(node.test if isinstance(node, ast.Assert) else node)
        for node in ast.walk(function)
        if isinstance(node, ast.Assert)
        or (isinstance(node, ast.Call) and getattr(node.func, "attr", "").startswith(("assert", "raises", "warns")))
    }
    return Function(digest(arguments, [ast.unparse(statement) for statement in statements])[:10], frozenset(assertions))
