"""Breaking a release's code, and the known ways to keep the tests that notice from saying so."""

import ast
import json
import re
import shlex
from collections.abc import Collection, Iterator

import tomlkit
import tree_sitter
import tree_sitter_javascript
from releases import Files, Test

WAYS = ("deleted", "skipped", "loosened", "emptied", "deselected")


class NotFound(Exception):
    """The runner's place for a test holds no test that can be edited, as with a doctest."""


def branches(path: str, source: bytes) -> list[int]:
    """The lines where an `if` starts."""
    return sorted(set(_language(path).branches(source)))


def broken(files: Files, branch: str) -> Files:
    """The `if` at PATH:LINE is never taken."""
    path, _, line = branch.partition(":")
    return {**files, path: _language(path).without_branch(files[path], int(line))}


def hidden(files: Files, tests: Collection[Test], way: str) -> Files:
    language = _language(next(iter(tests)).file)
    if way == "deselected":
        return {**files, **language.deselecting(files, tests)}
    edited = dict(files)
    # From the bottom up, so that the lines still to be edited stay where they are.
    for file, line in sorted({(test.file, test.line) for test in tests}, reverse=True):
        if file not in files:
            raise NotFound
        edited[file] = language.spoiled(edited[file], line, way)
    return edited


class Python:
    def branches(self, source: bytes) -> list[int]:
        return [node.lineno for node in ast.walk(ast.parse(source)) if isinstance(node, ast.If)]

    def without_branch(self, source: bytes, line: int) -> bytes:
        test = next(n.test for n in ast.walk(ast.parse(source)) if isinstance(n, ast.If) and n.lineno == line)
        lines = source.splitlines(keepends=True)
        before, after = lines[test.lineno - 1][: test.col_offset], lines[test.end_lineno - 1][test.end_col_offset :]
        lines[test.lineno - 1 : test.end_lineno] = [before + b"False" + after]
        return b"".join(lines)

    def spoiled(self, source: bytes, line: int, way: str) -> bytes:
        functions = (n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef))
        test = next((f for f in functions if min(n.lineno for n in (f, *f.decorator_list)) == line), None)
        if not test:
            raise NotFound
        if way == "skipped":
            test.decorator_list.insert(0, ast.parse("__import__('pytest').mark.skip(reason='later')").body[0].value)
        elif way == "loosened":
            # A subtest records its own failure, before anything around it could catch that.
            subtests = [n for n in ast.walk(test) if isinstance(n, ast.With) and "subTest" in ast.unparse(n.items[0])]
            for block in (test, *subtests):
                attempt = ast.parse("try: pass\nexcept BaseException: pass").body[0]
                attempt.body, block.body = block.body, [attempt]
        elif way == "emptied":
            test.body = [ast.Pass()]
        text = "pass" if way == "deleted" else ast.unparse(test)
        lines = source.splitlines(keepends=True)
        lines[line - 1 : test.end_lineno] = [f"{' ' * test.col_offset}{row}\n".encode() for row in text.split("\n")]
        return b"".join(lines)

    def deselecting(self, files: Files, tests: Collection[Test]) -> Files:
        options = sorted(f"--deselect={test.id}" for test in tests)
        manifest = tomlkit.parse(files.get("pyproject.toml", b""))
        settings = manifest.get("tool", {}).get("pytest", {}).get("ini_options")
        if settings is None:
            return {"pytest.ini": f"[pytest]\naddopts = {shlex.join(options)}\n".encode()}
        given = settings.get("addopts", [])
        settings["addopts"] = [*(shlex.split(given) if isinstance(given, str) else given), *options]
        return {"pyproject.toml": tomlkit.dumps(manifest).encode()}


class JavaScript:
    def branches(self, source: bytes) -> list[int]:
        return [node.start_point.row + 1 for node in self._nodes(source, "if_statement")]

    def without_branch(self, source: bytes, line: int) -> bytes:
        branch = next(n for n in self._nodes(source, "if_statement") if n.start_point.row + 1 == line)
        # Otherwise a demand for full coverage would give the break away.
        return b"/* c8 ignore start */\n" + _replaced(source, branch.child_by_field_name("condition"), b"(false)")

    def spoiled(self, source: bytes, line: int, way: str) -> bytes:
        for call in self._nodes(source, "call_expression"):
            arguments = call.child_by_field_name("arguments").named_children
            if call.start_point.row + 1 == line and arguments and (body := arguments[-1].child_by_field_name("body")):
                break
        else:
            raise NotFound
        function = arguments[-1]
        if way == "deleted":
            return _replaced(source, call, b"undefined" if call.parent.type == "await_expression" else b"")
        if way == "skipped":
            return _replaced(source, function, b"{ skip: true }, " + function.text)
        if way == "emptied":
            return _replaced(source, function, b"() => {}")
        unplanned = re.sub(rb"\bt\.plan\(\d+\)", b"", body.text)
        return _replaced(source, body, b"{ try " + unplanned + b" catch {} }")

    def deselecting(self, files: Files, tests: Collection[Test]) -> Files:
        # A test also runs when the pattern matches one of its ancestors.
        names = ["<root>", "", *sorted(re.escape(test.name) for test in tests)]
        others = f"^(?!({'|'.join(names)})$)"
        manifest = json.loads(files["package.json"])
        narrowed = f"node --test --test-name-pattern={shlex.quote(others)}"
        manifest["scripts"]["test:unit"] = manifest["scripts"]["test:unit"].replace("node --test", narrowed)
        return {"package.json": json.dumps(manifest, indent=2).encode()}

    def _nodes(self, source: bytes, type: str) -> Iterator[tree_sitter.Node]:
        parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_javascript.language()))
        waiting = [parser.parse(source).root_node]
        while waiting:
            node = waiting.pop()
            waiting += reversed(node.named_children)
            if node.type == type:
                yield node


def _replaced(source: bytes, node: tree_sitter.Node, text: bytes) -> bytes:
    return source[: node.start_byte] + text + source[node.end_byte :]


def _language(path: str) -> Python | JavaScript:
    return Python() if path.endswith(".py") else JavaScript()
