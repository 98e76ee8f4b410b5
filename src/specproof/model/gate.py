"""One question that is asked of the code, and its answer."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from specproof.model.findings import Diagnostic, Tolerated
from specproof.model.problems import Data, Problem


class Gate(NamedTuple):
    problems: Sequence[Problem] = ()
    note: str = ""
    is_waived: bool = False
    warnings: Sequence[Problem] = ()
    loosened: Sequence[Problem] = ()
    """Errors that only a change to the tool's own configuration hides. That may be right, so a person decides."""
    diagnostics: Sequence[Diagnostic] = ()
    """Where the problems are, and as warnings, the changed lines that no test runs."""
    falls_short: bool = False
    """It does not block, and it is no pass either."""
    errors: Mapping[str, Tolerated] = {}
    bundle_bytes: Mapping[str, int] = {}
    """What a ship records of it, by setting."""

    def view(self, name: str) -> Data:
        waits = bool(self.problems) and all(problem.needs_person for problem in self.problems)
        return {"name": name, "passed": not self.problems, "state": self.state, "waits": waits, "note": self.note}

    @property
    def state(self) -> str:
        return "failed" if self.problems else "waived" if self.is_waived else "warned" if self.falls_short else "passed"


def joined(gates: Sequence[Gate]) -> Gate:
    """The components' answers as one."""
    return Gate(
        problems=[problem for gate in gates for problem in gate.problems],
        note="; ".join(gate.note for gate in gates if gate.note),
        warnings=[warning for gate in gates for warning in gate.warnings],
        loosened=[problem for gate in gates for problem in gate.loosened],
        diagnostics=[diagnostic for gate in gates for diagnostic in gate.diagnostics],
        falls_short=any(gate.falls_short for gate in gates),
        errors={key: errors for gate in gates for key, errors in gate.errors.items()},
        bundle_bytes={key: size for gate in gates for key, size in gate.bundle_bytes.items()},
    )
