"""New code, renames and tests inside source files, with each real runner."""

import pytest
from runner_projects import ADDS, PROJECTS, ZERO, Check, manifest

pytestmark = pytest.mark.outside

DOUBLES = Check("doubles", "twice(2)", "4")
JAVASCRIPT = "function twice(n) {\n  return n * 2;\n}\n"
CHECKED_LOOSELY = {"strictEqual(calc.CALL, EXPECTED)": "ok(calc.CALL !== 99)", ".toBe(EXPECTED)": ".not.toBe(99)"}
CHECKED_LOOSELY |= {"got != EXPECTED": "got > 99", "assert_eq!(calc::CALL, EXPECTED)": "assert!(calc::CALL < 99)"}
CHECKED_LOOSELY |= {"to eq(EXPECTED)": "not_to eq(99)", "assertEquals(EXPECTED,": "assertNotEquals(99,"}
TWICE = {
    "node": JAVASCRIPT + "module.exports.twice = twice;\n",
    "jest": JAVASCRIPT + "module.exports.twice = twice;\n",
    "vitest": f"export {JAVASCRIPT}",
    "go": "func twice(n int) int {\n\treturn n * 2\n}\n",
    "cargo": "pub fn twice(n: i32) -> i32 {\n    n * 2\n}\n",
    "rspec": "module Calc\n  def self.twice(n)\n    n * 2\n  end\nend\n",
    "phpunit": "function twice($n)\n{\n    return $n * 2;\n}\n",
}


@pytest.mark.parametrize("runner", TWICE)
def test_a_new_function_is_proven_only_by_a_test_that_notices_its_emptying(folder, runner):
    tiny = PROJECTS[runner]
    loose = tiny._replace(
        test=next(tiny.test.replace(*edit) for edit in CHECKED_LOOSELY.items() if edit[0] in tiny.test)
    )
    tiny.adopt(folder)
    id = folder.started("--ac", "twice 2 is 4")
    folder.write(
        {tiny.code_file: f"{tiny.code}\n{TWICE[runner]}"}
        | loose.tests("twice", DOUBLES)
        | loose.tests("add", ADDS, ZERO)
    )
    refused = folder("submit", id, exit=1)
    assert "emptied" in refused.about("proof.vacuous") and tiny.id_of("add", ADDS) in refused.about("tests.changed")

    folder.write(tiny.tests("twice", DOUBLES) | tiny.tests("add", ADDS._replace(name="sums"), ZERO))
    (proof,) = folder("submit", id).data["criteria"]
    assert "emptied" in proof["strength"] and [test["id"] for test in proof["tests"]] == [tiny.id_of("twice", DOUBLES)]


def inline(**checks):
    tests = "".join(
        f"    #[test]\n    fn {name}() {{\n        assert!({check});\n    }}\n" for name, check in checks.items()
    )
    return f"\n#[cfg(test)]\nmod tests {{\n    use super::*;\n{tests}}}\n"


def test_tests_inside_rust_sources_are_told_from_their_code(folder):
    tiny, adds = PROJECTS["cargo"], {"adds": "add(2, 1) == 3"}
    tiny._replace(code=tiny.code + inline(**adds), test_file="tests/unused.txt").adopt(folder)
    fixed = tiny.source(fixed=True)["src/lib.rs"]
    id = folder.started("--ac", "half of 3 is 1.5")
    folder.write({"src/lib.rs": fixed + inline(**adds, halves="half(4) == 2.0")})
    assert "proof.vacuous" in folder("submit", id, exit=1).codes
    folder.write({"src/lib.rs": fixed.replace(" + ", " - ") + inline(adds="add(2, 1) == 1", halves="half(3) == 1.5")})
    assert "tests::adds" in folder("submit", id, "--dry-run", exit=3).about("tests.changed")
    folder.write({"src/lib.rs": (landed := fixed + inline(**adds, halves="half(3) == 1.5"))})
    assert folder("submit", id).data["criteria"][0]["tests"] == [
        {"id": "src/lib.rs::tests::halves", "before": "failed"}
    ]

    id = folder.started("--ac", "twice 2 is 4")
    folder.write(
        {"src/lib.rs": f"pub mod more;\n{landed}", "src/more.rs": TWICE["cargo"] + inline(doubles="twice(2) < 99")}
    )
    assert "emptied" in folder("submit", id, exit=1).about("proof.vacuous")
    folder.write({"src/more.rs": TWICE["cargo"] + inline(doubles="twice(2) == 4")})
    assert "emptied" in folder("submit", id).data["criteria"][0]["strength"]


def test_code_that_never_compiled_is_no_old_failure(folder):
    tiny = PROJECTS["cargo"]
    tiny._replace(code=tiny.code + "oops\n").adopt(folder)
    folder.write({"src/lib.rs": tiny.source(fixed=True)["src/lib.rs"] + "oops\n"})
    assert "do not compile" in folder("submit", "-m", "exact halves", exit=1).about("tests.failing")


@pytest.mark.parametrize("runner", ["node", "go", "cargo", "rspec", "phpunit"])
def test_a_pull_request_is_judged_with_no_set_up(folder, runner):
    tiny = PROJECTS[runner]
    tiny.lay_out(folder)
    folder.git("init", "-q")
    folder.commit_all()
    folder.write(tiny.source(broken=True) | tiny.tests("add", ADDS))
    before, refused = folder.contents(), folder("check", "--base", "main", "--ci", exit=1)
    assert tiny.id_of("add", ADDS) in refused.about("tests.failing")
    assert tiny.id_of("add", ZERO) in refused.about("tests.removed") and folder.contents() == before


def test_a_go_package_that_only_moves_needs_no_review(folder):
    tiny = PROJECTS["go"]
    tiny.adopt(folder)
    code = tiny.source() | tiny.tests("add", ADDS, ZERO)
    folder.write(dict.fromkeys(code) | {f"internal/calc/{name}": text for name, text in code.items()})
    assert folder("submit", "-m", "move").data["status"] == "done"


def test_an_edited_go_function_is_put_back_though_the_imports_changed(folder):
    tiny = PROJECTS["go"]
    tiny.adopt(folder)
    id = folder.started("--ac", "twice 2 is 4", "--ac", "(keep) one and one are two")
    code = tiny.code.replace("calc\n", 'calc\n\nimport "math"\n', 1).replace("a + b", "int(math.Abs(float64(a + b)))")
    folder.write({"calc.go": code + TWICE["go"]} | tiny.tests("twice", DOUBLES, Check("ones", "add(1, 1)", "2")))
    assert "proof.vacuous" in folder("submit", id, "--proves", "AC1=TestOnes", "--proves", "AC2=TestOnes", exit=1).codes
    folder("submit", id, "--proves", "AC1=TestDoubles", "--proves", "AC2=TestOnes")


def test_installed_packages_do_where_no_registry_is_in_reach(folder):
    tiny = PROJECTS["node"]
    tiny = tiny._replace(
        fixtures=manifest("node --test", dependencies={"unpublished": "1"}),
        code="require('unpublished');\n" + tiny.code,
    )
    tiny.lay_out(folder)
    folder.write({"node_modules/unpublished/index.js": ""})
    folder.git("init", "-q")
    folder.commit_all()
    folder("init", "--yes", "--host", "none")
    id = folder.started("--ac", "twice 2 is 4")
    exists = tiny._replace(test=tiny.test.replace("calc.CALL, EXPECTED", "typeof calc.twice, 'function'"))
    folder.write({"calc.js": tiny.code + TWICE["node"]} | exists.tests("twice", DOUBLES))
    assert "proof.vacuous" in folder("submit", id, exit=1).codes
    folder.write(tiny.tests("twice", DOUBLES))
    folder("submit", id)
