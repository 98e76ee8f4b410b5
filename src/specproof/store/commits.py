"""Making one commit on the user's branch without disturbing what they have staged or edited."""

import tempfile
from collections.abc import Collection
from pathlib import Path

from specproof.model.problems import listing
from specproof.store.repository import Repository
from specproof.store.trees import Trees
from specproof.system import locks
from specproof.system.git import Git, GitFailed, nul_separated

_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply", "index.lock")


class CannotCommit(Exception):
    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.detail = detail


def check_possible(repository: Repository, paths: Collection[str], as_in_checkout: Collection[str]) -> None:
    git = repository.git
    if not git.maybe("symbolic-ref", "-q", "HEAD"):
        raise CannotCommit("HEAD is not on a branch")
    git_dir = Path(git.text("rev-parse", "--absolute-git-dir"))
    if busy := [name for name in _UNDER_WAY if (git_dir / name).exists()]:
        raise CannotCommit(f"git is in the middle of something ({git_dir / busy[0]} exists)")
    staged = git.fields("diff", "--cached", "-z", "--name-only", "--no-renames", "--relative")
    if mixed := [path for path in staged if path in paths and path not in as_in_checkout]:
        raise CannotCommit(f"you have staged other edits to {listing(mixed)}")


def commit(repository: Repository, trees: Trees, tree: str, paths: Collection[str], message: str) -> bool:
    """Commits `paths` as `tree` has them, through the user's own hooks and filters. False if nothing differs."""
    head = repository.head()
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch, "files", repository.prefix)
        project.mkdir(parents=True)
        trees.export(tree, [path for path in paths if path in trees.files(tree)], project)
        git = Git(repository.top, locks.lend()).using(GIT_INDEX_FILE=Path(scratch, "index"))
        git_dir = repository.git.text("rev-parse", "--absolute-git-dir")
        staging = Git(Path(scratch, "files"), git.env).using(GIT_DIR=git_dir, GIT_WORK_TREE=Path(scratch, "files"))
        try:
            git.raw("read-tree", head or "--empty")
            unchanged = git.text("write-tree")
            names = nul_separated(repository.prefix + path for path in sorted(paths))
            staging.raw("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=names)
            if git.text("write-tree") == unchanged:
                return False
            if repository.head() != head:
                raise CannotCommit("the branch moved meanwhile")
            git.raw("commit", "-q", "--cleanup=whitespace", "-F", "-", stdin=message.encode())
        except GitFailed as failure:
            raise CannotCommit("git refused the commit", failure.said) from None
    return True


def catch_up_index(repository: Repository, parent: str, commit: str) -> None:
    """Without this the user's index would show the commit as a staged reversal."""
    changed = repository.changed_between(parent, commit) or ()
    arguments = ("reset", "-q", "HEAD", "--pathspec-from-file=-", "--pathspec-file-nul")
    if changed:
        repository.git.using(GIT_LITERAL_PATHSPECS="1").raw(*arguments, stdin=nul_separated(changed))


def find(repository: Repository, parent: str, subject: str) -> str:
    """The commit that an interrupted `commit` made on top of `parent`, or ""."""
    span = f"{parent}..HEAD" if parent else "HEAD"
    for line in repository.git.maybe("log", "--format=%H %P", "-F", f"--grep={subject}", span, "--").splitlines():
        if line.split()[1:] == parent.split():
            return line.split()[0]
    return ""
