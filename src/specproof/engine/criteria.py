"""What is on record about a criterion: the tests that prove it, how strongly, and whether they pass now."""

from collections.abc import Mapping, Sequence

from specproof.engine.project import Project
from specproof.model.board import Board
from specproof.model.problems import Data
from specproof.model.proof import STRENGTHS, Proof
from specproof.model.records import Baseline, Receipt, Ship
from specproof.model.results import WHOLE_SUITE, Report, function_of
from specproof.model.roster import follow
from specproof.model.ticket import Criterion
from specproof.store import records

TESTS_SHOWN = 20
VERIFICATION = {
    "pytest": "verified",
    "junit": "verified",
    "its children": "verified",
    "exit code": "weaker: exit code only",
    "nothing": "unverified",
}


def receipt_of(project: Project, board: Board, id: str) -> Receipt:
    return records.of_type(project.layout, [board.receipts[id]], Receipt)[0]


def proofs_of(project: Project, board: Board, id: str) -> dict[str, list[Proof]]:
    """By criterion key: from the ticket's own receipt, and from those of the children that delivered it."""
    proofs: dict[str, list[Proof]] = {}
    for member in board.family(id):
        for proof in receipt_of(project, board, member).proofs if member in board.receipts else ():
            proofs.setdefault(proof.criterion.key, []).append(proof)
    return proofs


def view(name: str, criterion: Criterion, proofs: Sequence[Proof], signed_off: bool) -> Data:
    links = [link for proof in proofs for link in proof.links]
    strength = min((proof.strength for proof in proofs), key=list(STRENGTHS).index, default="")
    telling_first = sorted(links, key=lambda link: link.before == "passed")
    return {
        "id": name,
        "text": criterion.text,
        "kind": criterion.kind,
        "command": criterion.command,
        "proven": bool(proofs) and signed_off,
        "strength": STRENGTHS.get(strength, "") if signed_off or strength != "manual" else "",
        "tests": [{"id": link.test, "before": link.before} for link in telling_first[:TESTS_SHOWN]],
        "tests_total": len(links),
    }


class TestTrail:
    """What became of tests after they were linked: renamed, or removed with a person's consent."""

    def __init__(self, history: Sequence[Receipt | Baseline | Ship]) -> None:
        self._renames = [record.roster.renamed for record in history if record.roster.renamed]
        self._retired = {function for record in history for function in record.roster.gone}
        self.linked: set[str] = set()
        """The functions that prove some criterion, by their present names."""
        for record in history:
            if record.roster.renamed:
                self.linked = {record.roster.renamed.get(function, function) for function in self.linked}
            proofs = record.proofs if isinstance(record, Receipt) else ()
            self.linked.update(function_of(link.test) for proof in proofs for link in proof.links)

    def unproven_now(self, proofs: Sequence[Proof], report: Report, renamed: Mapping[str, str]) -> list[str]:
        """The linked tests that do not pass in `report`. All of them, if none is left."""
        linked = [link.test for proof in proofs for link in proof.links]
        lost, left = [], 0
        for test in linked:
            now = test
            for renames in (*self._renames, renamed):
                now = follow(now, renames) if now not in report.tests else now
            if test == WHOLE_SUITE:
                cases = ["failed" if report.exit_code or report.failures() else "passed"]
            else:
                # Parameter ids may have changed since.
                ids = [now] if now in report.tests else report.cases.get(function_of(now), [])
                cases = [report.tests[id].verdict for id in ids]
            left += bool(cases)
            if set(cases) != {"passed"} and (cases or function_of(now) not in self._retired):
                lost.append(test)
        return lost if left else linked


def history(project: Project, board: Board) -> list[Receipt | Baseline | Ship]:
    """The records in force that say how the set of tests changed, oldest first."""
    files = (records.file_of(fact.id) for fact in board.facts if fact.kind in ("receipt", "baseline", "ship"))
    loaded = (records.load(project.layout, file) for file in files)
    return [record for record in loaded if isinstance(record, Receipt | Baseline | Ship)]
