"""The test-and-fix loop for an edit made by hand: it is submitted, and what is refused goes to a worker to mend."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from specproof.engine import claims, run, settings, submit, tickets
from specproof.engine.project import Project
from specproof.model.card import IN_PLACE
from specproof.model.claim import HandEdit
from specproof.model.problems import Outcome
from specproof.store import claims as claim_files

_UNNAMED = "Edit made by hand"
# No worker can mend these.
_NOT_THE_EDIT = ("change.empty", "toolchain.broken", "spec.changed", "step.unmet", "ticket.waiting")


def fix(
    project: Project,
    name: str = "",
    *,
    message: str = "",
    proves: Mapping[str, Sequence[str]] | None = None,
    worker: str = "",
    worker_cmd: str = "",
) -> Outcome:
    is_quick = not (name or project.board().started_in(project.layout.checkout))
    outcome = submit.submit(project, name, message=message.strip() or _UNNAMED * is_quick, proves=proves)
    faults = [problem for problem in outcome.problems if not problem.needs_person]
    if outcome.data["landed"] or not faults or any(problem.code in _NOT_THE_EDIT for problem in faults):
        return outcome
    builder = run.worker_for(settings.approved(project, project.board()), worker, worker_cmd)
    project.listener.happened("refused", "the edit was refused", faults)
    with project.changing():
        if not (id := outcome.data["id"]):
            id = tickets.new(project, outcome.data["title"]).data["id"]
            claims.take(project, project.board(), id, IN_PLACE, from_head=True)
        edit = project.snapshots.take().source
        project.trees.keep(edit)
        claim = replace(
            claims.own_claim(project, project.board(), id),
            worker=builder.name,
            work=edit,
            by_hand=HandEdit(edit, tuple(outcome.data["changed_tests"])),
            problems=tuple(faults),
        )
        claim_files.save(project.layout, id, claim)
    mended = run.run(project, id, worker=builder)
    built = next((ticket for ticket in mended.data["tickets"] if ticket.get("landed")), outcome.data | {"id": id})
    return mended._replace(data=built | {"status": mended.data["status"]})
