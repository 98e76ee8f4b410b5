"""Code nested more deeply than a query can afford to go."""

from specproof.codemap import extract


def test_no_call_is_lost_in_a_very_long_chain():
    facts = extract.facts_of("chain.js", b"function run() {\n start()\n" + b" .step()\n" * 3000 + b"}\n")
    assert [(line, facts.definitions[scope].name) for line, scope, _ in facts.calls["start"]] == [(2, "run")]
    assert sorted(line for line, _, _ in facts.calls["step"]) == list(range(3, 3003))
