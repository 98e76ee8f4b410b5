"""Building everything that is ready with a headless worker, one ticket at a time."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import count as counting

from msgspec.structs import replace

from specproof import workers
from specproof.engine import attempt, claims, contracts, landing, old_code, overview, settings
from specproof.engine.landing import Work
from specproof.engine.project import Project
from specproof.model.board import Board
from specproof.model.card import CLOSED, IN_PLACE
from specproof.model.claim import Claim
from specproof.model.config import Config
from specproof.model.problems import Data, Outcome, Problem, Refusal, count, listing
from specproof.store import claims as claim_files
from specproof.store.journal import Overwrite
from specproof.store.snapshots import Snapshot
from specproof.store.workspace import Workspace
from specproof.system import locks
from specproof.workers.command import CommandWorker
from specproof.workers.contract import Worker

# How often a landing starts over because the user saved one of its files during the tests.
_LANDING_RACES = 3


class _Stale(Refusal):
    """One ticket's spec was edited. Its work is kept, and the run goes on with the others."""


def run(project: Project, name: str = "", *, worker: str | Worker = "", worker_cmd: str = "") -> Outcome:
    """Running it again resumes. Naming a blocked ticket gives it a fresh set of tries."""
    project.refuse_workers()
    board = project.board()
    named = board.find(name).id if name else ""
    config = settings.approved(project, board)
    built: list[Data] = []
    problems: list[Problem] = []
    stale_specs: list[Problem] = []
    seen: set[str] = set()
    try:
        while id := _pick(project, board := project.board(), named, seen):
            seen.add(id)
            if isinstance(worker, str):
                worker = worker_for(config, worker, worker_cmd)
            with locks.lock(project.layout.lock(id), patience=0.2) as is_ours:
                try:
                    outcome = _build(project, id, worker, retry=id == named) if is_ours else None
                except _Stale as stale:
                    stale_specs.extend(stale.problems)
                    continue
            if outcome:
                built.append(outcome.data)
                project.warnings.extend(outcome.warnings)
    except Refusal as refusal:
        problems.extend(refusal.problems)
    board = project.board()
    stopped = bool(problems)
    problems = list(dict.fromkeys([*problems, *stale_specs, *_left_over(project, board, named, stopped=stopped)]))
    data: Data = {"tickets": built[: overview.LIST_ROWS], "total": len(built)}
    if subject := named or (built[0]["id"] if len(built) == 1 else ""):
        data["status"] = board.status.get(subject)
    return Outcome(data, problems[0].next if stopped else overview.next_step(board), problems)


def worker_for(config: Config, name: str, command: str) -> Worker:
    return CommandWorker(command) if command else workers.named(name or config.run.worker, config.run.model)


def _pick(project: Project, board: Board, named: str, seen: Collection[str]) -> str:
    """Interrupted work first, then the best of what is ready."""
    wanted = set(board.family(named)) if named else board.cards.keys()
    resumable = [
        id
        for id, hold in board.holds.items()
        if hold.worker != IN_PLACE
        and hold.checkout == project.layout.checkout
        and (board.status.get(id) == "building" or (id == named and board.status[id] == "blocked"))
        and not (overview.is_asking(board, id) or any(board.obstacles(id)))
    ]
    ready = [
        card.id
        for card in board.ready
        if not overview.is_for_a_person(board, card) or (card.id == named and not card.step)
    ]
    return next((id for id in (*resumable, *ready) if id in wanted and id not in seen), "")


def _build(project: Project, id: str, worker: Worker, *, retry: bool) -> Outcome | None:
    """Drives one claim through its states. None if someone else took the ticket first."""
    with _free_workspace(project) as workspace:
        with project.changing() as board:
            claim = claim_files.load(project.layout, id)
            if (
                id in board.receipts
                or id in board.drops
                or (
                    claim
                    and (
                        claim.worker == IN_PLACE or claim.state == "asking" or (claim.state == "blocked" and not retry)
                    )
                )
            ):
                return None
            if claim is None:
                claim = claims.take(project, board, id, worker.name)
            claim = replace(claim, worker=worker.name)
            if claim.state == "blocked":
                claim = replace(claim, state="out", tries=0, spared=0)
            elif _only_needs_checking(board, claim):
                claim = replace(claim, state="in", work=claim.origin.tree)
        project.listener.happened("ticket", f"{id} {board.cards[id].title}")
        outcome = Outcome({"id": id, "title": board.cards[id].title})
        while claim.state in ("out", "in"):
            claim_files.save(project.layout, id, claim)
            claim, config = _cleared_to_go(project, claim)
            claim_files.save(project.layout, id, claim)
            if claim.state == "out":
                claim = attempt.work(project, config, claim, worker, workspace)
                project.listener.happened(
                    "handed in",
                    f"try {claim.tries}: the worker says {claim.answer.outcome}: {claim.answer.summary}".rstrip(": "),
                )
                continue
            claim, outcome = _judge(project, claim, board.cards[id].title)
            if outcome.data.get("landed"):
                project.listener.happened(
                    "landed", f"verified and landed: {count(outcome.data['files_total'], 'file')}"
                )
                break
            if claim.state == "asking":
                continue
            # An edit to the spec during the tests is not the worker's fault either.
            if _cleared_to_go(project, claim)[0] != claim:
                continue
            project.listener.happened("refused", "refused", outcome.problems)
            claim = claim.refused(tuple(outcome.problems), config.run.repairs)
        else:
            claim_files.save(project.layout, id, claim)
            outcome.data.update(status="blocked")
        attempt.vacate(project, workspace)
    return outcome._replace(data=outcome.data | {"tries": claim.tries, "kept_in": str(attempt.folder_of(project, id))})


def _only_needs_checking(board: Board, claim: Claim) -> bool:
    is_built = all(criterion.kind in ("command", "manual") for criterion in claim.terms.criteria.values())
    return is_built and not claim.tries and board.has_delivered(claim.terms.ticket)


def _cleared_to_go(project: Project, claim: Claim) -> tuple[Claim, Config]:
    """An edit to the real ticket or config is not the worker's to repair. Once approved, it is the worker's to meet."""
    board, id = project.board(), claim.terms.ticket
    board.find(id)
    claim = claims.as_approved(project, board, claim)
    if problems := list(board.obstacles(id)) or claims.edited_since(project, board, claim):
        raise (_Stale if all(problem.code == "spec.changed" for problem in problems) else Refusal)(*problems)
    return claim, settings.approved(project, board)


def _judge(project: Project, claim: Claim, title: str) -> tuple[Claim, Outcome]:
    """Applies the work to the latest tree and hands it to `accept`."""
    id, answer = claim.terms.ticket, claim.answer
    data = {"id": id, "title": title}
    if requests := contracts.problems(project, project.board(), claim):
        problems = (*claim.problems, *requests)
        is_open = any(problem.needs_person for problem in requests)
        return replace(claim, state="asking", problems=problems) if is_open else claim, Outcome(data, problems=problems)
    if answer.outcome != "done":
        asks = answer.outcome == "question"
        message = f"the worker {'asks' if asks else 'gave up'}: {answer.summary[:1000] or 'it did not say why'}"
        step = f"{'answer' if asks else 'help'} in the ticket's text, then: specproof run {id}"
        return claim, Outcome(data, problems=[Problem(f"worker.{answer.outcome}", message, step, needs_person=asks)])
    with project.verifying():
        for races_left in reversed(range(_LANDING_RACES)):
            checkout = project.snapshots.take()
            merged = project.trees.merge(claim.began_on, checkout.source, claim.work, on_conflict="mark")
            if merged.conflicts:
                project.trees.keep(checkout.source, merged.tree)
                claim = _rebased(project, claim, checkout.source)
                claim = replace(claim, work=merged.tree, conflicts=(*claim.conflicts, *merged.conflicts))
            if conflicts := merged.conflicts or _unresolved(project, claim):
                message = f"the project changed meanwhile, in conflict with this work: {listing(conflicts)}"
                return claim, Outcome(
                    data,
                    problems=[
                        *claim.problems,
                        Problem("change.conflict", message, "resolve the conflict markers, keeping both changes"),
                    ],
                )
            try:
                work = _as_work(project, claim, title, checkout, merged.tree)
                return claim, landing.accept(project, work, problems=[*claim.problems, *_reverted(project, claim)])
            except Overwrite as overwrite:
                if not races_left or project.snapshots.take().source == checkout.source:
                    return claim, Outcome(data, problems=overwrite.problems)
    raise AssertionError("the last race returns")


def _rebased(project: Project, claim: Claim, checkout: str) -> Claim:
    if not (edit := claim.by_hand):
        return replace(claim, origin=replace(claim.origin, tree=checkout))
    # What the person has done since is theirs, and no part of this change.
    old = project.trees.merge(edit.tree, edit.old, checkout).tree
    project.trees.keep(old)
    return replace(claim, by_hand=replace(edit, old=old, tree=checkout))


def _as_work(project: Project, claim: Claim, title: str, checkout: Snapshot, new: str) -> Work:
    if not (edit := _rebased(project, claim, checkout.source).by_hand):
        return Work(claim.terms, title, checkout, checkout.source, new, claim.answer, claim)
    reasons = dict.fromkeys(edit.changed_tests, "changed by hand") | claim.answer.changed_tests
    base = old_code.commit_base(project, claim.origin, edit.old, checkout)
    return Work(claim.terms, title, checkout, edit.old, new, replace(claim.answer, changed_tests=reasons), claim, base)


def _reverted(project: Project, claim: Claim) -> list[Problem]:
    if not (edit := claim.by_hand):
        return []
    lost = project.trees.changes(edit.old, edit.tree).keys() - project.trees.changes(edit.old, claim.work).keys()
    mend = "put the edit back and mend it, or give up and say why"
    return [Problem("change.reverted", f"the person's edit to {listing(sorted(lost))} was taken back", mend)] * bool(
        lost
    )


def _unresolved(project: Project, claim: Claim) -> list[str]:
    """Files that still hold the markers of a conflict that we handed back."""
    if not claim.conflicts:
        return []
    present = project.trees.files(claim.work)
    return [
        path
        for path in claim.conflicts
        if path in present and b"<<<<<<< latest" in project.trees.objects.read(present[path].blob)
    ]


@contextmanager
def _free_workspace(project: Project) -> Iterator[Workspace]:
    for slot in counting(1):
        with locks.lock(project.layout.lock(f"slot-{slot}"), patience=0) as is_ours:
            if is_ours:
                workspace = Workspace(project.layout, project.trees, project.snapshots, slot)
                attempt.rescue(project, workspace)
                yield workspace
                return


def _left_over(project: Project, board: Board, named: str, *, stopped: bool) -> Iterator[Problem]:
    """Why the run is not the end of the story."""
    if board.status.get(named) == "dropped":
        yield Problem("ticket.closed", f"{named} was dropped", f"specproof reopen {named}")
    if board.status.get(named) == "todo" and board.cards[named].step:
        yield Problem("step.unmet", f"{named} is a step to take with a person", f"specproof start {named}", "", True)
    wanted = board.family(named) if named in board.cards else list(board.cards)
    unfinished = [id for id in wanted if board.status[id] not in CLOSED]
    for id in [id for id in unfinished if board.status[id] in ("review", "blocked")][: overview.SHORT_ROWS]:
        yield from landing.review_problems(project, board, id) if id in board.receipts else _why_blocked(project, id)
    if stopped:
        return
    waiting = [id for id in unfinished if board.status[id] not in ("review", "blocked")]
    # Waiting for another ticket of this run is explained by that ticket's own problem.
    explained = set(unfinished)
    obstacles = (
        problem
        for id in waiting
        for problem in board.obstacles(id)
        if (problem.needs_person and (problem.code != "spec.unapproved" or board.owed(id) or not board.cards[id].deps))
        or problem.code == "plan.findings"
        or (named and problem.code != "ticket.children_open" and explained.isdisjoint(board.cards[id].deps))
    )
    yield from list(dict.fromkeys(obstacles))[: overview.SHORT_ROWS]
    yield from (
        claims.claimed(project, board, id)
        for id in waiting
        if named and id in board.holds and not any(board.obstacles(id))
    )
    if unfinished and not board.ready:
        yield from [fault for fault in board.faults() if fault.code.startswith("graph.")][: overview.SHORT_ROWS]


def _why_blocked(project: Project, id: str) -> Iterator[Problem]:
    if claim := claim_files.load(project.layout, id):
        yield from claim.problems
        if claim.answer.outcome == "done" and claim.state == "blocked":
            tries, kept = count(claim.tries, "try", "tries"), attempt.folder_of(project, id)
            yield Problem(
                "ticket.blocked", f"{id} is blocked after {tries}; its work is kept in {kept}", f"specproof run {id}"
            )
