"""The private store's tree arithmetic, against git's own."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from specproof.store import layout
from specproof.store.objects import EMPTY, Entry
from specproof.store.trees import Trees, parse_changes, put_in_index

# Names that sort differently as files and as folders, and that turn from one into the other.
paths = st.lists(st.sampled_from(["a", "a.b", "a0", "é"]), min_size=1, max_size=3).map("/".join)
listings = st.dictionaries(paths, st.sampled_from(["100644", "100755", "120000"]), max_size=6).map(
    lambda found: {
        path: mode for path, mode in found.items() if not any(other.startswith(f"{path}/") for other in found)
    }
)


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    return Trees(layout.of(tmp_path_factory.mktemp("store")))


@settings(max_examples=60)
@given(first=listings, second=listings)
def test_editing_a_tree_gives_the_tree_that_git_would_write(trees, first, second):
    blob = trees.objects.write(b"x")
    before, after = ({path: Entry(mode, blob) for path, mode in listing.items()} for listing in (first, second))
    index = trees.path.with_name("index")
    index.unlink(missing_ok=True)
    git = trees.on(trees.path.parent, index)
    put_in_index(git, after)
    edited = trees.edit(trees.edit(EMPTY, before), dict.fromkeys(before) | after)
    assert edited == git.text("write-tree")
    assert trees.files(edited) == after
    original = trees.edit(EMPTY, before)
    assert trees.changes(original, edited) == parse_changes(git.fields("diff-tree", "-r", "-z", original, edited))
    assert not git.attempt("fsck", "--no-dangling", "--no-progress").returncode
