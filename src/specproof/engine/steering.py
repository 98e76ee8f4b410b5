"""Pausing, resuming, cancelling and retrying runs, from any terminal."""

from collections.abc import Callable

from msgspec.structs import replace

from specproof.engine import claims, overview, pool, runs, turn
from specproof.engine.project import Project
from specproof.engine.run import run as build
from specproof.model.problems import Data, Outcome, refuse
from specproof.model.run import Run
from specproof.store import claims as claim_files
from specproof.store.runs import CANCEL, PAUSE, Runs
from specproof.system import locks


def pause(project: Project, name: str = "") -> Outcome:
    """Tries that are under way finish and land, and no other starts."""
    project.refuse_workers()
    if not (live := [run for run in _named(project, name) if runs.is_live(project, run)]):
        raise refuse("run.unknown", "no run is under way", "specproof runs")
    for run in live:
        Runs(project.layout).ask(run.id, PAUSE)
    return Outcome({"paused": [run.id for run in live]}, runs.own_command(project.board(), live[0]) or runs.RESUME)


def resume(project: Project, name: str = "", *, worker: str = "", worker_cmd: str = "", jobs: int = 0) -> Outcome:
    """Goes on as the last run was started, unless told otherwise."""
    project.refuse_workers()
    store, known = Runs(project.layout), _named(project, name)
    if live := [run for run in known if runs.is_live(project, run)]:
        for run in live:
            store.withdraw(run.id, PAUSE)
        return Outcome({"tickets": [], "total": 0, "going_on": [run.id for run in live]}, "specproof runs")
    if not (last := runs.to_resume(known)):
        raise refuse("run.unknown", "there is no run to resume" if known else "there has been no run", "specproof run")
    if step := runs.own_command(project.board(), last):
        raise refuse("run.unknown", f"{last.id} belongs to an `auto` or a `review`, so that is what goes on", step)
    return _again(project, last, last.named, worker, worker_cmd, jobs)


def retry(project: Project, name: str = "", *, worker: str = "", worker_cmd: str = "", jobs: int = 0) -> Outcome:
    """Fresh tries and a fresh budget for a blocked ticket, or for all of them."""
    with project.changing() as board:
        named = board.find(name).id if name else ""
        wanted = set(board.family(named)) if named else board.cards.keys()
        held = runs.headless_claims(project, board)
        if not (blocked := [id for id, claim in held.items() if id in wanted and claim.state == "blocked"]):
            step = overview.step_for(board, named) if named else overview.next_step(board)
            raise refuse("run.unknown", f"{named} is not blocked" if named else "no ticket is blocked", step)
        for id in blocked:
            claim_files.save(project.layout, id, held[id].retried())
    last = next((run for run in Runs(project.layout).newest_first() if set(blocked) & set(run.tickets)), None)
    return _again(project, last, named, worker, worker_cmd, jobs)


def cancel(project: Project, name: str, confirm: Callable[[Data], bool]) -> Outcome:
    """Ends the workers now, and gives their tickets back. What they had done is kept as patches."""
    project.refuse_workers()
    board, store = project.board(), Runs(project.layout)
    ticket = board.find(name).id if name and not runs.find(project, name) else ""
    known = _named(project, "" if ticket else name)
    live = [run for run in known if runs.is_live(project, run)]

    def affected() -> list[str]:
        owned = {id for run in Runs(project.layout).newest_first() if run.id in ids for id in run.tickets}
        held = runs.headless_claims(project, project.board())
        unfinished = [id for id, claim in held.items() if claim.state in ("out", "in") and (id in owned or not name)]
        return [ticket] * (ticket in held) if ticket else unfinished

    ids = {run.id for run in known}
    data: Data = {"tickets": [overview.row(board, board.cards[id]) for id in affected() if id in board.cards]}
    if not (data["tickets"] or (live and not ticket)):
        raise refuse("run.unknown", f"no run is working on {name or 'anything'}", "specproof runs")
    if not confirm(data):
        step = " ".join(filter(None, ["specproof runs cancel", name, "--yes"]))
        raise refuse("approval.unconfirmed", "nothing was cancelled", step, needs_person=True)
    # While the person was deciding, an `auto` may have gone on to its next run.
    known = _named(project, "" if ticket else name)
    live = [run for run in known if runs.is_live(project, run) and not (ticket and run.command)]
    for run in live:
        store.ask(run.id, ticket or CANCEL)
    held = runs.headless_claims(project, project.board())
    for claim in (held[id] for id in affected() if id in held and held[id].underway):
        pool.attempt_of(project, claim).stop()
    project.listener.doing("Waiting for the run to let go")
    for run in () if ticket else known:
        with locks.lock(store.lock(run.id)):
            if (ended := runs.find(project, run.id)) and ended.state != "finished" and (run in live or run is known[0]):
                store.save(replace(ended, state="cancelled"))
    cancelled = [id for id in affected() if _give_back(project, id)]
    board = project.board()
    rows = [overview.row(board, board.cards[id]) | {"kept_in": str(pool.folder_of(project, id))} for id in cancelled]
    return Outcome(
        {"tickets": rows, "stopped": [run.command for run in live if run.command]}, overview.next_step(board)
    )


def _give_back(project: Project, id: str) -> bool:
    """False if it landed meanwhile."""
    with locks.lock(project.layout.lock(id)):
        turn.put_down(project, id)
        if is_claimed := id in project.board().holds:
            claims.release(project, id)
        return is_claimed


def _named(project: Project, name: str) -> list[Run]:
    if not name:
        return Runs(project.layout).newest_first()
    if not (run := runs.find(project, name)):
        raise refuse("run.unknown", f"{name} is not a run's id", "specproof runs")
    return [run]


def _again(project: Project, last: Run | None, named: str, worker: str, worker_cmd: str, jobs: int) -> Outcome:
    agent = last.agent if last and not (worker or worker_cmd) else worker
    return build(project, named, worker=agent, worker_cmd=worker_cmd, jobs=jobs or (last.jobs if last else 0))
