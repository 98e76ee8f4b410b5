"""One try of a headless worker: lay out its folder, give it the packet, and read back what it did."""

import os
import time
from pathlib import Path

from msgspec.structs import replace

from specproof.engine import packet, soundness
from specproof.engine.bench import Bench
from specproof.engine.project import Project
from specproof.engine.rig import SetupFailed
from specproof.model import regression
from specproof.model.card import IN_PLACE
from specproof.model.claim import Answer, Claim
from specproof.model.config import ROOT, Config
from specproof.model.problems import Malformed, Problem, Refusal, listing
from specproof.model.results import Report, merged
from specproof.model.test_files import is_test_module
from specproof.store import claims, documents
from specproof.store.layout import CONFIG, FOLDER
from specproof.store.objects import EMPTY
from specproof.store.workspace import Workspace
from specproof.system import files, processes
from specproof.workers.contract import Assignment, Ending, Worker

MAX_RESULT_BYTES = 1024 * 1024
_SAMPLED_FILES = 3


def work(project: Project, config: Config, claim: Claim, worker: Worker, workspace: Workspace) -> Claim:
    """Returns the claim with the work handed in. A host error raises, and spends no try."""
    id, trees = claim.terms.ticket, project.trees
    assignment, before, intent = _hand_out(project, config, claim, workspace)
    ending = worker.work(assignment)
    whole, around = workspace.capture()
    # A workspace that vanished holds no work; it did not delete the project.
    source = project.snapshots.split(whole).source if whole != EMPTY else claim.work or claim.origin.tree
    trees.keep(source)
    files.write(assignment.log.with_name("change.patch"), trees.patch(claim.origin.tree, source))
    _report_outside_edits(project, before)
    is_idle = source == (claim.work or claim.origin.tree) and not assignment.result.exists()
    claim = replace(claim, work=source, usage=claim.usage + ending.usage)
    if ending.how == "host error" or (is_idle and ending.host_error_if_idle):
        claims.save(project.layout, id, claim)
        said = ending.said if ending.how == "host error" else ending.host_error_if_idle
        message = f"the run is paused and no try was spent, because {worker.name} could not work"
        raise Refusal(
            Problem("worker.paused", message, "when that is mended, run again to resume: specproof run", said, True)
        )
    answer, problems = _read_answer(assignment.result, ending)
    problems += _ending_problems(ending, config)
    if whole != EMPTY:
        claim = replace(claim, ignored=tuple(workspace.ignored()[:10]))
        problems += _tampering([f"{FOLDER}/{p}" for p in trees.changes(intent, trees.subtree(whole, FOLDER))], around)
    return claim.handed_in(source, answer, tuple(problems))


def rescue(project: Project, workspace: Workspace) -> None:
    """Saves what a worker had done when its run was killed, and frees the workspace."""
    id = workspace.ticket
    if not id:
        return
    processes.end_leftovers(workspace.home)
    claim = claims.load(project.layout, id)
    whole, _ = workspace.capture()
    if claim and claim.state == "out" and claim.worker != IN_PLACE and whole != EMPTY:
        source = project.snapshots.split(whole).source
        project.trees.keep(source)
        claims.save(project.layout, id, replace(claim, work=source))
    vacate(project, workspace)


def vacate(project: Project, workspace: Workspace) -> None:
    if id := workspace.ticket:
        attic = _unused(folder_of(project, id), "left-behind")
        if moved := workspace.vacate(attic):
            message = f"{id}'s worker also left {listing(moved, 5)}, which did not land"
            project.warnings.append(Problem("workspace.kept", message, f"find it in {attic}"))


def folder_of(project: Project, id: str) -> Path:
    return project.layout.local / "runs" / id


def _hand_out(project: Project, config: Config, claim: Claim, workspace: Workspace) -> tuple[Assignment, str, str]:
    id, trees = claim.terms.ticket, project.trees
    start = claim.work or claim.origin.tree
    bench, baseline = _preflight(project, config, start)
    intent = trees.subtree(bench.checkout.whole, FOLDER)
    vacate(project, workspace)
    laid_out, committed = (trees.with_subtree(tree, FOLDER, intent) for tree in (start, claim.origin.tree))
    bench.lay_out(workspace, laid_out, ticket=id, committed=committed)
    try:
        place = bench.set_up(workspace, laid_out)
    except SetupFailed as failure:
        if not claim.work:
            raise soundness.setup_failed(failure.report) from None
        # The last try broke the set-up, and this one is to mend it.
        place = bench.rigs[ROOT].toolchain.in_workspace(workspace, renew=False)
    result = workspace.home / "exchange" / "result.json"
    files.remove_tree(result.parent)
    result.parent.mkdir()
    folder = _unused(folder_of(project, id), "try")
    text = packet.for_worker(
        project,
        project.board(),
        config,
        config.test_commands(bench.rigs[ROOT].toolchain.command),
        claim,
        [] if claim.by_hand else list(baseline.failures()),
        result,
    )
    files.write(folder / "packet.md", text.encode("utf-8", "replace"))
    env = {
        "SPECPROOF_TICKET": id,
        "SPECPROOF_RESULT": str(result),
        "SPECPROOF_TRY": str(claim.tries + 1),
        "SPECPROOF_WORKSPACE": str(workspace.root),
    }
    started = time.monotonic()

    def watch() -> None:
        project.listener.doing(f"{claim.worker} is working on {id} ({time.monotonic() - started:.0f}s)")

    watch()
    assignment = Assignment(
        workspace.root,
        {**place.env, **env},
        folder / "packet.md",
        result,
        folder / "output.log",
        config.run.timeout,
        workspace.home,
        watch,
    )
    return assignment, bench.checkout.source, intent


def _preflight(project: Project, config: Config, start: str) -> tuple[Bench, Report]:
    """Found now, a workspace that lacks something costs no tokens."""
    with project.verifying():
        bench = Bench(project, config, None, start)
        reports = []
        for rig in bench.tested:
            if rig.is_slow:
                # A few files show whether the workspace works. The landing looks again at those that matter.
                rig.selection = set(sorted(filter(is_test_module, rig.own(bench.paths)))[:_SAMPLED_FILES]) or None
            reports.append(rig.run(bench.checkout.source, "before the change", where="workspace", reuse="any"))
            soundness.confirm(rig, reports[-1:], trusted=rig.known())
    if reports and all(report.trouble == "missing" for report in reports):
        raise Refusal(*regression.run_problems(reports[0]))
    return bench, merged(reports)


def _unused(folder: Path, stem: str) -> Path:
    taken = set(os.listdir(folder)) if folder.exists() else set()
    return folder / next(name for number in range(1, len(taken) + 2) if (name := f"{stem}-{number}") not in taken)


def _read_answer(path: Path, ending: Ending) -> tuple[Answer, list[Problem]]:
    said = Answer(summary=ending.said[-500:] if ending.how == "finished" else "")
    if not path.exists() or not path.stat().st_size:
        return said, []
    try:
        answer: Answer = documents.load(path, Answer, MAX_RESULT_BYTES)
    except Malformed as fault:
        message = f"the result file cannot be read, at line {fault.line}: {fault.message}"
        return said, [Problem("worker.result", message, "write it again in the form that the packet shows")]
    return answer, []


def _ending_problems(ending: Ending, config: Config) -> list[Problem]:
    """Half-finished work can break nothing and still not be the ticket."""
    if ending.how == "timed out":
        message = f"the worker was ended at its limit of {config.get('run.timeout')} seconds or of output"
        return [Problem("worker.timeout", message, "finish sooner, or: specproof config run.timeout=SECONDS")]
    if ending.how == "failed":
        return [Problem("worker.failed", "the worker ended with an error", "finish the work", ending.said)]
    return []


def _tampering(ours: list[str], around: list[str]) -> list[Problem]:
    mend = "it was discarded; leave it alone"
    problems = []
    if CONFIG in ours:
        problems.append(Problem("config.changed", f"the worker edited {CONFIG}, which judges it", mend))
    if specs := [path for path in ours if path.startswith(f"{FOLDER}/tickets/")]:
        problems.append(Problem("spec.changed", f"the worker edited {listing(specs)}, which judges it", mend))
    if outside := [*ours, *around]:
        problems.append(Problem("scope.outside", f"changed outside the ticket's paths: {listing(outside)}", mend))
    return problems


def _report_outside_edits(project: Project, before: str) -> None:
    if changed := project.trees.changes(before, project.snapshots.take().source):
        message = f"your checkout changed while the worker ran, and that is not part of its change: {listing(changed)}"
        project.warnings.append(Problem("checkout.changed", message, "if those edits are not yours: specproof restore"))
