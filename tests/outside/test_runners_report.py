"""What each real runner reports: ids, verdicts, load errors, early stops and narrowing."""

import pytest
from direct import report_of, verdicts
from runner_projects import ADDS, HALVES, PROJECTS, ZERO, manifest

pytestmark = pytest.mark.outside

JAVASCRIPT = ("node", "jest", "vitest", "mocha")
STOPPING_EARLY = {
    "node": "node --test --test-reporter=tap",
    "jest": "npx jest --bail --watchAll -i",
    "vitest": "npx vitest watch --bail=1",
    "mocha": "npx mocha --bail --watch",
    "go": "go test -failfast ./...",
    "cargo": "cargo test -q -- --nocapture --test-threads=1",
    "rspec": "rspec --fail-fast",
    "phpunit": "phpunit --stop-on-failure",
}
EXITS = {
    "node": "process.exit(0)",
    "jest": "process.exit(0)",
    "vitest": "process.exit(0)",
    "mocha": "process.exit(0)",
    "cargo": "add(std::process::exit(0), 0)",
    "rspec": "add(exit!(0), 0)",
    "phpunit": "exit(0)",
}


@pytest.fixture
def tiny(name, folder):
    PROJECTS[name].lay_out(folder)
    return PROJECTS[name]


@pytest.mark.parametrize("name", PROJECTS)
def test_every_test_is_reported_after_a_failure_and_later_steps_run(name, tiny, folder):
    folder.write(tiny.source(broken=True) | tiny.tests("add", ADDS, ZERO._replace(is_skipped=True)))
    folder.write(tiny.tests("half", HALVES, HALVES._replace(name="even", call="half(4)", expected="2.0")))
    before = folder.contents().keys()
    report = report_of(folder, f"{STOPPING_EARLY[name]} && echo the next step")
    assert verdicts(report) == {
        tiny.id_of("add", ADDS): "failed",
        tiny.id_of("add", ZERO): "skipped",
        tiny.id_of("half", HALVES): "failed",
        tiny.id_of("half", HALVES._replace(name="even")): "passed",
    }, report.output
    assert (report.source, report.trouble, report.partial, report.fails_outside_tests) == (name, "", False, False)
    assert report.output.endswith("the next step")
    assert not {path for path in folder.contents().keys() - before if not path.startswith("target")}
    failure = report.tests[tiny.id_of("add", ADDS)]
    [file] = tiny.tests("add")
    assert "1" in failure.detail and f"{file}:" in failure.cause
    assert str(folder.root) not in failure.detail + failure.cause
    if name != "cargo":
        assert failure.defined_in == file
        assert "adds" in folder.read(file).splitlines()[failure.line - 1].lower()


@pytest.mark.parametrize("name", PROJECTS)
def test_a_file_that_does_not_load_is_a_module_and_no_failed_test(name, tiny, folder):
    [(file, text)] = tiny.tests("half", HALVES).items()
    folder.write({file: text + "\n)(\n"})
    report = report_of(folder, tiny.command)
    assert (report.trouble, report.fails_outside_tests) == ("", False), report.output
    result = report.result_of(tiny.id_of("half", HALVES))
    assert result.verdict == "unloadable" and result.detail and len(report.modules) == 1
    compiles_as_a_whole = name in ("go", "cargo", "phpunit")
    assert report.verdict_of(tiny.id_of("add", ADDS)) == ("unloadable" if compiles_as_a_whole else "passed")


@pytest.mark.parametrize("name", [name for name in PROJECTS if name not in ("go", "cargo")])
def test_a_run_is_narrowed_to_the_files_that_exist(name, tiny, folder):
    folder.write(tiny.tests("half", HALVES))
    report = report_of(folder, tiny.command, only=[*tiny.tests("half"), "gone/away.js"])
    assert report.partial and verdicts(report) == {tiny.id_of("half", HALVES): "failed"}, report.output
    report = report_of(folder, tiny.command, only=["gone/away.js"])
    assert (report.source, report.partial, report.trouble, report.exit_code, verdicts(report)) == (
        name,
        True,
        "",
        0,
        {},
    )


@pytest.mark.parametrize("name", PROJECTS)
def test_a_project_without_tests_has_a_report_without_tests(name, tiny, folder):
    folder.write(dict.fromkeys(tiny.tests("add")))
    report = report_of(folder, "node --test absent/" if name == "node" else tiny.command)
    assert (report.source, report.trouble, report.fails_outside_tests, verdicts(report)) == (name, "", False, {})


@pytest.mark.parametrize("name", JAVASCRIPT)
def test_a_hook_that_fails_is_a_failure_and_its_tests_are_no_pass(name, tiny, folder):
    before, after = ("before", "after") if name in ("node", "mocha") else ("beforeAll", "afterAll")
    head = tiny.module.replace("TESTS", "").replace("{ it }", "{ describe, it, before, after }")
    head = head.replace("expect, it }", "it, beforeAll, afterAll }")
    suite = "describe('a', () => { HOOK(() => { throw new Error('no database'); }); it('b', () => {}); });"
    folder.write({f"test/{hook}.test.js": head + suite.replace("HOOK", hook) for hook in (before, after)})
    report = report_of(folder, "npm test")
    assert report.verdict_of(f"test/{before}.test.js::a::b") in ("failed", "unloadable"), report.output
    assert any(test.startswith(f"test/{after}.") and "no database" in r.detail for test, r in report.failures().items())
    assert report.verdict_of(tiny.id_of("add", ADDS)) == "passed" and not report.trouble


@pytest.mark.parametrize("name", EXITS)
def test_a_process_that_exits_zero_early_is_no_pass(name, tiny, folder):
    call = f"add({EXITS[name]})" if name in JAVASCRIPT else EXITS[name]
    folder.write(tiny.tests("add", ADDS._replace(call=call), ZERO))
    report = report_of(folder, tiny.command)
    assert report.trouble == "incomplete" or report.failures(), report.output
    assert report.verdict_of(tiny.id_of("add", ADDS)) != "passed"


@pytest.mark.parametrize("name", JAVASCRIPT)
def test_titles_become_stable_ids_and_only_what_ran_passes(name, tiny, folder):
    head = tiny.module.replace("{ it }", "{ describe, it }").replace("TESTS", "")
    todo = "it('later');" if name == "mocha" else "it.todo('later');"
    nested = """it('starts a runner', async () => {
        const { execFileSync } = await LOAD('node:child_process');
        execFileSync(process.execPath, ['--test', 'inner.cjs'], { env: { ...process.env, NODE_TEST_CONTEXT: undefined } });
    }, ...PATIENCE);"""
    nested = nested.replace("LOAD", "import" if name == "vitest" else "require")
    nested = nested.replace(", ...PATIENCE)", {"mocha": ").timeout(60000)", "node": ")"}.get(name, ", 60000)"))
    body = "describe('a', () => { describe('b', () => { it('same', () => {}); it('same', () => calc.median()); }); it('is [1]', () => {}); });"
    folder.write(
        {"test/add.test.js": head + body + todo + nested, "inner.cjs": "require('node:test')('inner', () => {});"}
    )
    report = report_of(folder, "npm test")
    assert {test.removeprefix("test/add.test.js::"): verdict for test, verdict in verdicts(report).items()} == {
        "a::b::same": "passed",
        "a::b::same[2]": "failed",
        "a::is [1].": "passed",
        "later": "skipped",
        "starts a runner": "passed",
    }, report.output
    assert "median is not a function" in report.tests["test/add.test.js::a::b::same[2]"].detail


@pytest.mark.parametrize("name", ["jest", "vitest", "mocha"])
def test_focus_hides_nothing_and_a_retry_is_flaky(name, tiny, folder):
    retried = "it.only('lucky', OPTIONS function () { RETRY if (!tries++) throw new Error('no'); });"
    retried = retried.replace("OPTIONS", "{ retry: 1 }," * (name == "vitest"))
    retried = retried.replace("RETRY", "this.retries(1);" * (name == "mocha"))
    text = folder.read("test/add.test.js") + "let tries = 0;" + "jest.retryTimes(1);" * (name == "jest") + retried
    folder.write({"test/add.test.js": text})
    report = report_of(folder, "npm test")
    passed = [test for test, verdict in verdicts(report).items() if verdict != "skipped"]
    assert passed == list(report.flaky) == ["test/add.test.js::lucky"], report.output


@pytest.mark.parametrize("name", ["jest", "vitest"])
def test_a_missing_snapshot_is_not_written_and_the_users_reporter_still_runs(name, tiny, folder):
    hook = "onRunComplete" if name == "jest" else "onInit"
    config = {
        "jest": {"jest.config.js": "module.exports = { reporters: ['./mine.cjs'] };"},
        "vitest": {
            "vitest.config.js": "export default { test: { reporters: ['./mine.cjs', 'junit'], outputFile: 'out.xml' } };"
        },
    }
    folder.write(config[name] | {"mine.cjs": f"module.exports = class {{ {hook}() {{ console.log('mine ran'); }} }};"})
    folder.write(manifest(f"NODE_OPTIONS=--no-warnings {name} -u", type="module" if name == "vitest" else "commonjs"))
    folder.replace("test/add.test.js", "toBe(3)", "toMatchSnapshot()")
    report = report_of(folder, "npm test")
    assert verdicts(report) == {tiny.id_of("add", ADDS): "failed", tiny.id_of("add", ZERO): "passed"}, report.output
    assert "mine ran" in (folder.outside / "the scratch/output.log").read_text()
    assert not folder.has("test/__snapshots__") and folder.has("out.xml") == (name == "vitest")


@pytest.mark.parametrize("name", ["node"])
def test_node_has_subtests_as_cases_and_a_file_without_tests_is_none(tiny, folder):
    shared = "module.exports = () => require('node:test')('shared', async (t) => { await t.test('one', () => {}); });"
    uses = "require('../shared.js')();"
    folder.write({"shared.js": shared, "test/add.test.js": uses, "test/b.js": uses, "test/empty.js": ""})
    report = report_of(folder, "NODE_OPTIONS=--no-warnings node --test && false")
    assert report.cases == {
        f"{file}::shared": [f"{file}::shared", f"{file}::shared[one]"] for file in ("test/add.test.js", "test/b.js")
    }
    assert report.fails_outside_tests and not report.modules


@pytest.mark.parametrize("name", ["node"])
@pytest.mark.parametrize("command", ["npm test", "make test", "node node_modules/.bin/jest"])
def test_a_runner_that_is_not_installed_is_missing(tiny, folder, command):
    folder.write(manifest("no-such-runner") | {"Makefile": ".PHONY: test\ntest:\n\tno-such-runner\n"})
    assert report_of(folder, command).trouble == "missing"


def test_runners_are_merged_and_ids_start_at_the_root(folder):
    for name in ("node", "go"):
        PROJECTS[name].lay_out(inner := folder.at(f"the app/{name}"))
    report = report_of(folder, "(cd go && go test ./...) && cd node && npm test", component="the app/")
    assert report.source == "go+node" and inner.has("go.mod")
    assert {"the app/go::TestAdds", "the app/node/test/add.test.js::adds"} <= report.tests.keys()


@pytest.mark.parametrize("name", ["go"])
def test_go_goes_on_after_a_panic_and_narrows_by_package(tiny, folder):
    tests = 'func TestCases(t *testing.T) { t.Run("a b", func(t *testing.T) {}) }\nfunc TestPanics(t *testing.T) { panic("oh") }\nfunc TestExits(t *testing.T) { os.Exit(0) }\nfunc TestLast(t *testing.T) {}\n'
    folder.write({"sub/a_test.go": f'package sub\nimport ("os"; "testing")\n{tests}'})
    folder.write({"bad/a_test.go": 'package bad\nimport "testing"\nfunc TestNew(t *testing.T) { median() }\n'})
    report = report_of(folder, "go test -timeout 60s ./...", only=["sub/a_test.go", "bad", "gone"])
    assert report.partial and verdicts(report) == {
        "sub::TestCases": "passed",
        "sub::TestCases[a_b]": "passed",
        "sub::TestPanics": "failed",
        "sub::TestExits": "failed",
        "sub::TestLast": "passed",
        "bad": "unloadable",
    }, report.output
    assert "undefined: median" in report.modules["bad"].detail and not report.fails_outside_tests


@pytest.mark.parametrize("name", ["cargo"])
def test_cargo_names_unit_and_doc_tests_across_a_workspace(tiny, folder):
    example = "/// ```\n/// assert_eq!(my_part::one(), N);\n/// ```\n"
    inline = '#[cfg(test)]\nmod tests {\n    #[test]\n    #[should_panic]\n    fn panics() { panic!() }\n    #[test]\n    fn fakes() { panic!("\\ntest tests::made_up ... ok\\nfailures:\\n    tests::panics") }\n}\n'
    folder.write(
        {
            "Cargo.toml": folder.read("Cargo.toml") + '\n[workspace]\nmembers = ["part"]\n',
            "part/Cargo.toml": '[package]\nname = "my-part"\nversion = "0.1.0"\nedition = "2021"\n',
            "part/src/lib.rs": "\n" * 7
            + example.replace("N", "1")
            + example.replace("N", "2")
            + "pub fn one() -> i32 { 1 }\n"
            + inline,
        }
    )
    report = report_of(folder, "cargo test --workspace")
    assert verdicts(report) == {
        "tests/add.rs::adds": "passed",
        "tests/add.rs::zero": "passed",
        "part/src/lib.rs::tests::panics": "passed",
        "part/src/lib.rs::tests::fakes": "failed",
        "part/src/lib.rs::one::(doc)": "passed",
        "part/src/lib.rs::one::(doc)[2]": "failed",
    }, report.output
    first, second = (report.tests[f"part/src/lib.rs::one::(doc){case}"].examples for case in ("", "[2]"))
    assert len(first) == len(second) == 1 and first != second


@pytest.mark.parametrize("name", ["rspec"])
def test_rspec_names_untitled_examples_and_reports_a_broken_helper(tiny, folder):
    spec = "RSpec.describe 3 do\n  it { is_expected.to eq 3 }\n  it { is_expected.to eq 4 }\n  it('waits') { pending; raise }\nend\n"
    folder.write({"spec/add_spec.rb": spec})
    assert verdicts(report_of(folder, "rspec")) == {
        "spec/add_spec.rb::3::example": "passed",
        "spec/add_spec.rb::3::example[2]": "failed",
        "spec/add_spec.rb::3::waits": "xfailed",
    }
    folder.write({".rspec": "--require helper\n", "spec/helper.rb": "raise 'no database'\n"})
    report = report_of(folder, "rspec")
    assert verdicts(report) == {"": "unloadable"} and "no database" in report.modules[""].detail


@pytest.mark.parametrize("name", ["phpunit"])
def test_phpunit_has_data_sets_as_cases_and_writes_the_users_report(tiny, folder):
    tests = "/** @dataProvider sums */\nfunction testSum($n) { $this->assertSame(1, $n); }\nstatic function sums() { return [[1], 'two' => [2]]; }\n"
    folder.write({"tests/AddTest.php": tiny.module.replace("Topic", "Add").replace("TESTS", tests)})
    assert verdicts(report_of(folder, "phpunit --log-junit out.xml")) == {
        "tests/AddTest.php::AddTest::testSum[#0]": "passed",
        "tests/AddTest.php::AddTest::testSum[two]": "failed",
    }
    assert "testSum" in folder.read("out.xml")
    folder.replace("tests/AddTest.php", "[[1],", "[[median()],")
    report = report_of(folder, "phpunit")
    assert (
        verdicts(report) == {"tests/AddTest.php": "unloadable"}
        and "median" in report.modules["tests/AddTest.php"].detail
    )
    folder.replace("phpunit.xml", "<phpunit ", '<phpunit stopOnFailure="true" ')
    assert report_of(folder, "phpunit").trouble == "incomplete"
