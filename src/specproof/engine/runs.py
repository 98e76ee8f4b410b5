"""Following runs from another terminal."""

from datetime import UTC, datetime

import msgspec

from specproof.engine import pool
from specproof.engine.project import Project
from specproof.model.claim import Claim
from specproof.model.problems import Data
from specproof.model.usage import Usage
from specproof.workers.contract import Pulse


def activity(project: Project, claim: Claim, title: str) -> Data:
    """What is happening to a claimed ticket."""
    id, underway = claim.terms.ticket, claim.underway
    if not underway:
        return row(id, title, {"out": "waiting", "in": "landing"}.get(claim.state, claim.state), "", claim.usage, None)
    current = pool.attempt_of(project, claim)
    state = "diagnosing" if underway.is_diagnosis else f"repair {claim.tries}" if claim.tries else "working"
    if ending := current.recorded_ending():
        return row(id, title, "handed in", "", claim.usage + ending.usage, None)
    return row(id, title, state, underway.since, claim.usage, current.pulse())


def row(id: str, title: str, state: str, since: str, spent: Usage, pulse: Pulse | None) -> Data:
    pulse = pulse or Pulse()
    return {
        "id": id,
        "title": title,
        "state": state,
        "action": pulse.action,
        "seconds": int((datetime.now(UTC) - datetime.fromisoformat(since)).total_seconds()) if since else None,
        "usage": msgspec.to_builtins(spent + pulse.usage),
    }
