"""`run --jobs`: how near eight workers come to running in the time of one, and whether a long run stays level."""

import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from typing import NamedTuple

import psutil
from measure import SPECPROOF, Scratch, report, scratch

SLEEP_SECONDS, SIDE_BY_SIDE, TARGET_SHARE = 10, 8, 0.35
LONG_RUN, TARGET_GROWTH, TARGET_MEMORY_GROWTH = 200, 1.25, 1.1
# It names its module after the ticket's title.
WITH_A_TEST = f"""
name=$(head -1 | sed 's/.*: //'); sleep {SLEEP_SECONDS}
printf 'def value():\\n    return 7\\n' > $name.py
printf 'from %s import value\\n\\n\\ndef test_value():\\n    assert value() == 7\\n' $name > tests/test_$name.py
"""


class Sample(NamedTuple):
    cpu: float
    megabytes: float
    start: float
    """An empty Python start at that moment, since the machine's own speed drifts by a third over minutes."""


def starts_for_each(samples: Sequence[Sample]) -> float:
    seconds = (samples[-1].cpu - samples[0].cpu) / (len(samples) - 1)
    return seconds / statistics.mean(sample.start for sample in samples)


def begin(project: Scratch, *init: str) -> None:
    (project.root / "tests").mkdir()
    (project.root / "tests/test_old.py").write_text("def test_old():\n    assert 1 + 1 == 2\n")
    project.commit_all()
    project.run(SPECPROOF, "init", "--yes", "--git", "commit", "--host", "none", *init)


def side_by_side() -> bool:
    with scratch() as project:
        begin(project)
        for name in (f"part{number}" for number in range(SIDE_BY_SIDE)):
            paths = ("--path", f"{name}.py", "--path", f"tests/test_{name}.py")
            project.run(SPECPROOF, "new", name, "--ac", "its value is 7", *paths)
        started = time.monotonic()
        project.run(SPECPROOF, "run", "--jobs", str(SIDE_BY_SIDE), "--worker-cmd", WITH_A_TEST)
        seconds = time.monotonic() - started
    what = f"{SIDE_BY_SIDE} tickets with proof, in {seconds:.1f} s"
    return report(what, seconds / (SLEEP_SECONDS * SIDE_BY_SIDE), TARGET_SHARE, "of sum")


def long_run() -> bool:
    """The test command does not grow with the tickets, so that what is left is the engine's."""
    with scratch() as project:
        begin(project, "--test", "test -f tests/test_old.py")
        for number in range(LONG_RUN):
            project.run(SPECPROOF, "new", f"Ticket {number}")
        argv = [SPECPROOF, "run", "--jobs", "4", "--worker-cmd", "echo x > $SPECPROOF_TICKET.py"]
        samples = []
        with subprocess.Popen(argv, cwd=project.root, env=project.env, stdout=subprocess.PIPE, text=True) as run:
            engine = psutil.Process(run.pid)
            for line in run.stdout or ():
                if "verified and landed" in line:
                    cpu, megabytes = sum(engine.cpu_times()[:4]), engine.memory_info().rss / 2**20
                    samples.append(Sample(cpu, megabytes, project.run(sys.executable, "-c", "pass").cpu))
        if run.returncode or len(samples) != LONG_RUN:
            sys.exit(f"only {len(samples)} tickets landed")
    # The first and last few fill and drain the workspaces.
    early, late = samples[10:60], samples[-60:-10]
    first, last = map(starts_for_each, (early, late))
    before, after = (statistics.median(sample.megabytes for sample in part) for part in (early, late))
    return all(
        [
            report(f"CPU a ticket, from {first:.0f} to {last:.0f} starts", last / first, TARGET_GROWTH, "times"),
            report(f"memory, from {before:.0f} to {after:.0f} MB", after / before, TARGET_MEMORY_GROWTH, "times"),
        ]
    )


if __name__ == "__main__":
    sys.exit(not all([side_by_side(), long_run()]))
