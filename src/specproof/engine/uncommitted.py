"""What has landed in this checkout without reaching a commit. People also commit by hand, so git has the last word."""

from collections.abc import Collection
from typing import NamedTuple

from specproof.engine.project import Project
from specproof.model.operation import Operation, SourceChange
from specproof.store import records
from specproof.store.layout import RECORDS
from specproof.store.objects import EMPTY, Entry
from specproof.store.repository import Repository


class Landing(NamedTuple):
    operation: Operation
    change: SourceChange
    paths: frozenset[str]
    """The files of the change that HEAD does not have yet."""
    absent: frozenset[str] = frozenset()
    """Those that the checkout does not have either: stashed, discarded, or left on another branch."""

    @property
    def has_left(self) -> bool:
        return bool(self.paths) and self.paths == self.absent


def landings(project: Project, repository: Repository, head: str, head_tree: str, checkout: str) -> list[Landing]:
    """Oldest first."""
    operations = project.journal.unsettled()
    if not operations:
        return []
    committed_records = repository.committed(head, RECORDS)
    dirty = project.trees.changes(head_tree, checkout)
    found = []
    landed: dict[str, Entry | None] = {}
    for operation in operations:
        assert operation.commit
        own_records = [records.file_of(record.id) for record in operation.records]
        change = operation.commit.change or operation.change or SourceChange(EMPTY, EMPTY)
        touched = repository.changed_between(operation.commit.head, head)
        changes = project.trees.changes(change.before, change.after)
        paths = {path for path in changes if path in dirty or (touched is not None and path not in touched)}
        is_recorded = any(file in committed_records for file in own_records) if own_records else not paths
        if is_recorded and not paths & dirty.keys():
            project.journal.settle(operation.number)
        # A receipt that is not here went with its change to a stash or another branch.
        elif all((project.layout.root / file).exists() for file in own_records):
            found.append(Landing(operation, change, frozenset(paths)))
            landed |= {path: changes[path][1] for path in paths}
    present = project.trees.files(checkout)
    absent = {path for path, entry in landed.items() if path not in dirty and entry != present.get(path)}
    return [landing._replace(absent=landing.paths & absent) for landing in found]


def includes_all_of(project: Project, operations: Collection[Operation], checkout: str) -> bool:
    """Whether no part of these landings has reached a commit."""
    if not (repository := project.repository):
        return False
    head = repository.head()
    whole = {
        landing.operation.number
        for landing in landings(project, repository, head, repository.as_source(head, checkout), checkout)
        if landing.change == landing.operation.change
        and landing.paths == project.trees.changes(landing.change.before, landing.change.after).keys()
    }
    return all(operation.number in whole for operation in operations)
