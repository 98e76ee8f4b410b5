"""`next` and `status` on a large board, as multiples of an empty Python start."""

import json
import sys
import time
from pathlib import Path

from measure import SPECPROOF, report, scratch

TARGETS = {1_000: 8, 10_000: 16}
MEGABYTES, OUTPUT_KILOBYTES = 150, 8


def fill(root: Path, size: int) -> None:
    """Chains of five tickets with two criteria each. The first 30% are done, each with its receipt."""
    from specproof.model import ticket_text

    tickets, records = root / ".specproof/tickets", root / ".specproof/records"
    tickets.mkdir()
    for number in range(size):
        id, deps = f"t-{number:06}", f"deps: [t-{number - 1:06}]\n" if number % 5 else ""
        text = (
            f"---\nid: {id}\ntitle: Handle case {number} of the importer\ntype: chore\n{deps}paths: [src/, tests/]\n"
            f"created: 2026-01-01T00:00:00.{number:06}Z\n---\nA paragraph that says what is wanted, and why.\n\n"
            f"## Criteria\n- AC1: case {number} is imported\n- AC2 (keep): the other cases are as before\n"
        )
        (tickets / f"{id}-handle-case-{number}-of-the-importer.md").write_text(text)
        if number < size * 0.3:
            proofs = [{"criterion": c, "strength": "failed_before"} for c in ticket_text.parse(text).criteria]
            name, at = f"20260102000000-{id}-receipt-000000", f"2026-01-02T00:00:00.{number:06}Z"
            receipt = {
                "kind": "receipt",
                "format": 1,
                "id": name,
                "at": at,
                "ticket": id,
                "title": id,
                "proofs": proofs,
            }
            (records / f"{name}.json").write_text(json.dumps(receipt))


def main() -> bool:
    met = []
    for size, target in TARGETS.items():
        with scratch() as project:
            project.run(SPECPROOF, "init", "--yes")
            fill(project.root, size)
            time.sleep(0.1)
            cold = project.run(SPECPROOF, "status", "--json")
            print(f"{size:,} tickets; the first call, which fills the cache, took {cold.cpu:.1f} CPU seconds")
            met.append(report("  first call, memory", cold.megabytes, MEGABYTES, "MB"))
            for command in ("next", "status"):
                ratio, cost = project.against_python(SPECPROOF, command, "--json")
                met.append(report(f"  {command}, CPU ({cost.cpu * 1000:.0f} ms)", ratio, target, "starts"))
                met.append(report(f"  {command}, memory", cost.megabytes, MEGABYTES, "MB"))
                met.append(report(f"  {command}, output", cost.output_bytes / 1000, OUTPUT_KILOBYTES, "kB"))
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
