"""Which declared paths overlap."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from specproof.model.scope import Scope, matches
from specproof.model.waves import Footprint


def overlap(one, other, shared=()):
    mine, theirs = (Footprint.of(Scope((path,)), shared) for path in (one, other))
    assert bool(mine.overlap(theirs)) == bool(theirs.overlap(mine))
    return bool(mine.overlap(theirs))


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("src", "src/a.py", True),
        ("src/", "src2/", False),
        (".", "docs/", True),
        ("*.py", "src/", True),
        ("*.py", "README.md", False),
        ("*.py", "*.md", False),
        ("src/*.py", "src/a*", True),
        ("src/*.py", "lib/*.py", False),
        ("src/**/*.ts", "src/ui", True),
        ("app/[id]/", "app/[slug]/", False),
        ("app/[id]/", "app/[id]/page.tsx", True),
    ],
)
def test_paths_and_globs(one, other, expected):
    assert overlap(one, other) == expected


def test_a_shared_file_is_no_overlap_but_its_folder_still_is():
    assert not overlap("web/yarn.lock", "web/yarn.lock", ["*.lock"])
    assert overlap("web/", "web/", ["*.lock"])


_FOLDERS = st.lists(st.sampled_from(["a/", "ab/", "b/"]), max_size=2).map("".join)
_FILES = st.tuples(_FOLDERS, st.sampled_from(["a.py", "ab.py", "b.md"])).map("".join)
_PATTERNS = st.tuples(_FOLDERS, st.sampled_from(["a/", "a", "*.py", "a*", "**/*.md", "?.py", "*", "a.py"])).map("".join)


@given(_PATTERNS, _PATTERNS, st.lists(_FILES, min_size=30))
def test_two_tickets_that_may_change_one_file_always_overlap(one, other, files):
    assert overlap(one, other) or not any(matches(file, one) and matches(file, other) for file in files)
