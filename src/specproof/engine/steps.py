"""Workflow steps whose result is no change to the source: what each must leave behind before it may close."""

from specproof.engine import architecture, parents
from specproof.engine.project import Project
from specproof.model.architecture import PACKAGE_MANIFEST
from specproof.model.board import Board
from specproof.model.problems import Problem, listing
from specproof.store import notes

NOTES = {"vision": notes.VISION, "blueprint": notes.BLUEPRINT}


def problems(project: Project, board: Board, id: str, step: str, tree: str) -> list[Problem]:
    def missing(what: str, mend: str = "") -> list[Problem]:
        return [Problem("step.unmet", f"{id} is not done: {what}", mend or f"specproof guide {id}")]

    if step in NOTES:
        note = project.layout.root / NOTES[step]
        return [] if note.is_file() and note.read_bytes().strip() else missing(f"{NOTES[step]} is missing or empty")
    if step == "scaffold":
        has_manifest = any(map(PACKAGE_MANIFEST.search, project.trees.files(tree)))
        return [] if has_manifest else missing("the project has no package manifest", "specproof scaffold")
    if step == "architecture":
        unsettled = architecture.problems(project, board)
        return unsettled or ([] if architecture.approved(project, board) else missing("there is no architecture"))
    siblings = (board.cards[other] for other in board.children.get(board.cards[id].parent, ()))
    features = [card for card in siblings if card.type == "feature" and board.status[card.id] != "dropped"]
    found = [] if features else missing("there is no feature beside it")
    for card in features:
        if not card.criteria:
            found += missing(f"{card.file} has no criteria")
        elif problem := board.spec_problem(card) or board.plan_problem(card.id):
            found.append(problem)
        elif step == "plan" and (uncovered := parents.needing_a_slice(project, board, card.id)):
            found += missing(f"no slice covers {listing(uncovered)}", f"specproof plan {card.id} --from FILE")
    return found
