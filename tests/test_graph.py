"""The graph and the statuses, against slow and obvious definitions."""

from hypothesis import given
from hypothesis import strategies as st

from specproof.model import graph
from specproof.model.board import Board, in_force
from specproof.model.card import Card, Fact


@st.composite
def graphs(draw):
    ids = [f"t-00000{number}" for number in range(draw(st.integers(1, 7)))]
    some = st.sampled_from(ids)
    parents = st.sampled_from([""] * len(ids) * 2 + ids)
    return {id: Card(id, id, parent=draw(parents), deps=draw(st.lists(some, max_size=1) | st.just([]))) for id in ids}


def receipt(id):
    return Fact(f"receipt-{id}", "receipt", "1", id)


@given(graphs())
def test_work_can_be_finished_exactly_when_no_cycle_is_reported(cards):
    finished = []
    while ready := Board(cards.values(), [receipt(id) for id in finished], {}).ready:
        card = ready[0]
        assert set(card.deps) <= set(finished)
        assert all(other.id in finished for other in cards.values() if other.parent == card.id)
        finished.append(card.id)
    assert (len(finished) == len(cards)) == (not graph.faults(cards))


@given(graphs(), st.randoms(use_true_random=False))
def test_the_order_of_files_changes_nothing(cards, random):
    shuffled = random.sample(list(cards.values()), len(cards))
    assert Board(shuffled, [], {}).ready == Board(cards.values(), [], {}).ready
    assert bool(graph.faults({card.id: card for card in shuffled})) == bool(graph.faults(cards))


@given(graphs(), st.data())
def test_every_reference_to_a_deleted_ticket_is_reported(cards, data):
    gone = cards.pop(data.draw(st.sampled_from(sorted(cards)))).id
    reported = {fault.card.id for fault in graph.faults(cards) if fault.problem.code == "graph.dangling"}
    assert reported == {card.id for card in cards.values() if gone in (card.parent, *card.deps)}


@given(st.integers(0, 9))
def test_each_revocation_of_a_revocation_flips_the_receipt(depth):
    facts = [receipt("t-000000")]
    for number in range(depth):
        facts.append(Fact(f"revocation-{number}", "revocation", f"2{number}", refs=[facts[-1].id]))
    assert (facts[0] in in_force(facts)) == (depth % 2 == 0)


def chain(length, link):
    return {f"t-{n:06}": Card(f"t-{n:06}", "", **link(f"t-{n - 1:06}") if n else {}) for n in range(length)}


def test_the_depth_limits_are_exact():
    for limit, link in ((graph.MAX_CHAIN, lambda id: {"deps": [id]}), (graph.MAX_NESTING, lambda id: {"parent": id})):
        assert graph.faults(chain(limit, link)) == []
        assert [fault.problem.code for fault in graph.faults(chain(limit + 1, link))] == ["graph.too_deep"]


def test_ready_work_is_ranked_by_what_it_frees_then_bugs_then_age():
    cards = [
        Card("old", "", created="1"),
        Card("bug", "", "issue", "2"),
        Card("key", "", created="3"),
        Card("z", "", deps=["key"]),
    ]
    assert [card.id for card in Board(cards, [], {}).ready] == ["key", "bug", "old"]
