"""A machine with no git program: the commands on a PATH that has none, and dulwich's answers against git's own."""

import os
import random
import shutil
import sys
from pathlib import Path

import pytest
from scratch import CALC, FIXED, HALF_IS_EXACT, PROJECT, THE_FIX, Scratch

from specproof.model import lines
from specproof.store import layout
from specproof.store.objects import EMPTY
from specproof.store.snapshots import Snapshots
from specproof.store.trees import Trees

NOTES = "one\ntwo\nthree\nfour\nfive\n"
NOT_UTF8 = os.fsdecode(b"caf\xe9")
NAMES = ["a", "b", "a.log", "a b", "build", "[x]", NOT_UTF8, "__pycache__", "git~1"]
RULES = ["*.log", "!a.log", "build/", "!build", "/a", "a/b", "b/*", "!b/a", "**/b/**", "a\\ b  ", "\\[x]", "[ab]", "caf?", "*", "!*/", "[", "# a"]  # fmt: skip


@pytest.fixture
def gitless(folder):
    """The same folder, for someone whose PATH has only Python and a shell."""
    programs = folder.outside / "bin"
    programs.mkdir()
    (programs / "sh").symlink_to(shutil.which("sh"))
    (programs / "python").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    (programs / "python").chmod(0o755)
    assert not shutil.which("git", path=programs)
    return Scratch(folder.root, folder.env | {"PATH": str(programs)})


@pytest.fixture
def store(folder, gitless, monkeypatch):
    """Opens the snapshots of a folder as a new command would. The two sides share them only if told to."""

    def open_store(root, *, git, follows=False, shared=False):
        monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
        for name in ("HOME", "PATH"):
            monkeypatch.setenv(name, (folder if git else gitless).env[name])
        where = layout.of(root)._replace(local=folder.outside / f"store-{shared or git}")
        trees = Trees(where)
        assert type(trees.plumbing).__name__ == ("GitPlumbing" if git else "DulwichPlumbing")
        return trees, Snapshots(where, trees, follows_repository=follows)

    return open_store


def scramble(root, chance):
    """A few random edits, among which files, links and folders take each other's places."""
    for _ in range(8):
        *folders, name = chance.choices(NAMES, k=chance.randint(1, 3))
        parent = root
        for inner in folders:
            if (parent := parent / inner).is_symlink() or parent.is_file():
                parent.unlink()
            parent.mkdir(exist_ok=True)
        path, kind = parent / name, chance.choice(["text", "text", "script", "binary", "link", "rules", "gone"])
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
        if kind == "rules":
            (parent / ".gitignore").write_text(chance.choice(["\n", "\r\n"]).join(chance.sample(RULES, 3)))
        elif kind == "link":
            path.symlink_to(chance.choice(NAMES))
        elif kind != "gone":
            path.write_bytes(
                b"\0" + chance.randbytes(90) if kind == "binary" else chance.choice([b"", b"x\n", b"x\ry"])
            )
            path.chmod(0o755 if kind == "script" else 0o644)


def test_a_feature_is_started_submitted_undone_and_shipped(gitless):
    gitless.write(PROJECT)
    assert gitless("init", "--yes", "--host", "none").data["tests"]["passed"] == 2
    id = gitless.feature("--ac", HALF_IS_EXACT)
    gitless("start", id)
    gitless.write(THE_FIX)
    gitless("submit", id, "--proves", "AC1=tests/test_half.py::test_half")
    gitless("undo")
    assert gitless.read("calc.py") == CALC and not gitless.has("tests/test_half.py")
    gitless("undo")
    assert gitless.read("calc.py") == FIXED
    gitless("check")
    assert gitless("ship").data["shipped"] == [id]
    assert '"Tester"' in "".join(gitless.read(f".specproof/records/{name}") for name in gitless.records())


def test_a_workers_change_merges_with_an_edit_and_can_be_rejected_and_restored(gitless):
    gitless.write({"notes.txt": NOTES, ".gitignore": "*.log\n"})
    gitless("init", "--yes", "--host", "none")
    id = gitless.new("Shout", "--type", "chore")
    work = f"write({{'notes.txt': {NOTES.replace('one', 'ONE')!r}, 'a.log': ''}}); write({{'notes.txt': {NOTES.replace('five', 'FIVE')!r}}}, MAIN)"
    gitless("run", id, "--worker-cmd", gitless.worker(work))
    assert gitless.read("notes.txt") == NOTES.replace("one", "ONE").replace("five", "FIVE") and not gitless.has("a.log")
    gitless("reject", id, "-m", "too loud")
    assert gitless.read("notes.txt") == NOTES.replace("five", "FIVE")
    gitless("restore")
    assert gitless.read("notes.txt") == NOTES


def test_a_quick_change_holds_neither_earlier_commits_nor_earlier_landings(plain, gitless):
    plain.write(
        {".gitattributes": "*.bat eol=crlf\n", "run.bat": "a\r\nb\r\n", "kept.log": "1\n", "other.txt": "new\n"}
    )
    plain.commit_all()
    plain.write({".git/info/exclude": "*.log\n", "notes.txt": NOTES})
    plain.commit_all()
    plain.git("gc", "-q")
    plain.replace("notes.txt", "one", "ONE")
    plain("submit", "-m", "with git")
    plain.replace("notes.txt", "three", "THREE")
    gitless("submit", "-m", "without git")
    assert "change.empty" in gitless("submit", "-m", "nothing", exit=1).codes
    plain.write({"private.log": "mine\n"})
    before = plain.contents()
    plain.replace("notes.txt", "five", "FIVE")
    plain.write({"run.bat": "a\r\nB\r\n", "kept.log": "2\n"})
    gitless("submit", "-m", "again")
    gitless("undo")
    assert plain.contents() == before
    plain("undo")
    assert plain.read("kept.log") == "2\n"


def test_whatever_would_commit_says_that_git_is_missing(folder, gitless):
    folder.git("init", "-q")
    reply = gitless("init", "--yes", "--host", "none", "--git", "commit")
    assert reply.data["git"] == "off" and "nothing is committed" in reply.about("git.missing")
    assert "not installed" in gitless("commit", exit=1).about("git.missing")


def test_with_git_dulwich_is_not_loaded(plain):
    plain.write({"other.txt": "edited\n"})
    imported = plain.text("submit", "-m", "edit", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "git_plumbing" in imported and "dulwich" not in imported


@pytest.mark.parametrize("place", ["no repository", "top", "sub/project"])
def test_snapshots_are_those_that_git_takes(folder, store, place):
    chance, follows = random.Random(place), place != "no repository"
    project = folder.at(place) if "/" in place else folder
    nested = project.at("nested")
    nested.write({"kept.log": "", ".gitignore": "*.log\n"})
    nested.git("init", "-q")
    nested.git("add", "-f", ".")
    nested.git("commit", "-qm", "start")
    if follows:
        folder.git("init", "-q")
        folder.write({".git/info/exclude": "a b\n!b\n"})
    folder.at(folder.outside).write({".config/git/ignore": "b\n"})
    for _ in range(20):
        scramble(chance.choice([project, project, project, nested]).root, chance)
        if follows and chance.random() < 0.3:
            project.git("add", "--force", "--", ".", ":!*git~1*", ":!*.log")
        answers = []
        for git in (True, False):
            _, snapshots = store(project.root, git=git, follows=follows)
            tree = snapshots.take().whole
            asked = [f"{first}/{second}" for first in NAMES for second in NAMES]
            answers.append((tree, snapshots.ignored(), snapshots.ignored_in(tree, asked), snapshots.surroundings()))
        assert answers[0] == answers[1]


def test_each_side_carries_on_from_the_others_index_and_packs(folder, store):
    chance = random.Random(1)
    for turn in range(12):
        scramble(folder.root, chance)
        trees, snapshots = store(folder.root, git=bool(turn % 2), shared=True)
        tree = snapshots.take().whole
        trees.keep(tree)
        assert store(folder.root, git=not turn % 2, shared=True)[1].take().whole == tree
    listed = trees.files(tree)
    folder.git("--git-dir", trees.path, "fsck", "--no-dangling")
    folder.git("--git-dir", trees.path, "gc", "-q", "--prune=now")
    trees, _ = store(folder.root, git=False, shared=True)
    assert not (trees.path / "objects" / tree[:2] / tree[2:]).exists()
    assert trees.objects.has(tree) and trees.files(tree) == listed


def test_an_edit_that_keeps_size_and_time_is_seen(folder, store, monkeypatch):
    file = folder.root / "a"
    file.write_text("1")
    # On a clock that has not ticked, the second write leaves the whole stamp as it was.
    stamp, real = file.lstat(), os.lstat
    monkeypatch.setattr(os, "lstat", lambda path, **options: stamp if Path(path) == file else real(path, **options))
    trees, snapshots = store(folder.root, git=False)
    snapshots.take()
    os.utime(next(trees.path.parent.glob("checkouts/*/index")), ns=(stamp.st_ctime_ns, stamp.st_ctime_ns))
    file.write_text("2")
    assert trees.objects.read(trees.files(snapshots.take().whole)["a"].blob) == b"2"


def test_a_damaged_index_is_rebuilt(folder, store):
    folder.write(PROJECT)
    trees, snapshots = store(folder.root, git=False)
    first = snapshots.take()
    index = next(trees.path.parent.glob("checkouts/*/index"))
    index.write_bytes(index.read_bytes().replace(b"calc.py", b"damaged"))
    assert store(folder.root, git=False)[1].take() == first


def test_git_can_apply_a_patch(folder, store):
    chance, before = random.Random(2), EMPTY
    trees, snapshots = store(folder.root, git=False)
    git = ("--git-dir", trees.path)
    for _ in range(12):
        scramble(folder.root, chance)
        after = snapshots.take().whole
        (folder.outside / "patch").write_bytes(trees.patch(before, after))
        folder.git(*git, "apply", "--cached", "--allow-empty", "--whitespace=nowarn", folder.outside / "patch")
        assert folder.git(*git, "write-tree") == after
        before = after


@pytest.mark.parametrize(
    "sides",
    [
        ("A b c d ", "a b c d ", "a b c D "),
        ("A b c d ", "a b c d ", "a B c d "),
        ("A b c d ", "a b c d ", "A b c D "),
        ("a x y d ", "a b d ", "a x z d "),
        ("a c ", "a b c ", "a B c "),
        ("a b x", "a b c", "a b y"),
        ("x ", "", "y "),
        ("A b c c c d ", "a b c c d ", "a b c c c d "),
        ("A b c d ", "a b c c d ", "a b c d "),
        ("a\r x\r c\r ", "a\r b\r c\r ", "a\r y\r c\r "),
        ("\0 A b c ", "\0 a b c ", "\0 a b C "),
    ],
)
def test_a_merge_is_the_one_that_git_makes(folder, store, sides):
    texts = [side.replace(" ", "\n").encode() for side in sides]
    assert lines.merge(*texts) == store(folder.root, git=True)[0].plumbing.merge_text(*texts)


def test_what_landed_without_git_is_committed_once_git_is_back(plain, gitless):
    gitless.write({"notes.txt": "changed\n"})
    gitless("submit", "-m", "first")
    plain.write({"other.txt": "changed\n"})
    assert plain("submit", "-m", "second").data["files"] == ["other.txt"]
    assert [made["subject"] for made in plain("commit").data["commits"]] == ["chore: first", "chore: second"]


def test_an_empty_git_folder_above_the_project_is_no_repository(make, folder):
    (folder.root.parent / ".git").mkdir()
    project = make(base={"a.txt": "a"}, repository=False)
    project.write({"a.txt": "b"})
    assert project("submit", "-m", "edit").data["files"] == ["a.txt"]
