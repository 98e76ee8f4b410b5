"""Reading errors and coverage in the forms that tools give them."""

import json

import pytest

from specproof.model import findings, lint_config
from specproof.model.findings import Diagnostic
from specproof.toolchains import coverage, diagnostics
from specproof.toolchains.locator import Locator

# Each output has one error, on line 3 of app/src/a.EXT. ROOT stands for the place, and the tool ran in app/.
OUTPUTS = {
    "ruff": ("py", "F401", "`os` imported but unused", "F401 [*] `os` imported but unused\n --> src/a.py:3:8\n  |\n3 | x = 'b.py:1: no'\n  |\nhelp: Remove it\n\nFound 1 error."),
    "ruff, on syntax": ("py", "invalid-syntax", "Expected a name", "invalid-syntax: Expected a name\n --> src/a.py:3:5"),
    "flake8": ("py", "E225", "missing whitespace", "/lib/x.py:9: DeprecationWarning: old\n./src/a.py:3:6: E225 missing whitespace"),
    "pylint": ("py", "W0612", "Unused variable 'x' (unused-variable)", "****** Module a\nsrc/a.py:3:4: W0612: Unused variable 'x' (unused-variable)"),
    "mypy": ("py", "", "Bad return  [return-value]", "src/a.py:3: error: Bad return  [return-value]\nsrc/a.py:3: note: See the docs\nsrc/a.py:4:2: note: here"),
    "pyright": ("py", "", "No x (reportUndefinedVariable)", "ROOT/app/src/a.py\n  ROOT/app/src/a.py:3:17 - error: No x (reportUndefinedVariable)\n  ROOT/app/src/a.py:4:1 - warning: Odd"),
    "tsc": ("ts", "TS2306", "File 'app/b.ts' is not a module.", "src/a.ts(3,7): error TS2306: File 'ROOT/app/b.ts' is not a module.\n  More about it."),
    "tsc, pretty": ("ts", "TS2304", "No x.", "\x1b[96msrc/a.ts\x1b[0m:\x1b[93m3\x1b[0m:7 - \x1b[91merror\x1b[0m TS2304: No x."),
    "tsc, under turbo": ("ts", "TS2304", "No x.", "web:typecheck: src/a.ts(3,7): error TS2304: No x."),
    "eslint": ("js", "no-undef", "'x'  is not defined", "\nROOT/app/src/a.js\n  2:7  warning  Use ===  eqeqeq\n  3:1  error    'x'  is not defined    no-undef\n\n✖ 2 problems"),
    "biome": ("js", "lint/suspicious/noDebugger", "No debugger.", "src/a.js:3:15 lint/suspicious/noDebugger  FIXABLE  ━━━━\n\n  \u00d7 No debugger.\n\n  i It pauses.\ncheck ━━━━\n\n  \u00d7 Some errors were emitted."),
    "go vet": ("go", "", "undeclared name: x", "# example.test/m/src\nvet: src/a.go:3:11: undeclared name: x"),
    "golangci-lint": ("go", "", "printf: wrong type (govet)", "src/a.go:3:23: printf: wrong type (govet)\nfunc F() {}\n   ^\n1 issues:"),
    "cargo": ("rs", "E0308", "mismatched types expected `i32`, found `&str`", "error[E0308]: mismatched types\n --> src/a.rs:3:18\n  |\n  |    ---  ^^^ expected `i32`, found `&str`\nnote: defined here\n --> src/a.rs:1:1\nwarning: unused\n --> src/a.rs:9:1\nerror: could not compile `m`"),
    "rubocop": ("rb", "Style/Quotes", "Prefer single.", "src/a.rb:3:7: C: [Correctable] Style/Quotes: Prefer single.\n  x = 1\n  ^"),
    "phpstan": ("php", "", "Method f() should return int but returns string.", " ------ ----\n  Line   a.php (in context of class B)  \n ------ ----\n  :3     Method f() should return int  \n         but returns string.\n         🪪  return.type\n ------ ----"),
    "php -l": ("php", "", "Unclosed '('", "PHP Parse error:  Unclosed '(' in src/a.php on line 3\nErrors parsing src/a.php"),
    "dart": ("dart", "unused_import", "Unused import.", "warning - src/a.dart:3:8 - Unused import. - unused_import\n   info - src/a.dart:4:1 - Odd. - odd"),
    "flutter": ("dart", "unused_import", "Unused import", "warning • Unused import • src/a.dart:3:8 • unused_import"),
    "dotnet": ("cs", "CS0103", "No x", "ROOT/app/src/a.cs(3,36): error CS0103: No x [ROOT/app/a.csproj]\nBuild FAILED.\n" * 2),
    "javac": ("java", "", "cannot find symbol variable x", "src/a.java:3: error: cannot find symbol\n  return x;\n  ^\n  symbol:   variable x\n1 error"),
    "maven": ("java", "", "cannot find symbol", "[ERROR] ROOT/app/src/a.java:[3,9] cannot find symbol\n[INFO] 1 error\n" * 2),
    "gradle, on kotlin": ("kt", "", "Unresolved reference: x", "w: file://ROOT/app/src/a.kt:1:1 Odd\ne: file://ROOT/app/src/a.kt:3:5 Unresolved reference: x"),
    "sbt": ("scala", "", "not found: value x", "[warn] ROOT/app/src/a.scala:1:1: odd\n[error] ROOT/app/src/a.scala:3:5: not found: value x"),
    "scala 3": ("scala", "E007", "Type Mismatch Error", "-- [E007] Type Mismatch Error: src/a.scala:3:24 -------"),
    "swift": ("swift", "", "cannot find 'x' in scope", "ROOT/app/src/a.swift:3:5: error: cannot find 'x' in scope\nROOT/app/src/a.swift:4:5: warning: odd"),
}  # fmt: skip


@pytest.fixture
def read(tmp_path):
    def read(output, *paths, kind="code", command=""):
        (tmp_path / "log").write_text(output.replace("ROOT", str(tmp_path)) + "\n", encoding="utf-8")
        return diagnostics.read(tmp_path / "log", kind, Locator(tmp_path, "app/", paths), command)

    return read


@pytest.mark.parametrize("tool", OUTPUTS)
def test_each_tools_error_is_read_once_with_its_path_from_the_projects_root(read, tool):
    suffix, rule, message, output = OUTPUTS[tool]
    found = read(output, f"app/src/a.{suffix}")
    assert found.errors == [Diagnostic(f"app/src/a.{suffix}", 3, rule, message)] and found.explains_failure


@pytest.mark.parametrize(
    "output",
    [
        "would reformat ROOT/app/a.go",
        "[warn] a.go\n[warn] Code style issues found in the above file.",
        "Changed a.go",
        "Diff in ROOT/app/a.go:1:\nDiff in ROOT/app/a.go:9:",
        "a.go",
    ],
)
def test_a_file_that_a_formatter_lists_is_one_error(read, output):
    assert read(output, "app/a.go").errors == [Diagnostic("app/a.go", 0, "", "is not formatted")]


def test_warnings_count_only_where_they_are_what_fails_the_command(read):
    output = OUTPUTS["eslint"][-1]
    assert len(read("> eslint . --max-warnings 0\n" + output, "app/src/a.js").errors) == 2
    assert [error.rule for error in read(output.partition("  3:1")[0], "app/src/a.js").errors] == ["eqeqeq"]


@pytest.mark.parametrize(
    "output",
    [
        "a.py:1: error: Expected a name  [syntax]\nFound 1 error in 1 file (errors prevented further checking)",
        "a.py:1:1: F401 unused\nTraceback (most recent call last):",
        "a.py:1:1: F401 unused\nsh: 1: mypy: not found",
        "a.py:1:1: F401 unused\nDiagnostics not shown: 4.",
        "/usr/lib/tool.rb:12: stack level too deep",
        "x" * 3_000_000,
    ],
    ids=range(6),
)
def test_a_tool_that_crashed_or_stopped_early_has_not_explained_its_failure(read, output):
    found = read(output, "app/a.py")
    assert not found.explains_failure and found.other_output


@pytest.mark.parametrize(
    ("output", "changes", "advice"),
    [
        ("Migrations for 'shop':\n  shop/migrations/0002_b.py\n    + Create model B\n    - Add field n to item", ["shop Create model B", "shop Add field n to item"], "makemigrations"),
        ("FAILED: New upgrade operations detected: [('add_column', 't', Column('b')), [('modify_type', 't', 'a')]]", ["('add_column', 't', Column('b'))", "('modify_type', 't', 'a')"], "--autogenerate"),
        ("[+] Added tables\n  - U\n\n[*] Changed the `T` table\n  [+] Added column `b`\n\n[*] Redefined table `V`", ["Added tables U", "Changed the `T` table Added column `b`", "Redefined table `V`"], "migrate dev"),
        ("You have 1 pending migration:\n  20240201000000 AddU", ["pending migration AddU"], "db:migrate"),
        ("FAILED: Target database is not up to date.", [], "upgrade head"),
    ],
)  # fmt: skip
def test_drift_is_read_change_by_change_and_told_from_a_missing_database(read, output, changes, advice):
    found = read(output, kind="schema")
    assert [error.describe() for error in found.errors] == changes
    assert advice in found.advice and found.lacks_database == (not changes)


def test_errors_are_counted_by_file_rule_and_message():
    def error(file, line, message="f is already defined on line 1"):
        return Diagnostic(file, line, "R", message)

    old = findings.tolerated([error("a", 2), error("b", 2)])
    assert findings.beyond(old, [error("a", 9, "f is already defined on line 8")]) == []
    assert findings.beyond(old, [error("a", 2), error("a", 5)]) == [error("a", 5)]
    assert findings.beyond(old, [error("c", 2)], (), bool) == [error("c", 2)]
    assert findings.beyond(old, [error("c", 2), error("d", 2)], {"b"}, bool) == [error("d", 2)]


def test_old_settings_come_back_and_new_dependencies_stay():
    old, new = ({"scripts": {"lint": lint, "dev": lint}, "dependencies": {lint: "1"}} for lint in ("a", "b"))
    restored = lint_config.with_old_settings(
        "package.json", "npm run lint", *(json.dumps(m).encode() for m in (old, new))
    )
    assert json.loads(restored) == {"scripts": {"lint": "a", "dev": "b"}, "dependencies": {"b": "1"}}
    project = b"[project]\nname = 'b'  # kept\n"
    assert lint_config.with_old_settings("pyproject.toml", "mypy", b"", project) is project
    assert b"ignore" not in lint_config.with_old_settings("pyproject.toml", "mypy", None, b"[tool.mypy]\nignore = 1")
    command = "python tools/lint.py --rules=rules.js src/a.py && make style"
    paths = ["app/tools/lint.py", "app/rules.js", "app/Makefile", "ruff.toml", "app/src/a.py", "other/ruff.toml"]
    assert [path for path in paths if lint_config.configures(path, command, "app/")] == paths[:4]


def istanbul(*counts):
    statements = {str(key): {"start": {"line": key + 1}, "end": {"line": key + 1}} for key in range(len(counts))}
    return json.dumps({"ROOT/app/src/p/a.rb": {"statementMap": statements, "s": dict(enumerate(counts))}})


# In each, line 1 of app/src/p/a.rb ran and line 2 did not.
REPORTS = {
    "lcov": "TN:\nSF:src/p/a.rb\nDA:1,4\nDA:2,0\nend_of_record\n",
    "go": "mode: set\nexample.test/m/src/p/a.rb:1.2,1.9 1 1\nexample.test/m/src/p/a.rb:1.9,2.9 1 0\nexample.test/m/src/p/a.rb:3.1,3.2 0 0\n",
    "cobertura": '<?xml version="1.0" ?><coverage line-rate="0.5"><sources><source>ROOT/app/src</source></sources><packages><package name="p"><classes><class filename="p/a.rb"><lines><line number="1" hits="1"/><line number="2" hits="0"/></lines></class></classes></package></packages></coverage>',
    "jacoco": '<?xml version="1.0"?><!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd"><report name="m"><package name="p"><class name="p/a"/><sourcefile name="a.rb"><line nr="1" mi="1" ci="3"/><line nr="2" mi="2" ci="0"/></sourcefile></package></report>',
    "clover": '<coverage generated="1"><project><file name="ROOT/app/src/p/a.rb"><class name="A"/><line num="1" type="stmt" count="2"/><line num="2" type="stmt" count="0"/></file></project></coverage>',
    "simplecov": '{"RSpec": {"coverage": {"ROOT/app/src/p/a.rb": {"lines": [1, 0, null]}}, "timestamp": 1}}',
    "simplecov's formatter": '{"meta": {}, "coverage": {"ROOT/app/src/p/a.rb": {"lines": [1, 0, "ignored"]}}}',
    "istanbul": istanbul(1, 0),
    "coverage.py": '{"meta": {}, "files": {"src/p/a.rb": {"executed_lines": [1], "missing_lines": [2]}}}',
}


@pytest.mark.parametrize("format", REPORTS)
def test_each_coverage_format_is_read_and_a_cut_report_is_not(tmp_path, format):
    report, locator = tmp_path / "report", Locator(tmp_path, "app/", ["app/src/p/a.rb", "app/src/q/a.rb"])
    text = REPORTS[format].replace("ROOT", str(tmp_path))
    report.write_text(text)
    assert coverage.read([report], locator) == {"app/src/p/a.rb": findings.Coverage({1}, {2})}
    report.write_text(text[:-6])
    assert coverage.read([report], locator) is None
