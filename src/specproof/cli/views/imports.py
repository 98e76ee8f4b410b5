"""Showing an import."""

from specproof.cli.style import bold, cyan, dim, mark
from specproof.cli.views.parts import Lines, claims, more, row_of
from specproof.model.problems import Data, count


def imported(data: Data) -> Lines:
    found = [
        count(data["requirements"], "requirement"),
        count(data["criteria"], "criterion", "criteria"),
        f"{count(data['tasks'], 'task')} ({data['tasks_done']:,} ticked)",
    ]
    yield f"{bold('From ' + ', '.join(data['formats']))}: {', '.join(found)}"
    changed = [row for row in data["tickets"] if row["effect"] != "unchanged"]
    yield from (f"  {'+' if row['effect'] == 'created' else '~'} {row_of(row)}" for row in changed)
    yield from more(data["created"] + data["updated"] - len(changed), "specproof list --all")
    if data["unplaced"]:
        yield f"\n{bold('Not placed')}"
        for each in data["unplaced"]:
            yield f"  {dim(each['place'])} {each['why']}  {dim(' '.join(each['text'].split())[:80])}".rstrip()
        yield from more(data["unplaced_total"] - len(data["unplaced"]), data["see_all"])
    effects = ", ".join(f"{data[effect]:,} {effect}" for effect in ("created", "updated", "unchanged"))
    yield f"\nNothing was written. It would leave {effects}." if data["dry_run"] else f"\n{mark(True)} {effects}"
    if not data["dry_run"]:
        yield from claims(data["claimed"])
        for id in data["to_adopt"]:
            yield f"Ticks prove no criterion of {cyan(id)}. Its tests can, once it is approved: specproof adopt {id}"
