"""What a change made in place is compared with."""

from datetime import datetime
from functools import cache

from specproof.engine import uncommitted
from specproof.engine.project import Project
from specproof.model.claim import Origin
from specproof.model.operation import Operation
from specproof.model.problems import refuse
from specproof.store import records
from specproof.store.journal import Landed
from specproof.store.snapshots import Snapshot


def origin_at(project: Project, tree: str) -> Origin:
    repository = project.repository
    if not repository:
        return Origin(tree, project.journal.latest())
    return Origin(tree, project.journal.latest(), repository.head(), repository.branch(), repository.branch_tips())


def from_head(project: Project, checkout: Snapshot) -> str:
    """HEAD, plus whatever has landed and is not committed yet."""
    repository = project.repository
    if not repository and project.snapshots.follows_repository:
        return _from_head_without_git(project, checkout)
    if not (repository and (head := repository.head())):
        return _last_landed(project, checkout)
    tree = repository.as_source(head, checkout.source)
    for landing in uncommitted.landings(project, repository, head, tree, checkout.source):
        plan = landing.operation.commit
        # On its own branch, a change that has left the checkout is being taken out, and that needs verifying.
        if not (landing.has_left and plan and plan.branch != repository.branch()):
            tree = project.trees.merge(landing.change.before, tree, landing.change.after, only=landing.paths).tree
    return tree


def moved_forward(project: Project, origin: Origin, checkout: Snapshot) -> str:
    """The tree at the claim, plus what others have landed or been pulled in since."""
    tree = _with_landings(project, origin.tree, origin.operation)
    if repository := project.repository:
        for step in repository.pulled(origin):
            before, after = (repository.as_source(commit, checkout.source) for commit in step)
            tree = project.trees.merge(before, tree, after, on_conflict="theirs").tree
    return _without_newly_ignored(project, tree, checkout)


def commit_base(project: Project, origin: Origin, old: str, checkout: Snapshot) -> str:
    """`old`, plus the part of the change that the user has committed since the claim."""
    repository = project.repository
    if not repository or (head := repository.head()) == origin.commit or not head:
        return old
    committed = project.trees.files(from_head(project, checkout))
    touched = repository.changed_between(origin.commit, head) or ()
    in_change = project.trees.changes(old, checkout.source)
    return project.trees.edit(old, {path: committed.get(path) for path in touched if path in in_change})


def first_snapshot(project: Project) -> Operation | None:
    return next((op for op in map(project.journal.load, project.journal.numbers()) if op.restore_point), None)


def _from_head_without_git(project: Project, checkout: Snapshot) -> str:
    """People may commit by other means, such as an editor or from outside a container, so HEAD still counts."""
    from specproof.store.dulwich_repository import DulwichRepository

    trees, root = project.trees, project.layout.root
    repository = DulwichRepository(root)
    if not (head := repository.head()):
        return _last_landed(project, checkout)
    earlier = cache(lambda: _last_landed(project, checkout) if first_snapshot(project) else checkout.source)
    tree = repository.as_source(head, trees, checkout.source, earlier)
    dirty = trees.changes(tree, checkout.source)
    unsettled = {operation.number for operation in project.journal.unsettled()}
    for operation in project.journal.since(0):
        if not (change := operation.change) or (operation.commit and operation.number not in unsettled):
            continue
        # A receipt goes wherever its change does: into a commit, a stash or another branch.
        receipts = [records.file_of(record.id) for record in operation.records]
        if all(file not in head.files and (root / file).exists() for file in receipts):
            is_after_head = datetime.fromisoformat(operation.at).timestamp() > head.committed_at
            tree = trees.merge(change.before, tree, change.after, only=None if is_after_head else dirty).tree
    return tree


def _last_landed(project: Project, checkout: Snapshot) -> str:
    landed = project.journal.landed()
    if landed is None and (first := first_snapshot(project)):
        landed = Landed(project.snapshots.split(first.restore_point).source, first.number)
    if landed is None:
        with project.changing():
            project.perform(Operation(kind="init", summary="first snapshot", restore_point=checkout.whole))
        message = "there was no commit or snapshot to compare with; one was taken just now"
        raise refuse("change.empty", message, "make the change, then submit it")
    latest = project.journal.latest()
    tree = _without_newly_ignored(project, _with_landings(project, landed.tree, landed.operation), checkout)
    if tree != landed.tree:
        project.trees.keep(tree)
        project.journal.note_landed(Landed(tree, latest))
    return tree


def _without_newly_ignored(project: Project, old: str, checkout: Snapshot) -> str:
    """An untracked file that is ignored now has left the snapshots, but nobody deleted it."""
    root, repository = project.layout.root, project.repository
    gone = [
        path
        for path, (_, now) in project.trees.changes(old, checkout.source).items()
        if not now and (root / path).is_file()
    ]
    tracked = repository.committed(repository.head()) if gone and repository else {}
    return project.trees.edit(old, {path: None for path in gone if path not in tracked})


def _with_landings(project: Project, tree: str, since: int) -> str:
    for operation in project.journal.since(since):
        # What landed on another branch has its records there.
        is_here = all((project.layout.root / records.file_of(record.id)).exists() for record in operation.records)
        if (change := operation.change) and (is_here or not project.snapshots.follows_repository):
            tree = project.trees.merge(change.before, tree, change.after, on_conflict="theirs").tree
    return tree
