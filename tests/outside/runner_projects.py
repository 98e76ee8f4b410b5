"""The same tiny project for each test runner: `add` works and has two tests, and `half` rounds down by mistake."""

import json
import os
import shlex
import shutil
from pathlib import Path
from typing import NamedTuple

NODE_MODULES = Path(__file__).parent / "runners/node_modules"
LINK_MODULES = shlex.join(["ln", "-sfn", str(NODE_MODULES), "node_modules"])
IGNORED = "node_modules\ntarget/\n"


class Check(NamedTuple):
    """One test: `call` gives `expected`."""

    name: str
    call: str
    expected: str
    is_skipped: bool = False


ADDS, ZERO, HALVES = Check("adds", "add(2, 1)", "3"), Check("zero", "add(0, 0)", "0"), Check("halves", "half(3)", "1.5")


class Tiny(NamedTuple):
    runner: str
    """As `Report.source` names it."""
    programs: tuple[str, ...]
    command: str
    fixtures: dict[str, str]
    code_file: str
    code: str
    mistake: tuple[str, str]
    """The wrong text in `half`, and the right one."""
    test_file: str
    """`TOPIC` and `Topic` stand for `add` or `half`, here and below."""
    module: str
    """`TESTS` stands for the tests."""
    test: str
    skip: tuple[str, str]
    """The edit to a test that skips it."""
    id: str
    narrowing: dict[str, str]
    """Runner configuration that leaves out the tests of `add`."""
    setup: str = ""

    def tests(self, topic, *checks):
        """The test file on a topic."""
        texts = [
            (self.test.replace(*self.skip) if check.is_skipped else self.test)
            .replace("NAME", check.name)
            .replace("Name", check.name.title())
            .replace("CALL", check.call)
            .replace("EXPECTED", check.expected)
            for check in checks
        ]
        return {_about(topic, self.test_file): _about(topic, self.module).replace("TESTS", "\n".join(texts))}

    def id_of(self, topic, check):
        return _about(topic, self.id).replace("NAME", check.name).replace("Name", check.name.title())

    def source(self, *, fixed=False, broken=False):
        code = self.code.replace(*self.mistake) if fixed else self.code
        return {self.code_file: code.replace(" + ", " - ") if broken else code}

    def files(self):
        return {".gitignore": IGNORED} | self.fixtures | self.source() | self.tests("add", ADDS, ZERO)

    def lay_out(self, folder):
        equip(folder, *self.programs)
        folder.write(self.files())
        if self.setup:
            folder.must("sh", "-c", self.setup)

    def adopt(self, folder):
        """Makes the folder a committed specproof project."""
        self.lay_out(folder)
        folder.git("init", "-q")
        folder.commit_all("start")
        folder("init", "--yes", "--host", "none", "--test", self.command)
        folder.configure(f"workspace.setup={self.setup}")


def _about(topic, text):
    return text.replace("TOPIC", topic).replace("Topic", topic.title())


def equip(folder, *programs):
    """Puts programs on the scratch PATH, and fails if one is not installed."""
    for program in programs:
        found = shutil.which(program)
        assert found, f"{program} is not installed"
        first, _, rest = folder.env["PATH"].partition(os.pathsep)
        folder.env["PATH"] = os.pathsep.join([first, str(Path(found).parent), rest])
    # The home is a new one, and rustup keeps its toolchains in the real one.
    folder.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    # Shared by the tests of one session, since Go would build its standard library for each.
    folder.env["GOCACHE"] = str(folder.outside.parents[1] / "go-cache")
    folder.env |= {"npm_config_update_notifier": "false", "npm_config_offline": "true", "GOPROXY": "off"}


def manifest(script, **more):
    return {"package.json": json.dumps({"name": "calc", "scripts": {"test": script}, **more})}


_NODE = Tiny(
    runner="node",
    programs=("node", "npm"),
    command="npm test",
    fixtures=manifest("node --test"),
    code_file="calc.js",
    code="function add(a, b) {\n  return a + b;\n}\n\nfunction half(n) {\n  return Math.floor(n / 2);\n}\n\nmodule.exports = { add, half };\n",
    mistake=("Math.floor(n / 2)", "n / 2"),
    test_file="test/TOPIC.test.js",
    module="const { it } = require('node:test');\nconst assert = require('assert');\nconst calc = require('../calc.js');\n\nTESTS",
    test="it('NAME', () => {\n  assert.strictEqual(calc.CALL, EXPECTED);\n});\n",
    skip=("it(", "it.skip("),
    id="test/TOPIC.test.js::NAME",
    narrowing=manifest("node --test test/half.test.js"),
)
_JEST = _NODE._replace(
    runner="jest",
    fixtures=manifest("jest"),
    module="const calc = require('../calc.js');\n\nTESTS",
    test="it('NAME', () => {\n  expect(calc.CALL).toBe(EXPECTED);\n});\n",
    narrowing={"jest.config.js": "module.exports = { testPathIgnorePatterns: ['add.test'] };\n"},
    setup=LINK_MODULES,
)
PROJECTS = {
    "node": _NODE,
    "jest": _JEST,
    "vitest": _JEST._replace(
        runner="vitest",
        fixtures=manifest("vitest", type="module"),
        code=_NODE.code.replace("module.exports =", "export"),
        module="import { describe, expect, it } from 'vitest';\nimport * as calc from '../calc.js';\n\nTESTS",
        narrowing={"vitest.config.js": "export default { test: { include: ['test/half.test.js'] } };\n"},
    ),
    "mocha": _NODE._replace(
        runner="mocha",
        fixtures=manifest("mocha"),
        module=_NODE.module.partition("\n")[2],
        narrowing={".mocharc.json": '{"ignore": ["test/add.test.js"]}\n'},
        setup=LINK_MODULES,
    ),
    "go": Tiny(
        runner="go",
        programs=("go", "make"),
        command="make test",
        fixtures={"go.mod": "module example.com/calc\n\ngo 1.19\n", "Makefile": "test:\n\tgo test ./...\n"},
        code_file="calc.go",
        code="package calc\n\nfunc add(a, b int) int {\n\treturn a + b\n}\n\nfunc half(n int) float64 {\n\treturn float64(n / 2)\n}\n",
        mistake=("float64(n / 2)", "float64(n) / 2"),
        test_file="TOPIC_test.go",
        module='package calc\n\nimport "testing"\n\nTESTS',
        test='func TestName(t *testing.T) {\n\tif got := CALL; got != EXPECTED {\n\t\tt.Errorf("got %v", got)\n\t}\n}\n',
        skip=("\tif got", "\tt.Skip()\n\tif got"),
        id=".::TestName",
        narrowing={"Makefile": "test:\n\tgo test -run Halves ./...\n"},
    ),
    "cargo": Tiny(
        runner="cargo",
        programs=("cargo", "cc"),
        command="cargo test",
        fixtures={
            "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
            "Cargo.lock": '# This file is automatically @generated by Cargo.\n# It is not intended for manual editing.\nversion = 3\n\n[[package]]\nname = "calc"\nversion = "0.1.0"\n',
        },
        code_file="src/lib.rs",
        code="pub fn add(a: i32, b: i32) -> i32 {\n    a + b\n}\n\npub fn half(n: i32) -> f64 {\n    (n / 2) as f64\n}\n",
        mistake=("(n / 2) as f64", "n as f64 / 2.0"),
        test_file="tests/TOPIC.rs",
        module="TESTS",
        test="#[test]\nfn NAME() {\n    assert_eq!(calc::CALL, EXPECTED);\n}\n",
        skip=("#[test]", "#[test]\n#[ignore]"),
        id="tests/TOPIC.rs::NAME",
        narrowing={
            "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n\n[[test]]\nname = "add"\ntest = false\n'
        },
    ),
    "rspec": Tiny(
        runner="rspec",
        programs=("rspec",),
        command="rspec",
        fixtures={".rspec": "--order random\n"},
        code_file="lib/calc.rb",
        code="module Calc\n  def self.add(a, b)\n    a + b\n  end\n\n  def self.half(n)\n    n / 2\n  end\nend\n",
        mistake=("n / 2", "n / 2.0"),
        test_file="spec/TOPIC_spec.rb",
        module='require "calc"\n\nRSpec.describe Calc do\nTESTSend\n',
        test='  it "NAME" do\n    expect(Calc.CALL).to eq(EXPECTED)\n  end\n',
        skip=("  it ", "  xit "),
        id="spec/TOPIC_spec.rb::Calc::NAME",
        narrowing={".rspec": "--exclude-pattern spec/add_spec.rb\n"},
    ),
    "phpunit": Tiny(
        runner="phpunit",
        programs=("phpunit",),
        command="phpunit",
        fixtures={
            "phpunit.xml": '<phpunit bootstrap="src/calc.php"><testsuites><testsuite name="all"><directory>tests</directory></testsuite></testsuites></phpunit>\n'
        },
        code_file="src/calc.php",
        code="<?php\n\nfunction add($a, $b)\n{\n    return $a + $b;\n}\n\nfunction half($n)\n{\n    return intdiv($n, 2);\n}\n",
        mistake=("intdiv($n, 2)", "$n / 2"),
        test_file="tests/TopicTest.php",
        module="<?php\n\nclass TopicTest extends PHPUnit\\Framework\\TestCase\n{\nTESTS}\n",
        test="    public function testName()\n    {\n        $this->assertEquals(EXPECTED, CALL);\n    }\n",
        skip=("$this->", "$this->markTestSkipped();\n        $this->"),
        id="tests/TopicTest.php::TopicTest::testName",
        narrowing={
            "phpunit.xml": '<phpunit bootstrap="src/calc.php"><testsuites><testsuite name="all"><file>tests/HalfTest.php</file></testsuite></testsuites></phpunit>\n'
        },
    ),
}
