"""An empty file beside each request that is to change code. Its name is all that `status` needs, so none is read."""

import os
from pathlib import Path

from specproof.store.layout import Layout

_SUFFIX = ".mark"


def folder(layout: Layout) -> Path:
    return layout.private / "requests"


def load(layout: Layout) -> dict[str, str]:
    """Each request's ticket, or "" while it has none."""
    names = sorted(os.listdir(folder(layout))) if folder(layout).is_dir() else []
    parts = (name.removesuffix(_SUFFIX).partition(".") for name in names if name.endswith(_SUFFIX))
    return {request: ticket for request, _, ticket in parts}


def put(layout: Layout, request: str, ticket: str | None) -> None:
    """None takes the mark away."""
    mark = folder(layout) / f"{request}.{ticket}{_SUFFIX}"
    if ticket is not None:
        mark.touch()
    for other in set(folder(layout).glob(f"{request}.*{_SUFFIX}")) - {mark}:
        other.unlink(missing_ok=True)
