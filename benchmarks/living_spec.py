"""`check` on 200 shipped specs with 2,000 criteria: the CPU that it spends outside the tests."""

import statistics
import sys
from pathlib import Path

from measure import SPECPROOF, Scratch, report, scratch

SPECS, CRITERIA_EACH, TARGET_SECONDS = 200, 10, 2


def fill(project: Scratch) -> None:
    """Each spec has its code, its tests, an approval and a receipt, and is yet to ship."""
    from specproof.model import ticket_text
    from specproof.model.proof import Link, Proof
    from specproof.model.records import Approval, Receipt
    from specproof.model.roster import RosterChange, Tally
    from specproof.store import layout, records
    from specproof.system import user

    where, at = layout.of(project.root), ""
    for folder in ("tests", ".specproof/tickets"):
        (project.root / folder).mkdir()
    for number in range(SPECS):
        id, cases = f"t-{number:06}", range(1, CRITERIA_EACH + 1)
        source, tests = f"rule_{number}.py", f"tests/test_rule_{number}.py"
        (project.root / source).write_text("def price(count):\n    return count * 2\n")
        checks = (f"\n\ndef test_{case}():\n    assert price({case}) == {case * 2}\n" for case in cases)
        (project.root / tests).write_text(f"from rule_{number} import price\n{''.join(checks)}")
        text = (
            f"---\nid: {id}\ntitle: Pricing rule {number}\ntype: feature\n---\n{'What is wanted, and why. ' * 20}\n\n"
        )
        text += "## Criteria\n" + "".join(
            f"- AC{case}: {case} items cost {case * 2} under this rule\n" for case in cases
        )
        (project.root / f".specproof/tickets/{id}-pricing-rule.md").write_text(text)
        ticket = ticket_text.parse(text)
        links = [Link(f"{tests}::test_{case}", "failed") for case in cases]
        receipt = Receipt(
            ticket=id,
            title=ticket.title,
            files=(source, tests),
            checked_by="pytest",
            proofs=tuple(Proof(c, "failed_before", (link,)) for c, link in zip(ticket.criteria, links, strict=True)),
            roster=RosterChange({link.test: Tally() for link in links}),
        )
        for record in (Approval(ticket=id, spec=ticket.spec, text=text), receipt):
            records.save(where, records.stamped(record, at := user.now(after=at)))


def outside_the_tests(project: Scratch, spent: Path, *options: str) -> float:
    spent.write_text("")
    total = project.run(SPECPROOF, "check", "--json", *options).cpu
    return total - sum(map(float, spent.read_text().split()))


def main() -> bool:
    with scratch() as project:
        spent = project.root.parent / "spent"
        project.run("git", "init", "-q")
        # The test process notes its own CPU as it ends, so that both figures come from one run.
        note = f"print(time.process_time(), file=open({str(spent)!r}, 'a'))"
        (project.root / "conftest.py").write_text(f"import atexit, time\n\natexit.register(lambda: {note})\n")
        project.run(SPECPROOF, "init", "--yes")
        fill(project)
        figures = {"200 specs that are about to ship, --ci": outside_the_tests(project, spent, "--ci")}
        project.run(SPECPROOF, "ship")
        project.run("git", "add", "-A")
        project.run("git", "commit", "-qm", "Ship")
        clones = [Scratch(project.root.parent / f"clone-{number}", project.env) for number in range(5)]
        for clone in clones:
            project.run("git", "clone", "-q", ".", str(clone.root))
        for what, options in (("a fresh clone", ()), ("again, --ci", ("--ci",)), ("again, nothing stale", ())):
            figures[what] = statistics.median(outside_the_tests(clone, spent, *options) for clone in clones)
        met = [report(f"check: {what}", seconds, TARGET_SECONDS, "s") for what, seconds in figures.items()]
        return all(met)


if __name__ == "__main__":
    sys.exit(not main())
