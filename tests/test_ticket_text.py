"""The ticket file format."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from specproof.model import front_matter, ticket_text
from specproof.model.card import TYPES
from specproof.model.problems import Malformed
from specproof.model.ticket import Criterion, one_line

HEAD = "---\nid: t-k3f9qa\ntitle: Median of a list\ntype: feature\npaths: [src/calc/, tests/]\n---\n"
CLEAN = (
    HEAD
    + """Add a median.

## Criteria
- AC1: the median of an odd-length list is its middle value
- AC2 (keep): mean() behaves as before
- AC3 (command: `make smoke`): the package starts
- AC4 (manual): the error text reads well
"""
)
AS_TYPED = {
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "stars": CLEAN.replace("- AC", "* AC"),
    "word bullets": CLEAN.replace("- AC", "• AC"),
    "no bullets": CLEAN.replace("- AC", "AC"),
    "no space after the bullet": CLEAN.replace("- AC", "-AC"),
    "numbered": CLEAN.replace("- AC", "1. AC"),
    "checkboxes": CLEAN.replace("- AC", "- [ ] AC"),
    "bold ids": re.sub(r"(AC\d)", r"**\1**", CLEAN),
    "bold through the colon": CLEAN.replace("AC1:", "**AC1:**").replace("AC2 (keep):", "**AC2 (keep):**"),
    "dashed ids": CLEAN.replace("AC", "AC-"),
    "kind after the colon": CLEAN.replace("AC2 (keep):", "AC2: (keep)"),
    "other case": CLEAN.replace("AC", "ac").replace("Criteria", "CRITERIA").replace("keep", "Keep").replace("type: f", "Type: F").replace("t-k3", "T-K3"),
    "wrapped": CLEAN.replace("list is its", "list\n  is\nits").replace("Add a", "Add\na").replace("make smoke", "make\n  smoke"),
    "loose list": CLEAN.replace("\n- AC", "\n\n- AC"),
    "indented list": CLEAN.replace("- AC", "  - AC"),
    "trailing spaces": CLEAN.replace("\n", "  \n"),
    "blank lines first, no last newline": "\n\n" + CLEAN.rstrip(),
    "other heading": CLEAN.replace("## Criteria", "### Acceptance criteria:"),
    "underlined heading": CLEAN.replace("## Criteria", "Criteria\n--------"),
    "bold heading": CLEAN.replace("## Criteria", "**Criteria**"),
    "rule after the list": CLEAN + "---\n",
    "block list and comments": CLEAN.replace("[src/calc/, tests/]", "  # why\n  - .\\src\\calc\\\n  - 'tests/'"),
    "bare list": CLEAN.replace("[src/calc/, tests/]", "src/calc/, tests/"),
    "unknown keys": CLEAN.replace("type:", "owner: {team: a}\nstatus: done\ntype:"),
}  # fmt: skip


def meaning(text):
    ticket = ticket_text.parse(text)
    return ticket._replace(notes=""), ticket.spec


def test_a_clean_ticket():
    ticket = ticket_text.parse(CLEAN)
    assert (ticket.id, ticket.title, ticket.type, ticket.notes) == (
        "t-k3f9qa",
        "Median of a list",
        "feature",
        "Add a median.",
    )
    assert ticket.scope.paths == ("src/calc/", "tests/")
    assert [criterion[1:] for criterion in ticket.criteria] == [
        ("AC1", "the median of an odd-length list is its middle value", "default", ""),
        ("AC2", "mean() behaves as before", "keep", ""),
        ("AC3", "the package starts", "command", "make smoke"),
        ("AC4", "the error text reads well", "manual", ""),
    ]


@pytest.mark.parametrize("form", AS_TYPED)
def test_a_ticket_as_people_type_it_reads_the_same(form):
    assert meaning(AS_TYPED[form]) == meaning(CLEAN)


@pytest.mark.parametrize(
    "example", ["```md\n## Criteria\n- [ ] AC9: x\n```", "~~~\n- AC1: x\n~~~", "<!--\n- AC9: x\n-->", "> - AC9: x"]
)
@pytest.mark.parametrize("place", ["Add a median.\n", "## Criteria\n", "reads well\n"])
def test_examples_are_not_criteria(example, place):
    assert (
        ticket_text.parse(CLEAN.replace(place, f"{place}\n{example}\n\n")).criteria == ticket_text.parse(CLEAN).criteria
    )


@pytest.mark.parametrize("title", ["1.10", "no", "2026-01-01"])
def test_values_are_text(title):
    assert ticket_text.parse(CLEAN.replace("Median of a list", title)).title == title


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("---\nid", "id", 1, "starts with"),
        ("---\nAdd", "Add", 1, "never closed"),
        ("Median of", "Median: of", 3, "double quotes"),
        ("type: feature\n", "", 1, "no `type`"),
        ("type: feature", "type: epic", 4, "one of feature"),
        ("type: feature", "type: feature\nTYPE: chore", 5, "twice"),
        ("type: feature", "<<<<<<< HEAD\ntype: feature", 4, "merge conflict"),
        ("t-k3f9qa", "42", 2, "not a ticket id"),
        ("tests/]", "tests/", 5, "bracket"),
        ("tests/]", "../other]", 5, "inside the project"),
        ("tests/]", "[" * 100_000, 5, "nest"),
        ("tests/]", "[" * 30 + "]" * 31, 5, "nested more than 20"),
        ("paths:", "path:", 5, "use paths"),
        ("AC2", "AC1", 11, "used twice"),
        ("AC2 (keep)", "AC2 (kepe)", 11, "unknown kind"),
        ("AC2 (keep):", "", 11, "no id"),
        ("`make smoke`", "", 12, "no command"),
        ("`make smoke`): the package starts", "`" * 400_000, 12, "no command"),
        ("## Criteria", "## Critera", 10, "under a `## Criteria`"),
        ("Add a median.", "```python", 7, "never closed"),
        ("- AC1", "\n    - AC1", 11, "code example"),
        ("- AC1", "\u2705 AC1", 10, "looks like a criterion"),
        ("- AC2", "\u200b- AC2", 11, "looks like a criterion"),
        ("- AC3", "## Later\n- AC3", 13, "under a `## Criteria`"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_fault_is_named_with_its_line(old, new, line, cause):
    with pytest.raises(Malformed, match=re.escape(cause)) as fault:
        ticket_text.parse(CLEAN.replace(old, new, 1))
    assert fault.value.line == line


def test_criteria_in_prose_are_refused():
    with pytest.raises(Malformed, match="nothing was checked"):
        ticket_text.parse(HEAD + "## Criteria\nIt should work well.\n")


def test_an_edit_changes_only_its_value():
    before = "\ufeff---\r\nid: t-k3f9qa # mine\r\nTitle:   Größe   # why\r\nowner: [a,  b]\r\ndeps:\r\n  - t-aaaaaa # first\r\n  - t-bbbbbb\r\ntype: chore\r\n---\r\nBody\r\n"
    assert front_matter.edit(before, "title", "a: b") == before.replace("  Größe", '"a: b"')
    assert front_matter.edit(before, "stage", "planning") == before.replace("chore\r\n", "chore\r\nstage: planning\r\n")
    listed = "deps:\r\n  - t-aaaaaa # first\r\n  - t-bbbbbb\r\n"
    assert front_matter.edit(before, "deps", ["t-cccccc"]) == before.replace(listed, "# first\r\ndeps: [t-cccccc]\r\n")
    assert front_matter.edit(before, "deps", []) == before.replace(listed, "# first\r\n")


lines = st.text(min_size=1, max_size=40).map(one_line).filter(bool)
ids = st.text("0123456789abcdefghijklmnopqrstuvwxyz", min_size=6, max_size=6).map("t-{}".format)
paths = st.from_regex(r"[a-zé*\[#][a-z ,*\]{]{0,6}[a-z]/?", fullmatch=True).filter(
    lambda path: not re.match("(con|prn|aux|nul)/?$", path)
)
values = st.fixed_dictionaries(
    {"title": lines, "type": st.sampled_from(TYPES), "parent": ids | st.just("")}
    | {"deps": st.lists(ids, unique=True, max_size=3), "paths": st.lists(paths, unique=True, max_size=3)}
)
kinds = st.sampled_from([("default", ""), ("keep", ""), ("manual", "")]) | st.tuples(st.just("command"), lines)


def fields(ticket):
    return {
        "title": ticket.title,
        "type": ticket.type,
        "parent": ticket.parent,
        "deps": list(ticket.deps),
        "paths": list(ticket.scope.paths),
    }


@given(ids, values, st.lists(st.tuples(lines, kinds), max_size=4))
def test_what_is_written_is_read_back(id, given_values, wanted):
    criteria = tuple(Criterion(id, f"AC{number}", text, *kind) for number, (text, kind) in enumerate(wanted, 1))
    ticket = ticket_text.parse(ticket_text.render({"id": id, **given_values}, "Notes.", criteria))
    assert (fields(ticket), ticket.criteria, ticket.notes) == (given_values, criteria, "Notes.")


@given(values, values, st.sampled_from(["\n", "\r\n"]))
def test_edits_reach_any_values_and_keep_everything_else(first, second, newline):
    text = ticket_text.render({"id": "t-k3f9qa", **first}, "Notes.", []).replace("---\n", "---\n# keep\nowner: me\n", 1)
    text = text.replace("\n", newline)
    for key, value in second.items():
        text = front_matter.edit(text, key, value)
    assert fields(ticket_text.parse(text)) == second
    assert text.startswith(f"---{newline}# keep{newline}owner: me{newline}") and text.endswith(f"Notes.{newline}")
    assert "\n" not in text.replace(newline, "")


@given(st.integers(0, len(CLEAN)), st.integers(0, 9), st.text("\n\r\t\0 -:[]{}#*&!|>'\"`()AC1é", max_size=6))
def test_any_damage_gives_a_ticket_or_a_line(position, length, noise):
    damaged = CLEAN[:position] + noise + CLEAN[position + length :]
    try:
        assert ticket_text.parse(damaged).id
    except Malformed as fault:
        assert 1 <= fault.line <= len(damaged.splitlines()) + 1
