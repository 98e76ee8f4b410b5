"""The cost of importing a long list of tasks, and how it grows."""

import json
import random
import sys

from measure import SPECPROOF, report, scratch

SMALL, LARGE = 2_500, 10_000


def task_list(size: int) -> str:
    chance = random.Random(size)
    tasks = [
        {
            "id": number,
            "title": f"Handle case {number} of the parser",
            "description": f"Case {number} is read and checked.",
            "details": "Read the input, check each field, and report what is wrong.\n" * 4,
            "status": "done" if chance.random() < 0.3 else "pending",
            "dependencies": chance.sample(range(max(1, number - 200), number), min(number - 1, 2)),
        }
        for number in range(1, size + 1)
    ]
    return json.dumps({"master": {"tasks": tasks}})


def costs(size: int) -> tuple[float, float, float]:
    """CPU seconds to import, to import again, and to accept every claim."""
    with scratch() as project:
        (folder := project.root / ".taskmaster/tasks").mkdir(parents=True)
        (folder / "tasks.json").write_text(task_list(size))
        project.commit_all()
        project.run(SPECPROOF, "init", "--yes", "--host", "none")
        first = project.run(SPECPROOF, "import", ".")
        project.run(SPECPROOF, "status")
        again = project.run(SPECPROOF, "import", ".")
        return first.cpu, again.cpu, project.run(SPECPROOF, "approve", "imported", "--yes").cpu


def main() -> bool:
    small, (first, again, accept) = costs(SMALL), costs(LARGE)
    return all(
        [
            report(f"import {LARGE:,} tasks", first, 10, "s"),
            report("import them again", again, 10, "s"),
            report("approve imported", accept, 10, "s"),
            report(f"cost per task, against {SMALL:,} tasks", first / LARGE / (small[0] / SMALL), 1.25, "x"),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main())
