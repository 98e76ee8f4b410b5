"""Judging a change: scope, regressions and proof. Every lane and every worker comes through here."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

from specproof.engine import criteria, cross_check, living, soundness
from specproof.engine.bench import Bench
from specproof.engine.test_bodies import Bodies
from specproof.model import proof, regression, shell_text
from specproof.model.claim import Answer
from specproof.model.problems import Problem, listing
from specproof.model.proof import Cells, Proof
from specproof.model.regression import Concern
from specproof.model.results import Report, function_of
from specproof.model.roster import RosterChange, roster_of
from specproof.model.terms import Terms
from specproof.model.ticket import Criterion
from specproof.store.workspace import forget_bytecode


class Verdict(NamedTuple):
    files: Sequence[str]
    problems: Sequence[Problem] = ()
    warnings: Sequence[Problem] = ()
    report: Report = Report("nothing")
    proofs: Sequence[Proof] = ()
    concerns: Sequence[Concern] = ()
    setup_files: Sequence[str] = ()
    roster: RosterChange = RosterChange()

    @property
    def checked_by(self) -> str:
        if self.report.tests:
            return self.report.source
        return "exit code" if any(proof.strength == "command" for proof in self.proofs) else "nothing"


def verify(bench: Bench, terms: Terms, old: str, new: str, answer: Answer, *, may_be_empty: bool = False) -> Verdict:
    files = list(bench.project.trees.changes(old, new))
    if not files and not may_be_empty:
        unproven = [name for name, criterion in terms.criteria.items() if criterion.kind == "default"]
        missing = Problem(
            "proof.missing",
            f"{listing(unproven)} is not proven: nothing was checked",
            "make the change, with its tests",
        )
        adopt = f"; if it holds already, a person runs: specproof adopt {terms.ticket} --proves AC1=TEST"
        empty = Problem("change.empty", "nothing was changed", "make the change first" + adopt * bool(terms.criteria))
        return Verdict(files, [empty, missing] if unproven else [empty])
    for path in files:
        forget_bytecode(bench.project.layout.root / path)
    verdict = _judge_tests(bench, terms, old, new, answer)._replace(files=files)
    problems, proofs = [*terms.scope_problems(files), *verdict.problems], list(verdict.proofs)
    for name, criterion in terms.criteria.items():
        if criterion.kind == "command" and (failure := command_problem(bench, new, name, criterion)):
            problems.append(failure)
        elif criterion.kind in ("command", "manual"):
            proofs.append(Proof(criterion, criterion.kind))
    return verdict._replace(problems=problems, proofs=proofs)


def command_problem(bench: Bench, tree: str, name: str, criterion: Criterion, *, fresh: bool = False) -> Problem | None:
    if why := shell_text.masking(criterion.command):
        return Problem(
            "command.masked", f"the command of {name} cannot be trusted to fail: {why}", "mend the criterion"
        )
    report = bench.run_command(tree, criterion.command, reuse="none" if fresh else "passing")
    if not report.exit_code:
        return None
    ending = "timed out" if report.trouble == "timeout" else f"failed (exit {report.exit_code})"
    return Problem(
        "proof.missing",
        f"{name} is not proven: `{criterion.command}` {ending}",
        "make that command succeed",
        report.output,
    )


def _judge_tests(bench: Bench, terms: Terms, old: str, new: str, answer: Answer) -> Verdict:
    report = bench.run(new, "on the change")
    if report.trouble:
        soundness.confirm(bench, [report])
        return Verdict((), regression.run_problems(report), report=report)
    baseline = _baseline(bench, old, report)
    soundness.confirm(bench, [baseline, report], trusted=baseline)
    if report.source == "exit code" and baseline.source in ("junit", "pytest") and baseline.tests:
        message = "the test command wrote no report this time, though it does on the old code"
        return Verdict(
            (), [Problem("tests.none", message, "make it write its report again", report.output)], report=report
        )

    old_bodies, new_bodies = bench.bodies(old, baseline), bench.bodies(new, report)
    old_roster = roster_of(baseline)
    comparison = bench.compare(old_roster, old_bodies, report, new)
    comparison.new_failures.extend(regression.failing_more(comparison, baseline, report))
    problems = regression.failure_problems(report, comparison, failed_outside_before=baseline.fails_outside_tests)
    needs_proof = any(criterion.kind in ("default", "keep") for criterion in terms.criteria.values())
    if needs_proof and not report.everything():
        mend = (
            "add a test for each criterion"
            if bench.toolchain.command
            else "add tests; if they are not Python: specproof config test.command=COMMAND"
        )
        problems.append(Problem("tests.none", "no test ran, so nothing was checked", mend))

    linked = [test for tests in proof.named_tests(terms, answer.proves, report).values() for test in tests]
    mixed = cross_check.run(bench, old, new, baseline, report, needs_proof=needs_proof, linked=linked)

    is_fresh = partial(_is_fresh, baseline, report, old_bodies, new_bodies)
    proofs, unproven = proof.judge(terms, answer.proves, Cells(baseline, report, mixed.new_tests_on_old_code, is_fresh))
    concerns = regression.concerns_of(comparison, baseline, report, mixed.old_tests_on_new_code, mixed.edited)
    listed = {function_of(concern.test) for concern in concerns}
    concerns += [
        Concern("changed", test) for test in _weakened_proofs(bench, old_roster.keys() - listed, old_bodies, new_bodies)
    ]
    concerns = regression.with_reasons(concerns, answer.changed_tests)
    return Verdict(
        (),
        [*problems, *unproven],
        regression.old_failure_warnings(report, comparison, failed_outside_before=baseline.fails_outside_tests),
        report,
        proofs,
        list(living.explained(bench.project, concerns, terms.supersedes)) if concerns else [],
        mixed.setup_files,
        bench.roster_change(old_roster, report, new, comparison.renamed),
    )


def _is_fresh(baseline: Report, report: Report, old: Bodies, new: Bodies, test: str) -> bool:
    """Whether the change added or edited this test."""
    if test not in baseline.tests:
        return True
    if report.source != "pytest":
        return report.files != baseline.files
    function = function_of(test)
    return old.blob_of(function) != new.blob_of(function) and old(function) != new(function)


def _weakened_proofs(bench: Bench, functions: Collection[str], old: Bodies, new: Bodies) -> list[str]:
    """Tests that prove a landed criterion and have lost an assertion, even if their old form still passes."""
    rewritten = [f for f in functions if new.blob_of(f) not in ("", old.blob_of(f)) and new.read(f).digest]
    if not (weakened := {f for f in rewritten if old.read(f).assertions - new.read(f).assertions}):
        return []
    history = criteria.history(bench.project, bench.project.board())
    return sorted(weakened & criteria.TestTrail(history).linked)


def _baseline(bench: Bench, old: str, report: Report) -> Report:
    baseline = bench.run(old, "before the change", reuse="any")
    excused = [(baseline.result_of(test), result) for test, result in report.failures().items()]
    fails_differently = any(before and before.cause and before.cause != now.cause for before, now in excused)
    if fails_differently or not baseline.modules.keys() <= report.modules.keys():
        # What was wrong then may have been mended outside the tree, so the stored run may be out of date.
        return bench.run(old, "before the change", reuse="none")
    return baseline
