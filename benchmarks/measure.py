"""Running a command and reading what it cost."""

import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

SPECPROOF = str(Path(sys.executable).with_name("specproof"))
TOOLS = Path(__file__).parents[1] / ".tools/bin"
DJANGO = "5.2.7"


class Cost(NamedTuple):
    cpu: float
    """User and system seconds, children included."""
    megabytes: float
    output_bytes: int


class Scratch(NamedTuple):
    root: Path
    env: dict[str, str]

    def run(self, *argv: str, stdin: bytes = b"") -> Cost:
        with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as output:
            source.write(stdin)
            source.seek(0)
            child = subprocess.Popen(argv, cwd=self.root, env=self.env, stdin=source, stdout=output, stderr=output)
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            said = output.read()
        if child.returncode:
            sys.exit(f"{' '.join(argv)} failed:\n{said.decode()}")
        return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, len(said))

    def against_python(self, *argv: str, stdin: bytes = b"", rounds: int = 41) -> tuple[float, Cost]:
        """CPU as a multiple of a `python -c pass` just before it, so that both see the machine in the same state."""
        pairs = [(self.run(sys.executable, "-c", "pass"), self.run(*argv, stdin=stdin)) for _ in range(rounds)]
        return statistics.median(cost.cpu / empty.cpu for empty, cost in pairs), median([cost for _, cost in pairs])


def median(costs: Sequence[Cost]) -> Cost:
    cpu, megabytes, output_bytes = zip(*costs, strict=True)
    return Cost(statistics.median(cpu), max(megabytes), max(output_bytes))


@contextmanager
def scratch() -> Iterator[Scratch]:
    with tempfile.TemporaryDirectory() as folder:
        root, home = Path(folder, "project"), Path(folder, "home")
        root.mkdir()
        home.mkdir()
        (home / ".gitconfig").write_text("[user]\nname = Benchmark\nemail = b@example.invalid\n[gc]\nauto = 0\n")
        yield Scratch(
            root, {"HOME": str(home), "PATH": f"{Path(sys.executable).parent}:{os.defpath}", "LANG": "C.UTF-8"}
        )


def unpack_django(root: Path) -> None:
    """Its source distribution, tests included."""
    with tempfile.TemporaryDirectory(dir=root.parent) as folder:
        fetch = ["download", "-q", "--no-deps", "--no-binary", "django", "-d", folder, f"django=={DJANGO}"]
        subprocess.run([TOOLS / "python", "-m", "pip", *fetch], check=True)
        with tarfile.open(Path(folder, f"django-{DJANGO}.tar.gz")) as archive:
            archive.extractall(folder, filter="data")
        Path(folder, f"django-{DJANGO}").replace(root)


def report(what: str, value: float, target: float, unit: str) -> bool:
    print(f"{what:<48} {value:>9,.2f} {unit:<6} target {target:>6,g}  {'ok' if value <= target else 'MISSED'}")
    return value <= target
