"""What `submit` costs on click with a warm baseline, as a multiple of one plain run of its suite just after."""

import ast
import re
import statistics
import sys

from measure import SPECPROOF, report
from releases import REGISTRIES, Files, checkout_of, files_of

TARGET_RUNS = 1.5
ROUNDS = 5
BEFORE, AFTER = "8.3.1", "8.3.2"
CORE, TESTS = "src/click/core.py", "tests/test_options.py"
NEW_MODULE = {
    "src/click/plural.py": b'def of(n, noun):\n    return f"{n} {noun}" + "s" * (n != 1)\n',
    "tests/test_plural.py": b'from click import plural\n\ndef test_two():\n    assert plural.of(2, "a") == "2 as"\n',
}


def without_fix(before: Files, after: Files) -> Files:
    """The later release without its fix for options that have `is_flag=False` and a `flag_value`, or its tests."""
    broken, fixed = (re.search(rb"not self._flag_needs_value:\n.*", files[CORE])[0] for files in (before, after))
    lines = after[TESTS].splitlines(keepends=True)
    for test in reversed(ast.parse(after[TESTS]).body):
        is_new = isinstance(test, ast.FunctionDef) and f"def {test.name}(".encode() not in before[TESTS]
        if is_new and "is_flag=False" in ast.unparse(test):
            del lines[min(node.lineno for node in (test, *test.decorator_list)) - 1 : test.end_lineno]
    return {**after, CORE: after[CORE].replace(fixed, broken), TESTS: b"".join(lines)}


def measure(what: str, old: Files, change: Files) -> bool:
    with checkout_of(old, REGISTRIES["pypi"]) as checkout:
        project = checkout.project
        checkout.install(old, AFTER, [])
        project.run(SPECPROOF, "init", "--yes")
        project.run(SPECPROOF, "check")
        checkout.start(what)
        pairs = []
        for round in range(ROUNDS):
            # No run of an earlier round's change can be reused.
            checkout.hold({**old, **{path: text + b"# %d\n" % round for path, text in change.items()}})
            submit = project.run(SPECPROOF, "submit", "--json").cpu
            pairs.append((submit, project.run(".venv/bin/python", "-m", "pytest").cpu))
            checkout.take_back()
    ratios = [submit / suite for submit, suite in pairs]
    submit, suite = map(statistics.median, zip(*pairs, strict=True))
    print(f"{what}: the suite takes {suite:.1f} CPU seconds, submit {submit:.1f}")
    print(f"  the first submit, which also writes a workspace, took {ratios[0]:.2f} runs")
    return report(f"  median of {ROUNDS}", statistics.median(ratios), TARGET_RUNS, "runs")


def main() -> bool:
    before, after = (files_of(REGISTRIES["pypi"].download("click", version)) for version in (BEFORE, AFTER))
    fix = measure("A fix, with tests added to a file", without_fix(before, after), {p: after[p] for p in (CORE, TESTS)})
    return measure("A new module, with a new test file", after, NEW_MODULE) and fix


if __name__ == "__main__":
    sys.exit(not main())
