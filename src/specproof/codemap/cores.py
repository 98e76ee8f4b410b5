"""Doing the same work for many files: in this process when they are few, and on every core when they are many."""

import gc
import importlib
import marshal
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import islice
from typing import Any

_WORTH_A_PROCESS = 100
_BATCH = 32
Plain = tuple[Any, ...]


def spread(work: Callable[..., Plain], calls: Sequence[Plain]) -> Iterator[Plain]:
    """The result for each set of arguments, in order. Both hold only what marshal can carry."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(cores, len(calls) // _WORTH_A_PROCESS)
    if workers < 2:
        yield from (work(*arguments) for arguments in calls)
        return
    # Processes of our own rather than multiprocessing's, which would import the caller's main module again.
    own = threading.local()
    with ExitStack() as children, ThreadPoolExecutor(workers) as pool:

        def ask(batch: Sequence[Plain]) -> Any:
            if not hasattr(own, "child"):
                argv = [sys.executable, "-X", "utf8", "-P", "-m", __name__, work.__module__, work.__name__]
                own.child = children.enter_context(
                    subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
                )
            own.child.stdin.write(marshal.dumps(marshal.dumps(list(batch))))
            own.child.stdin.flush()
            return marshal.loads(marshal.load(own.child.stdout))

        batches = (calls[start : start + _BATCH] for start in range(0, len(calls), _BATCH))
        # A window of batches, so that memory stays flat however far the workers are ahead.
        window = [pool.submit(ask, batch) for batch in islice(batches, workers * 4)]
        while window:
            window += [pool.submit(ask, batch) for batch in islice(batches, 1)]
            yield from window.pop(0).result()


def _serve(work: Callable[..., Plain]) -> None:
    # The work makes many objects and no cycles.
    gc.disable()
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        batch = marshal.loads(marshal.load(sys.stdin.buffer))
        sys.stdout.buffer.write(marshal.dumps(marshal.dumps([tuple(work(*arguments)) for arguments in batch])))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    try:
        _serve(getattr(importlib.import_module(sys.argv[1]), sys.argv[2]))
    except (KeyboardInterrupt, BrokenPipeError):
        os._exit(1)
    # Freeing the caches one object at a time would only keep the caller waiting.
    os._exit(0)
