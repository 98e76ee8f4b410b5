"""The engine's own CPU for one `submit` on Django's source tree. The test command is a `grep`."""

import sys
from itertools import count

from measure import DJANGO, SPECPROOF, median, report, scratch, unpack_django

TARGET_SECONDS = 1
ROUNDS = 5


def main() -> bool:
    with scratch() as project:
        unpack_django(project.root)
        (project.root / "tests/check.sh").touch()
        numbers = count()
        for step in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "Django")):
            project.run("git", *step)
        first = project.run(SPECPROOF, "init", "--yes", "--test", "sh -e tests/check.sh")
        empty = median([project.run(sys.executable, "-c", "pass") for _ in range(21)]).cpu
        print(f"Django {DJANGO}; init, which takes the first snapshot, took {first.cpu:.1f} CPU seconds")

        def edit(*names: str, text: str = "# edited") -> None:
            for name in names:
                with open(project.root / name, "a") as file:
                    file.write(f"{text}\n")

        def start(*options: str) -> None:
            project.run(SPECPROOF, "new", "A ticket", *options)
            tickets = (project.root / ".specproof/tickets").iterdir()
            project.run(SPECPROOF, "start", max(tickets, key=lambda path: path.stat().st_mtime_ns).name[:8])

        def quick() -> list[str]:
            edit("django/utils/text.py")
            return ["-m", "Edit one file"]

        def ticket() -> list[str]:
            start()
            edit("django/utils/text.py", "tests/utils_tests/test_text.py")
            return []

        def proof() -> list[str]:
            word = f"word{next(numbers)}"
            start("--ac", "the word is there")
            edit("django/utils/text.py", text=f"# {word}")
            edit("tests/check.sh", text=f"grep -q {word} django/utils/text.py")
            return []

        met = []
        for git in ("commit", "read"):
            project.run(SPECPROOF, "config", f"git={git}")
            for lane, prepare in (
                ("quick change", quick),
                ("ticket that edits a test", ticket),
                ("all four cells", proof),
            ):
                cpu = median([project.run(SPECPROOF, "submit", "--json", *prepare()) for _ in range(ROUNDS)]).cpu
                met.append(report(f"  {lane}, git={git} ({cpu / empty:.0f} starts)", cpu, TARGET_SECONDS, "s"))
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
