"""Each command's data as lines of text. A view shows nothing that `--json` does not hold."""

from collections.abc import Callable

from specproof.cli.views import board, codemap, decisions, plans, setup, shipping, survey, work
from specproof.cli.views.parts import Lines
from specproof.model.problems import Data

View = Callable[[Data], Lines]

# What a command shows before it asks whether to go ahead.
QUESTIONS: dict[str, View] = {
    "approve": decisions.decision,
    "adopt": decisions.classification,
    "scaffold": decisions.initializer,
}


def named(name: str) -> View:
    view: View = next(
        getattr(m, name) for m in (board, work, shipping, decisions, plans, setup, codemap, survey) if hasattr(m, name)
    )
    return view
