"""Each command's data as lines of text. A view shows nothing that `--json` does not hold."""

from collections.abc import Callable

from specproof.cli.views import (
    auto,
    board,
    codemap,
    decisions,
    imports,
    packs,
    plans,
    review,
    roles,
    runs,
    setup,
    shipping,
    survey,
    work,
)
from specproof.cli.views.parts import Lines
from specproof.model.problems import Data

View = Callable[[Data], Lines]
_MODULES = (board, work, runs, review, auto, roles, packs, imports, shipping, decisions, plans, setup, codemap, survey)

# What a command shows before it asks whether to go ahead.
QUESTIONS: dict[str, View] = {
    "approve": decisions.decision,
    "auto": auto.proposal,
    "adopt": decisions.classification,
    "scaffold": decisions.initializer,
    "cancel": runs.cancellation,
    "clean": runs.deletion,
}


def named(name: str) -> View:
    view: View = next(getattr(module, name) for module in _MODULES if hasattr(module, name))
    return view
