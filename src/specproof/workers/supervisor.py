"""The process that sees one try through: it runs the agent, holds it to its limits and writes down how it ended."""

import json
import signal
import sys
from pathlib import Path

import msgspec

from specproof import workers
from specproof.model.problems import Refusal
from specproof.model.usage import Budget
from specproof.store import documents
from specproof.system import files, locks
from specproof.workers.contract import Assignment, Ending, How, Pulse
from specproof.workers.supervision import Attempt, Job

MAX_RESULT_BYTES = 1024 * 1024


class _Ended(BaseException):
    def __init__(self, how: How) -> None:
        self.how = how


class _Watch:
    def __init__(self, attempt: Attempt, budget: Budget) -> None:
        self._attempt, self._budget = attempt, budget
        self.pulse = Pulse()

    def __call__(self, pulse: Pulse) -> None:
        if pulse != self.pulse:
            self.pulse = pulse
            documents.save(self._attempt.pulse_file, pulse)
        if self._attempt.stop_sign.exists() or not self._attempt.folder.exists():
            raise _Ended("stopped")
        if self._budget.less(pulse.usage).is_spent:
            raise _Ended("over budget")


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    attempt, job = Attempt(Path(sys.argv[1])), msgspec.convert(json.load(sys.stdin), Job)
    with locks.lock(attempt.lock):
        ending = _supervise(attempt, job)
        # The workspace will be used again, so the try keeps its own copy. One byte more shows that it is too large.
        if (result := Path(job.result)).is_file():
            with open(result, "rb") as file:
                files.write(attempt.result, file.read(MAX_RESULT_BYTES + 1))
        if attempt.folder.exists():
            documents.save(attempt.ending_file, ending)


def _supervise(attempt: Attempt, job: Job) -> Ending:
    watch = _Watch(attempt, job.budget)
    assignment = Assignment(
        Path(job.folder),
        job.env,
        attempt.packet,
        Path(job.result),
        attempt.log,
        job.timeout,
        job.budget,
        Path(job.owner),
        watch,
    )
    try:
        watch(Pulse())
        return workers.create(job.agent).work(assignment)
    except _Ended as ended:
        return Ending(ended.how, usage=watch.pulse.usage)
    except KeyboardInterrupt:
        # As when the machine shuts down.
        return Ending("stopped", usage=watch.pulse.usage)
    except (Refusal, OSError) as error:
        return Ending("host error", str(error), watch.pulse.usage)
    except Exception as error:
        return Ending("failed", f"its output could not be read: {error!r}"[:600], watch.pulse.usage)


if __name__ == "__main__":
    main()
