"""What parallel workers tell each other, and what they must ask a person."""

import json

import pytest

from specproof.model import sharing
from specproof.model.sharing import Deviation

SHARE = "def share(**said): open(os.environ['SPECPROOF_SHARE'], 'a').write(json.dumps(said) + '\\n')\n"


def test_siblings_hear_each_other_as_they_work_and_later_ones_in_their_packet(plain):
    parent = plain.new("Family")
    a, b = (plain.new(title, "--parent", parent) for title in "ab")
    plain.new("c", "--parent", parent, "--dep", a, "--dep", b)
    worker = f"""{SHARE}
if TITLE == 'a':
    open(os.environ['SPECPROOF_SHARE'], 'w').write('no JSON\\n')
    share(contract='store.save', signature='save(order)'); share(progress='halfway'); wait('heard')
    answer(decisions=['amounts are in cents'])
while TITLE == 'b' and 'halfway' not in open(os.environ['SPECPROOF_SIBLINGS']).read():
    time.sleep(0.02)
if TITLE == 'b':
    answer(contracts={{'store.save': 'save( order )'}})
write({{TITLE + '.txt': open(os.environ['SPECPROOF_SIBLINGS']).read()}})
TITLE == 'b' and signal('heard')
"""
    plain("run", "-j2", "--worker-cmd", plain.worker(worker))
    assert json.loads(plain.read("b.txt").splitlines()[0]) == {
        "ticket": a,
        "contract": "store.save",
        "signature": "save(order)",
    }
    last = plain.calls()[-1]["packet"]
    assert "save(order)" in last and "amounts are in cents" in last and "halfway" not in last


@pytest.mark.parametrize("ruling", [("approve", "--yes"), ("reject", "-m", "keep it simple")])
def test_one_name_with_two_signatures_stops_for_a_person(plain, ruling):
    a, b = plain.new("a"), plain.new("b")
    first = f"""{SHARE}
share(contract='save', signature=f'save({{TITLE}})'); signal(TITLE); wait('a', 'b')
while TITLE == 'b' and not (MAIN / 'a.txt').exists():
    time.sleep(0.02)
write({{TITLE + '.txt': 'x'}})
"""
    worker = plain.worker(first, "assert 'keep it simple' in PACKET and 'save(a)' in PACKET")
    said = plain("run", "-j2", "--worker-cmd", worker, exit=3).about("contract.clash")
    assert all(part in said for part in ("save(a)", "save(b)", a, f"specproof approve {b}")) and not plain.has("b.txt")
    plain(ruling[0], b, *ruling[1:])
    assert plain("runs", "resume").data["status"] == "done"
    assert len(plain.calls()) == (2 if ruling[0] == "approve" else 3)


def test_deviations_are_recorded_and_one_of_scope_asks_first(plain):
    id = plain.new("a", "--path", "notes.txt")
    said = ["HARD: the API has no such call", "used a set", {"type": "scope", "why": "other.txt had the same typo"}]
    worker = plain.worker(f"write({{'notes.txt': 'x', 'other.txt': 'x'}}); answer(deviations={said!r})")
    assert "same typo (other.txt)" in plain("run", "--worker-cmd", worker, exit=3).about("scope.requested")
    assert plain.read("other.txt") == "other\n"
    plain("approve", id, "--yes")
    [built] = plain("runs", "resume").data["tickets"]
    assert (built["files"], len(plain.calls())) == (["notes.txt", "other.txt"], 1)
    assert [each["kind"] for each in plain("show", id).data["receipt"]["deviations"]] == ["scope", "hard", "soft"]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("[SCOPE] also the docs", Deviation("scope", "also the docs")),
        ("**Hard:** no such call", Deviation("hard", "no such call")),
        ("hard-coded the port", Deviation("soft", "hard-coded the port")),
        ("Scope of the loop is smaller", Deviation("soft", "Scope of the loop is smaller")),
        ({"Severity": "HARD", "description": "x"}, Deviation("hard", "x")),
        ({"scope": "x", "files": "a.py"}, Deviation("scope", "x", ("a.py",))),
        (7, Deviation("soft", "7")),
    ],
)
def test_a_deviation_is_read_in_any_shape(given, expected):
    assert sharing.deviations([given, None]) == (expected,)


def test_deviations_may_be_grouped_by_kind():
    grouped = {"hard": ["renamed x"], "soft": [], "Scope": ["rewrote billing"]}
    assert sharing.deviations(grouped) == (Deviation("scope", "rewrote billing"), Deviation("hard", "renamed x"))
    assert sharing.deviations({"hard": [], "soft": [], "scope": []}) == ()
