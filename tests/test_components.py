"""Monorepos, and what an edit reruns."""

import pytest
from scratch import BROKEN, CALC, FIXED, HALF_IS_EXACT, PROJECT, TEST_ADD, TEST_HALF, THE_FIX


def counting(name):
    return f"import os\n\nopen(os.path.expanduser('~/ran'), 'a').write('{name.upper()} ')\n"


def ran(project):
    log = project.outside / "ran"
    names = set(log.read_text().lower().split()) if log.exists() else set()
    log.unlink(missing_ok=True)
    return names


@pytest.fixture
def monorepo(make):
    files = {"README.md": "two parts\n"}
    for name in ("api", "web"):
        files |= {f"{name}/{path}": text for path, text in PROJECT.items()} | {
            f"{name}/tests/conftest.py": counting(name)
        }
    project = make(None, "--test", "", base=files)
    project.configure("components.api.test=python -m pytest", "components.web.test=python -m pytest")
    project("check")
    ran(project)
    return project


def test_only_the_component_that_changed_runs(monorepo):
    id = monorepo.started("--ac", HALF_IS_EXACT)
    monorepo.write({f"api/{path}": text for path, text in THE_FIX.items()})
    landed = monorepo("submit", id)
    assert landed.data["criteria"][0]["tests"] == [{"id": "api/tests/test_half.py::test_half", "before": "failed"}]
    assert monorepo("ship").data["tests"]["passed"] == 5 and ran(monorepo) == {"api"}

    monorepo.write({"README.md": "more\n", "web/README.md": "more\n"})
    assert monorepo("submit", "-m", "docs").data["verification"] == "no test is affected"
    assert monorepo("show", id).data["criteria"][0]["fresh"]
    monorepo("ship")
    assert not ran(monorepo)

    monorepo.write({"web/calc.py": BROKEN})
    assert "web/tests/test_add.py" in monorepo("submit", "-m", "break", exit=1).about("tests.failing")
    monorepo.write({"web/calc.py": CALC, "web/tests/test_add.py": TEST_ADD})
    assert "web/tests/test_add.py::test_zero" in monorepo("submit", "-m", "tidy", exit=3).about("tests.removed")


def test_a_component_that_names_another_runs_with_it(monorepo):
    monorepo.write({"web/tests/test_api.py": "def test_api():\n    assert '//' in open('../api/calc.py').read()\n"})
    monorepo("submit", "-m", "web reads api")
    monorepo.write({"api/calc.py": FIXED})
    assert "web/tests/test_api.py" in monorepo("submit", "-m", "change api", exit=1).about("tests.failing")


def test_needs_and_loose_files_rerun_a_component(monorepo):
    monorepo.configure("components.web.needs=api")
    for path, expected in (("web/calc.py", {"web"}), ("api/calc.py", {"api", "web"}), ("data/a.json", {"api", "web"})):
        ran(monorepo)
        monorepo.write({path: FIXED})
        monorepo("submit", "-m", "edit")
        assert ran(monorepo) == expected


def test_an_exit_code_in_one_component_weakens_only_its_own_proof(monorepo):
    monorepo.write({"cli/check.sh": "true\n"})
    monorepo.configure("components.cli.test=sh check.sh")
    monorepo("submit", "-m", "add a component")
    id = monorepo.started("--ac", HALF_IS_EXACT)
    monorepo.write({"api/calc.py": FIXED, "api/tests/test_half.py": TEST_HALF, "cli/check.sh": "false\n"})
    assert "fails in cli/" in monorepo("submit", id, exit=1).about("tests.failing")
    monorepo.write({"cli/check.sh": "true && true\n"})
    landed = monorepo("submit", id)
    assert (
        landed.data["criteria"][0]["strength"] == "failed before, passes now"
        and "in part" in landed.data["verification"]
    )
    monorepo("ship")


def test_taking_a_component_away_needs_a_person(monorepo):
    config = monorepo.read(".specproof/config.toml")
    monorepo.write({".specproof/config.toml": config[: config.index("[components.web]")], "web/calc.py": BROKEN})
    assert "components.web.test" in monorepo("submit", "-m", "tidy", exit=3).about("config.changed")


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ("[components.web]\ntests = 'make'", "no `tests`"),
        ("[components.web]\nneeds = ['app']", "no component 'app'"),
        ("[components.web]\nroot = '../web'", "inside the project"),
        ("[components.web]\ntest = 'make || true'", "cannot be trusted"),
        ("[component.web]\ntest = 'make'", "[components.NAME]"),
    ],
)
def test_a_faulty_component_is_named(plain, table, said):
    plain.write({".specproof/config.toml": f"{plain.read('.specproof/config.toml')}\n{table}\n"})
    assert said in plain("check", exit=1).about("config.malformed")


def test_a_readme_edit_reruns_nothing_unless_a_test_reads_it(make):
    project = make({"tests/conftest.py": counting("all"), "pyproject.toml": '[project]\nreadme = "README.md"\n'})
    ran(project)
    project.write({"README.md": "calc, twice\n", "docs/guide.md": "how\n"})
    assert project("submit", "-m", "docs").data["verification"] == "verified"
    project("ship")
    assert not ran(project)
    project.write({"tests/test_readme.py": "def test_readme():\n    assert 'calc' in open('README.md').read()\n"})
    project("submit", "-m", "test the readme")
    project.write({"README.md": "gone\n"})
    assert "test_readme" in project("submit", "-m", "docs", exit=1).about("tests.failing")


def test_code_with_the_name_of_a_document_is_code(make):
    project = make({"security.py": CALC, "tests/test_add.py": TEST_ADD.replace("calc", "security")})
    project.write({"security.py": BROKEN})
    assert "tests.failing" in project("submit", "-m", "tidy", exit=1).codes


def test_an_import_ties_components_even_once_its_target_is_gone(monorepo):
    uses = {
        "web/pytest.ini": "[pytest]\npythonpath = ../api/src\n",
        "web/tests/test_money.py": TEST_ADD.replace("calc", "money"),
    }
    monorepo.write(uses | {"api/src/money.py": CALC})
    monorepo("submit", "-m", "share money")
    monorepo.write({"api/src/money.py": None, "api/src/cash.py": CALC})
    assert "web/tests/test_money.py" in monorepo("submit", "-m", "rename", exit=1).about("tests.failing")


def test_a_new_package_whose_tests_nothing_runs_is_pointed_out(monorepo):
    monorepo.write({"billing/package.json": '{"scripts": {"test": "node --test"}}', "billing/a.test.js": ""})
    assert "components.billing.test=" in monorepo("submit", "-m", "add billing").about("tests.unrun")
    monorepo.write({"test_top.py": "def test_top():\n    pass\n"})
    assert monorepo("submit", "-m", "a test at the top").data["tests"] == {"passed": 5, "failed": 0, "skipped": 0}


def test_a_component_without_its_folder_holds_the_ship_until_it_is_removed(project):
    project.configure("components.api.test=python -m pytest")
    assert "no folder api/" in project("check", exit=1).about("config.invalid")
    project.configure("--reset", "components.api")
    project("check")
    assert "api" not in project.read(".specproof/config.toml")
