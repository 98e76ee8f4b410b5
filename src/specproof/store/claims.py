"""Claims, shared by all worktrees of a clone."""

from pathlib import Path

from specproof.model.claim import Claim
from specproof.store import documents
from specproof.store.layout import Layout


def load(layout: Layout, ticket: str) -> Claim | None:
    path = _path(layout, ticket)
    if not path.exists():
        return None
    claim: Claim = documents.load_state(path, Claim)
    return claim


def save(layout: Layout, ticket: str, claim: Claim | None) -> None:
    if claim is None:
        _path(layout, ticket).unlink(missing_ok=True)
    else:
        documents.save(_path(layout, ticket), claim)


def _path(layout: Layout, ticket: str) -> Path:
    return layout.local / "claims" / f"{ticket}.json"
