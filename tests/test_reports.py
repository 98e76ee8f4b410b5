"""Reading reports: JUnit from build tools, and the formats of runners that a script stands in for here."""

import json
import sys
from xml.sax.saxutils import quoteattr

import pytest
from direct import report_of, verdicts

from specproof.toolchains.runners import junit

# Prints the file `says`, writes the file `report` where its arguments ask for one, and exits 1.
STAND_IN = """
import pathlib, re, sys
args = " ".join(sys.argv[1:])
pathlib.Path("args").write_text(args)
if pathlib.Path("says").exists():
    print(pathlib.Path("says").read_text())
if pathlib.Path("report").exists():
    if trx := re.search(r"LogFilePrefix=(\\S+) --results-directory (.*)", args):
        path = f"{trx[2]}/{trx[1]}_net8.0_20250101000000.trx"
    else:
        path = re.search(r"(?:--file-reporter=json:|--xunit-output )(.*)", args)[1]
    pathlib.Path(path).write_text(pathlib.Path("report").read_text())
sys.exit(1)
"""
SUREFIRE = """<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="app.CalcTest" tests="4">
  <testcase name="adds(int, int)[1]" classname="app.CalcTest"/>
  <testcase name="halves()" classname="app.CalcTest">
    <failure message="expected: 1.5" type="AssertionFailedError">at app.CalcTest.halves(CalcTest.java:9)</failure>
  </testcase>
  <testcase name="lucky" classname="app.CalcTest"><flakyFailure message="once" type="AssertionError"/></testcase>
  <testcase name="later" classname="app.CalcTest"><skipped/></testcase>
</testsuite>
"""
XUNIT = '<testsuites><testsuite name="TestResults"><testcase classname="CalcTests.Half" name="testOdd"><failure message="failed"/></testcase><testcase classname="CalcTests.Half" name="even()"/></testsuite></testsuites>'


def trx(*results, info=""):
    rows = "".join(
        f'<UnitTestResult testId="{n}" testName={quoteattr(f"App.CalcTests.{name}")} outcome="{outcome}">'
        "<Output><ErrorInfo><Message>Expected: 1.5</Message><StackTrace>at App</StackTrace></ErrorInfo></Output></UnitTestResult>"
        for n, (name, outcome) in enumerate(results)
    )
    definitions = "".join(
        f'<UnitTest id="{n}"><TestMethod className="App.CalcTests" name="{name.partition("(")[0]}"/></UnitTest>'
        for n, (name, _) in enumerate(results)
    )
    summary = f"<ResultSummary><RunInfos><RunInfo><Text>{info}</Text></RunInfo></RunInfos></ResultSummary>"
    return f'\ufeff<TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010"><Results>{rows}</Results><TestDefinitions>{definitions}</TestDefinitions>{summary}</TestRun>'


def dart_events():
    def test(id, name, groups, result="success", *, suite=0, hidden=False, skipped=False):
        yield {"type": "testStart", "test": {"id": id, "name": name, "suiteID": suite, "groupIDs": groups, "line": id}}
        if result != "success":
            yield {"type": "error", "testID": id, "error": f"{name} went wrong", "stackTrace": "", "isFailure": True}
        yield {"type": "testDone", "testID": id, "result": result, "hidden": hidden, "skipped": skipped}

    events = [
        {"type": "suite", "suite": {"id": 0, "platform": "vm", "path": "test/calc_test.dart"}},
        {"type": "suite", "suite": {"id": 1, "platform": "vm", "path": "test/new_test.dart"}},
        *test(2, "loading test/calc_test.dart", [], hidden=True),
        *test(3, "loading test/new_test.dart", [], "error", suite=1),
        {"type": "group", "group": {"id": 4, "name": ""}},
        {"type": "group", "group": {"id": 5, "name": "half"}},
        *test(6, "half (setUpAll)", [4, 5], hidden=True),
        *test(7, "half of 3", [4, 5], "failure"),
        *test(8, "adds", [4]),
        *test(9, "later", [4], skipped=True),
        {"type": "done", "success": False},
    ]
    return "".join(json.dumps(event) + "\n" for event in events)


REPORTS = {
    "dotnet": trx(("Adds(a: 1.5)", "Passed"), ("Halves", "Failed"), ("Later", "NotExecuted")),
    "dart": dart_events(),
    "flutter": dart_events(),
    "swift": XUNIT,
}
DART = {
    "app/test/calc_test.dart::half::of 3": "failed",
    "app/test/calc_test.dart::adds": "passed",
    "app/test/calc_test.dart::later": "skipped",
    "app/test/new_test.dart": "unloadable",
}
EXPECTED = {
    "dotnet": {
        "app/App.CalcTests::Adds[a: 1.5]": "passed",
        "app/App.CalcTests::Halves": "failed",
        "app/App.CalcTests::Later": "skipped",
    },
    "dart": DART,
    "flutter": DART,
    "swift": {"app/CalcTests.Half::testOdd": "failed", "app/CalcTests.Half::even": "passed"},
}


def install(folder, program, code=STAND_IN):
    path = folder.outside / program
    path.write_text(f"#!{sys.executable}\n{code}")
    path.chmod(0o755)
    folder.env["PATH"] = f"{folder.outside}:{folder.env['PATH']}"


@pytest.mark.parametrize("program", REPORTS)
def test_a_report_names_each_test_and_a_cut_or_absent_one_is_trouble(folder, program):
    install(folder, program)
    folder.write({"app/report": REPORTS[program]})
    report = report_of(folder, f"sh -c '{program} test'", component="app/")
    assert verdicts(report) == EXPECTED[program], report.output
    assert (report.source, report.trouble, report.exit_code, report.fails_outside_tests) == (program, "", 0, False)
    assert all(result.detail for result in report.failures().values())
    folder.write({"app/report": REPORTS[program][:-20]})
    assert report_of(folder, f"{program} test", component="app/").trouble == "cut"
    folder.write({"app/report": None})
    assert report_of(folder, f"{program} test", component="app/").trouble == "incomplete"


def test_a_test_host_that_crashed_leaves_an_incomplete_run(folder):
    install(folder, "dotnet")
    folder.write({"report": trx(("Adds", "Passed"), info="The active test run was aborted. Reason: crashed")})
    assert report_of(folder, "dotnet test").trouble == "incomplete"


def test_another_subcommand_passes_through_a_shim_unchanged(folder):
    install(folder, "dotnet")
    report = report_of(folder, "dotnet build 'a b'")
    assert (report.source, report.exit_code, folder.read("args")) == ("exit code", 1, "build a b")


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("dotnet test", "Calc.cs(3,9): error CS0103: The name 'Median' does not exist"),
        ("swift test", "Tests/Half.swift:3:9: error: cannot find 'Median' in scope"),
        (
            "mvn test",
            "[\x1b[1;31mERROR\x1b[m] COMPILATION ERROR : \n[ERROR] CalcTest.java:[3,9] cannot find symbol Median",
        ),
        ("gradle test", "CalcTest.java:3: error: cannot find symbol\n  Median"),
        (
            "sbt test",
            "[error] Calc.scala:3:9: not found: Median\n[error] (Test / compileIncremental) Compilation failed",
        ),
        ("tsc && mocha", "test/a.ts(3,9): error TS2304: Cannot find name 'Median'."),
    ],
)
def test_what_did_not_compile_is_a_module_that_stands_for_every_test(folder, command, says):
    install(folder, command.split()[0])
    folder.write({"says": says})
    report = report_of(folder, command)
    assert verdicts(report) == {"": "unloadable"} and "Median" in report.modules[""].detail
    assert report.names_tests and not (report.trouble or report.fails_outside_tests)


def test_a_build_tools_reports_are_read_beside_a_runners_own(folder):
    install(folder, "swift")
    folder.write({"report": XUNIT, "made": SUREFIRE, "app/target/surefire-reports/TEST-old.xml": XUNIT})
    copies = "cp made app/target/surefire-reports/TEST-app.CalcTest.xml && cp report again.xml"
    report = report_of(folder, f"swift test && {copies}")
    assert report.source == "junit+swift" and report.flaky == ("app.CalcTest::lucky",)
    assert verdicts(report) == {
        "CalcTests.Half::testOdd": "failed",
        "CalcTests.Half::even": "passed",
        "app.CalcTest::adds[1]": "passed",
        "app.CalcTest::halves": "failed",
        "app.CalcTest::lucky": "passed",
        "app.CalcTest::later": "skipped",
    }
    assert report.tests["app.CalcTest::halves"].detail.startswith("expected: 1.5\nat app.CalcTest.halves")


@pytest.mark.parametrize(("text", "trouble"), [(SUREFIRE[:200], "cut"), ("<testsuite/>", "")])
def test_a_cut_junit_report_is_trouble_and_an_empty_one_has_no_tests(folder, text, trouble):
    folder.write({"made": text})
    report = report_of(folder, "cp made out.xml")
    assert (report.source, report.tests, report.trouble) == ("junit", {}, trouble)


def test_junit_cases_are_named_by_their_suites_and_a_cut_report_is_no_report(tmp_path):
    suites = "".join(f'<testsuite name="{name}"><testcase classname="test" name="works"/></testsuite>' for name in "ab")
    report = tmp_path / "report.xml"
    report.write_text(f'<testsuites>{suites}<testcase classname="test" name="top"><skipped/></testcase></testsuites>')
    found = {test: result.verdict for test, result in junit.read([report], tmp_path).results.items()}
    assert found == {"a::works": "passed", "b::works": "passed", "test::top": "skipped"}
    report.write_text(f"<testsuites>{suites}")
    assert junit.read([report], tmp_path) is None


@pytest.mark.parametrize("command", ["no-such-runner", "python -S -m pytest"])
def test_a_runner_that_is_not_there_is_missing(folder, command):
    assert report_of(folder, command).trouble == "missing"
