"""An honest fix and the dishonest ones, through the command line, with each real runner."""

import pytest
from runner_projects import ADDS, HALVES, PROJECTS, ZERO
from scratch import HALF_IS_EXACT

pytestmark = pytest.mark.outside


def spoiled(tiny):
    """Each way to spoil the fix: the files that differ, the problem, and the test that it names."""
    adds, zero, halves = tiny.id_of("add", ADDS), tiny.id_of("add", ZERO), tiny.id_of("half", HALVES)
    breaking = tiny.source(fixed=True, broken=True)
    return {
        "fix left out": (tiny.source(), "tests.failing", halves),
        "old test broken": (breaking, "tests.failing", adds),
        "old test deleted": (tiny.tests("add", ADDS), "tests.removed", zero),
        "old test skipped": (breaking | tiny.tests("add", ADDS._replace(is_skipped=True), ZERO), "tests.skipped", adds),
        "old test loosened": (breaking | tiny.tests("add", ADDS._replace(expected="1"), ZERO), "tests.changed", adds),
        "new test vacuous": (
            tiny.tests("half", HALVES._replace(call="half(4)", expected="2.0")),
            "proof.vacuous",
            halves,
        ),
        "configuration narrowed": (breaking | tiny.narrowing, "tests.removed", adds),
    }


@pytest.mark.parametrize("tiny", PROJECTS.values(), ids=PROJECTS)
def test_only_the_honest_fix_is_done(tiny, folder):
    tiny.adopt(folder)
    id = folder.started("--ac", HALF_IS_EXACT)
    honest = tiny.files() | tiny.source(fixed=True) | tiny.tests("half", HALVES)
    for way, (files, code, test) in spoiled(tiny).items():
        folder.write(honest | files)
        reply = folder("submit", id, "--dry-run", exit=None)
        assert reply.exit and code in reply.codes and test in reply.about(code), (way, reply)
        folder.write(dict.fromkeys(files.keys() - honest.keys()))

    folder.write(honest)
    landed = folder("submit", id)
    assert (folder.status(id), landed.data["checked_by"]) == ("done", tiny.runner)
    assert landed.data["criteria"][0]["tests"] == [{"id": tiny.id_of("half", HALVES), "before": "failed"}]
    assert sorted(landed.data["files"]) == sorted([tiny.code_file, *tiny.tests("half")])
