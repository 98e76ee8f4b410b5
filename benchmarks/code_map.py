"""The code map on Django, beside a bare parse and beside code-review-graph, and again at ten times the size."""

import os
import shutil
import statistics
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
from measure import DJANGO, SPECPROOF, TOOLS, Cost, Scratch, report, scratch, unpack_django

TIMES_A_PARSE, MEGABYTES, DISK_MEGABYTES, QUERY_STARTS = 4, 300, 50, 12
COPIES, LEEWAY = 10, 1.25
PEER, PEER_VERSION = "code-review-graph", "2.3.9"
CALLED = "get_object_or_404"
BARE_PARSE = """
import pathlib, tree_sitter, tree_sitter_python
parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_python.language()))
for path in pathlib.Path().rglob("*.py"):
    parser.parse(path.read_bytes())
"""


def with_all_processes(project: Scratch, *argv: str) -> Cost:
    """Its memory is the highest sum over the processes, sampled ten times a second."""
    highest, is_over = [0], threading.Event()

    def watch() -> None:
        while not is_over.wait(0.1):
            with suppress(psutil.Error):
                highest.append(sum(child.memory_info().rss for child in psutil.Process().children(recursive=True)))

    threading.Thread(target=watch, daemon=True).start()
    cost = project.run(*argv)
    is_over.set()
    return cost._replace(megabytes=max(cost.megabytes, max(highest) / 2**20))


def megabytes_in(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 2**20


def commit(project: Scratch) -> None:
    for step in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "Django")):
        project.run("git", *step)
    # Files that were changed within the second are read again, by git and by us.
    time.sleep(2)
    project.run("git", "status")


def ours(project: Scratch, rounds: int) -> dict[str, float]:
    """Each cold index comes straight after a bare parse, so that both see the machine in the same state."""
    cache = Path(project.env["HOME"], ".cache")
    pairs = []
    for _ in range(rounds):
        shutil.rmtree(cache, ignore_errors=True)
        pairs.append(
            (project.run(sys.executable, "-c", BARE_PARSE), with_all_processes(project, SPECPROOF, "map", "index"))
        )
    words = project.run(SPECPROOF, "map", "find", "a shortcut that raises 404")
    starts, query = project.against_python(SPECPROOF, "map", "callers", CALLED, "--json", rounds=7 * rounds)
    parse, cold = (statistics.median(cost.cpu for cost in costs) for costs in zip(*pairs, strict=True))
    print(f"  bare parse {parse:.1f} CPU s, cold index {cold:.1f} CPU s, callers {query.cpu * 1000:.0f} CPU ms")
    print(f"  the first `map find`, which adds the words of every file: {words.cpu / parse:.1f} parses")
    return {
        "cold": statistics.median(index.cpu / bare.cpu for bare, index in pairs),
        "memory": max(index.megabytes for _, index in pairs),
        "disk": megabytes_in(cache),
        "query": starts,
    }


def the_peer(project: Scratch) -> None:
    environment = project.root.parent / "peer"
    subprocess.run([TOOLS / "uv", "venv", "-q", "--python", sys.executable, environment], check=True)
    install = ["pip", "install", "-q", "--compile-bytecode", "--python", environment, f"{PEER}=={PEER_VERSION}"]
    subprocess.run([TOOLS / "uv", *install], check=True)
    program = str(environment / "bin" / PEER)
    bare, cold = project.run(sys.executable, "-c", BARE_PARSE), with_all_processes(project, program, "build")
    starts, _ = project.against_python(program, "query", "callers_of", CALLED, rounds=7)
    disk = megabytes_in(project.root / f".{PEER}")
    print(f"{PEER} {PEER_VERSION}: {cold.cpu / bare.cpu:.1f} parses, {cold.megabytes:.0f} MB of memory, ", end="")
    print(f"{disk:.0f} MB on disk, callers in {starts:.1f} starts")


def main() -> bool:
    with scratch() as project, scratch() as large:
        unpack_django(project.root)
        for number in range(COPIES):
            shutil.copytree(project.root, large.root / f"copy{number}", copy_function=os.link)
        commit(project)
        print(f"Django {DJANGO}")
        one = ours(project, rounds=3)
        met = [
            report("  cold index", one["cold"], TIMES_A_PARSE, "parses"),
            report("  memory, all processes", one["memory"], MEGABYTES, "MB"),
            report("  on disk", one["disk"], DISK_MEGABYTES, "MB"),
            report("  callers, freshness check included", one["query"], QUERY_STARTS, "starts"),
        ]
        if "--quick" not in sys.argv:
            the_peer(project)
            commit(large)
            print(f"{COPIES} copies of it")
            ten = ours(large, rounds=1)
            # The cold figure is in bare parses of the same tree, so it should not grow at all.
            growth = {what: ten[what] / one[what] * (COPIES if what == "cold" else 1) for what in one}
            met += [report(f"  growth: {what}", factor, COPIES * LEEWAY, "times") for what, factor in growth.items()]
        return all(met)


if __name__ == "__main__":
    sys.exit(not main())
