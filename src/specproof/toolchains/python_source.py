"""Telling whether two Python test functions are the same but for their names."""

import ast
import warnings

from specproof.model.digest import digest


def bodies(source: bytes) -> dict[int, str]:
    """A digest of each function, under every line where a runner may say that it starts."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
        found: dict[int, str] = {}
        for node in ast.walk(module):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                statements = node.body[ast.get_docstring(node) is not None :]
                # Moving a function into a class adds `self` and changes nothing.
                arguments = [argument.arg for argument in node.args.args if argument.arg != "self"]
                first = min(part.lineno for part in (node, *node.decorator_list))
                body = digest(arguments, [ast.unparse(statement) for statement in statements])[:10]
                found |= dict.fromkeys(range(first, node.lineno + 1), body)
    except (SyntaxError, ValueError, RecursionError):
        return {}
    return found
