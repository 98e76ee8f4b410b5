"""Driving a worker's adapter directly, without a ticket or a supervisor."""

import os
from unittest import mock

from specproof import workers
from specproof.model.usage import Budget
from specproof.workers.contract import Assignment


def work(scratch, agent, packet="Do it.", *, report=lambda pulse: None, timeout=150, dollars=5):
    owner = scratch.outside / "slot"
    (owner / "exchange").mkdir(parents=True, exist_ok=True)
    (owner / "packet.md").write_text(packet)
    result, log = owner / "exchange/result.json", owner / "output.log"
    with mock.patch.dict(os.environ, PATH=scratch.env["PATH"]):
        worker = workers.create(agent)
    budget = Budget(10**6, dollars)
    return worker.work(
        Assignment(scratch.root, scratch.env, owner / "packet.md", result, log, timeout, budget, owner, report)
    )
