"""Headless workers. An adapter is one file and one line in `_ADAPTERS`."""

import importlib

from specproof.model.problems import listing, refuse
from specproof.workers.contract import Worker

_ADAPTERS = {"claude": "specproof.workers.claude"}


def named(name: str, model: str = "") -> Worker:
    """Refuses before any work starts if the worker is unknown or its program is missing."""
    if name not in _ADAPTERS:
        mend = f"use --worker {listing(_ADAPTERS)}, or --worker-cmd with any program"
        raise refuse("worker.unknown", f"there is no worker named {name!r}", mend)
    worker: Worker = importlib.import_module(_ADAPTERS[name]).create(model)
    return worker
