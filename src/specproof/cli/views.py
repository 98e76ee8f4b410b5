"""Each command's data as lines of text. A view shows nothing that `--json` does not hold."""

import re
from collections.abc import Iterator

from specproof.cli.style import bold, cyan, dim, green, mark, red, yellow
from specproof.cli.style import status as coloured
from specproof.model.problems import Data, count, listing

Lines = Iterator[str]

_HELD_BY = {
    "spec.unapproved": "needs approval",
    "spec.changed": "edited since approval",
    "ticket.waiting": "waits for others",
    "ticket.children_open": "has open children",
}
_BEFORE = {"failed": "failed", "xfailed": "failed", "passed": "passed"}
_TESTS_PER_CRITERION = 4
_BAR_WIDTH = 20


def text(data: Data) -> Lines:
    yield data["text"]


def welcome(data: Data) -> Lines:
    if data:
        yield from status(data)
        return
    yield f"{bold('specproof')} takes a change from idea to shipped code with AI agents, and proves that it is done."
    yield ""
    yield f"  {cyan('specproof demo')}     watch it catch a shortcut, with no model"
    yield f"  {cyan('specproof init')}     use it in this folder"
    yield f"  {cyan('specproof --help')}   all commands"


def init(data: Data) -> Lines:
    yield f"{mark(True)} {'Set up' if data['created'] else 'Already set up:'} {bold(data['name'])} {dim(data['file'])}"
    tests = data["tests"]
    ran = f"  {dim(_counts(tests))}" if tests.get("checked_by") in ("pytest", "junit") else ""
    ran = f"  {dim('exit code only (weaker)')}" if tests.get("checked_by") == "exit code" else ran
    git = {
        "commit": "one commit per landed ticket",
        "read": "read only; never commits",
        "off": "not used; snapshots only",
    }
    yield from _fields(
        tests=f"{data['test']}{ran}" if data["test"] else "none found; changes land as unverified until there are some",
        python=tests.get("python", ""),
        setup=data["setup"],
        copies=listing(data["copy"]),
        git=git[data["git"]],
        agents=listing(data["hosts"]),
    )


def new(data: Data) -> Lines:
    yield f"{mark(True)} {cyan(data['id'])} {data['title']} {dim(data['file'])}"


def ticket(data: Data) -> Lines:
    yield _row(data) if "title" in data else f"{mark(True)} {data['id']}"


def decision(data: Data) -> Lines:
    yield f"{cyan(data['subject'])} {bold(data['title'])}"
    yield from (f"  {line}".rstrip() for line in data["lines"])


def approve(data: Data) -> Lines:
    if not data["approved"]:
        yield f"Nothing about {data['subject']} waits for approval."
        return
    if data["lines"]:
        yield from (*decision(data), "")
    yield f"{mark(True)} Approved {data['subject']}" + ("; it is done" if data.get("status") == "done" else "")


def start(data: Data) -> Lines:
    yield data["packet"]


def submit(data: Data) -> Lines:
    if data["landed"]:
        headline = f"{mark(True)} Landed" if data["status"] == "done" else f"{yellow('?')} Landed for review"
    else:
        headline = "Dry run, nothing landed" if data["dry_run"] else f"{mark(False)} Not landed"
    yield " ".join(filter(None, [f"{headline}:", cyan(data["id"]), bold(data["title"])]))
    yield from _landing(data)


def run(data: Data) -> Lines:
    for built in data["tickets"]:
        tries = dim(f"({count(built['tries'], 'try', 'tries')})") if built["tries"] else ""
        yield f"{cyan(built['id'])}  {coloured(built['status'])}  {bold(built['title'])} {tries}"
        yield from (*_landing(built), "") if built.get("landed") else ()
    yield from _more(data["total"] - len(data["tickets"]), "specproof list --all")
    if not data["tickets"]:
        yield "Nothing was built."


def check(data: Data) -> Lines:
    for shipping in data["tickets"]:
        label = "" if shipping["verification"] == "verified" else f" {yellow(shipping['verification'])}"
        yield f"{cyan(shipping['id'])} {bold(shipping['title'])}{label}"
        yield from _criteria(shipping["criteria"])
    yield from _more(data["total"] - len(data["tickets"]), "specproof list --all")
    yield ""
    yield "  ".join(f"{mark(gate['passed'])} {gate['name']}" for gate in data["gates"])
    if data["tests"]:
        yield dim(_checked(data))


def ship(data: Data) -> Lines:
    yield from check(data)
    if data["shipped"]:
        commit = dim(f" (commit {data['commit'][:7]})") if data["commit"] else ""
        yield f"\n{mark(True)} Shipped {count(len(data['shipped']), 'ticket')}{commit}"
    elif all(gate["passed"] for gate in data["gates"]):
        yield "\nNothing new was shipped."


def status(data: Data) -> Lines:
    counts = [f"{number:,} {coloured(name)}" for name, number in data["counts"].items() if number]
    yield " · ".join(counts) or "No tickets yet."
    if total := data["criteria"]["total"]:
        proven = data["criteria"]["proven"]
        filled = _BAR_WIDTH * proven // total
        bar = green("█" * filled) + dim("░" * (_BAR_WIDTH - filled))
        yield f"{bar} {proven:,} of {count(total, 'criterion', 'criteria')} proven"
    for key, heading in (("waiting", "Waiting for you"), ("active", "Under way"), ("ready", "Ready")):
        if data[key]:
            yield f"\n{bold(heading)}"
            yield from (f"  {_row(row)}" for row in data[key])
            yield from _more(data[f"{key}_total"] - len(data[key]), "specproof list --all")
    if data["unshipped"]:
        yield f"\n{count(data['unshipped'], 'ticket')} done and not yet shipped"


def next_work(data: Data) -> Lines:
    yield from map(_row, data["tickets"]) if data["tickets"] else ["Nothing is ready."]
    yield from _more(data["total"] - len(data["tickets"]), f"specproof next -n {data['total']}")


def list_tickets(data: Data) -> Lines:
    yield from map(_row, data["tickets"]) if data["tickets"] else ["No tickets to show."]
    yield from _more(data["total"] - len(data["tickets"]), "specproof list --all")


def board(data: Data) -> Lines:
    columns = [column for column in data["columns"] if column["total"]]
    for column in columns:
        yield f"\n{bold(coloured(column['status']))} {dim(str(column['total']))}"
        yield from (f"  {_row(row, with_status=False)}" for row in column["tickets"])
        yield from _more(column["total"] - len(column["tickets"]), f"specproof list --all --status {column['status']}")
    if not columns:
        yield "No tickets yet."


def show(data: Data) -> Lines:
    receipt, claim = data.get("receipt", {}), data.get("claim", {})
    facts = [data["type"], coloured(data["status"]), *(name for name in ("approved", "shipped") if data.get(name))]
    yield f"{cyan(data['id'])} {bold(data['title'])}  {' · '.join(facts)}"
    yield from _fields(
        file=data["file"],
        parent=data.get("parent", ""),
        **{key: listing(data[key]) for key in ("deps", "paths", "forbid", "require")},
        worker=claim.get("worker", ""),
        kept=claim.get("kept_in", ""),
        changed=_files(receipt) if receipt else "",
        checks=receipt.get("verification", ""),
        summary=" ".join(receipt.get("summary", "").split())[:300],
    )
    if data["body"]:
        yield f"\n{data['body']}" + (dim(f"\n… the rest is in {data['file']}") if data["body_is_cut"] else "")
    if data["children"]:
        yield f"\n{bold('Children')}"
        yield from (f"  {_row(child)}" for child in data["children"])
        yield from _more(data["children_total"] - len(data["children"]), "specproof list --all")
    if data["history"]:
        yield f"\n{bold('History')}"
    for event in data["history"]:
        words = " ".join(filter(None, [event["kind"], event["by"] and f"({event['by']})", event["note"]]))
        yield f"  {dim(_moment(event['at']))}  {words if event['in_force'] else dim(f'{words}, revoked')}"
    if data["criteria"]:
        yield f"\n{bold('Criteria')}"
        yield from _criteria(data["criteria"])


def demo(data: Data) -> Lines:
    yield f"{cyan(data['id'])} {bold(data['title'])}  {coloured(data['status'])} · shipped"
    yield from _criteria(data["criteria"])


def log(data: Data) -> Lines:
    for operation in data["operations"]:
        undo = dim(f"  (undo {operation['undo']})") if operation["undo"] else ""
        yield f"{operation['number']:>4}  {dim(_moment(operation['at']))}  {operation['summary']}{undo}"
    if data["more"]:
        yield dim("      … more with: specproof log -n 100")
    if not data["operations"]:
        yield "Nothing has happened in this checkout yet."


def commit(data: Data) -> Lines:
    yield from (f"{mark(True)} {dim(made['commit'][:7])} {made['subject']}" for made in data["commits"])
    if not data["commits"]:
        yield "No commit was made."


def config(data: Data) -> Lines:
    width = max(map(len, data["settings"]))
    for key, value in data["settings"].items():
        shown = ", ".join(value) if isinstance(value, list) else str(value)
        yield f"{key:<{width}}  {shown or dim('(none)')}"


def install(data: Data) -> Lines:
    past = {"create": "created", "update": "updated", "remove": "removed"}
    by_folder: dict[tuple[str, str], int] = {}
    for step in data["files"]:
        key = (step["action"], re.sub(r"specproof-\w+/SKILL\.md$", "specproof-*", step["file"]))
        by_folder[key] = by_folder.get(key, 0) + 1
    for (action, file), number in by_folder.items():
        verb = f"would {action}" if data["dry_run"] else past[action]
        yield f"  {dim(verb)} {file}" + (dim(f" ({number} skills)") if number > 1 else "")
    if data.get("purged"):
        yield f"  {dim('removed')} .specproof/"
    elif not by_folder:
        yield "Nothing to change."


def doctor(data: Data) -> Lines:
    shown = [host for host in data["hosts"] if host["installed"] or host["detected"]]
    for host in shown:
        state = f"{' and '.join(host['installed'])}, {'current' if host['current'] else yellow('out of date')}"
        yield f"{bold(host['title'])}  {state if host['installed'] else yellow('not installed')}"
        levels = {
            name: (green if host[name] == "enforced" else yellow)(host[name]) for name in ("proof", "approval", "guard")
        }
        heard = f"last ran {_moment(host['hooks_last_ran'])}" if host["hooks_last_ran"] else "not seen to run here yet"
        yield from _fields(
            **levels,
            hooks=heard if host["guard"] == "enforced" else "",
            note=host["caveat"] if host["installed"] else "",
            support="" if host["tested"] == "run" else "follows its documentation; we have not run it",
        )
    if not shown:
        yield "No agent host was found."


def undo(data: Data) -> Lines:
    yield from (f"{mark(True)} Undid: {summary}" for summary in data["undone"])
    yield from _taken_back(data)


def reject(data: Data) -> Lines:
    yield f"{mark(True)} Rejected {cyan(data['id'])}"
    yield from _taken_back(data)


def restore(data: Data) -> Lines:
    if data["files"]:
        yield f"{mark(True)} Restored to before: {data['summary']}"
        yield from _taken_back(data)
    else:
        yield f"Nothing differs from before: {data['summary']}"


def _taken_back(data: Data) -> Lines:
    yield from _fields(files=_files(data), commit=data.get("commit", "")[:7])
    yield dim("  Nothing is lost: `specproof undo` now reverses this.")


def _landing(data: Data) -> Lines:
    yield from _fields(
        files=_files(data),
        tests=_checked(data) if data["landed"] or any(data["tests"].values()) else "",
        commit=data.get("commit", "")[:7],
        closes=listing(data.get("completed", ())),
    )
    yield from _criteria(data["criteria"])


def _criteria(criteria: list[Data]) -> Lines:
    for criterion in criteria:
        freshness = criterion.get("freshness", "")
        sign = dim("○") if not criterion["proven"] else mark(freshness != "failing")
        kind = "" if criterion["kind"] == "default" else dim(f" ({criterion['command'] or criterion['kind']})")
        state = {"stale": yellow("  stale: the source changed since"), "failing": red("  does not hold now")}.get(
            freshness, ""
        )
        yield f"  {sign} {bold(criterion['id'])} {criterion['text']}{kind}{state}"
        tests = criterion["tests"][:_TESTS_PER_CRITERION]
        now = green("passed then") if freshness in ("stale", "failing") else green("passes now")
        for test in tests:
            before = _BEFORE.get(test["before"])
            then = (
                (red if before == "failed" else dim)(f"{before} before")
                if before
                else yellow("could not run on the old code")
            )
            yield f"      {then} → {now}  {dim(test['id'])}"
        if rest := criterion["tests_total"] - len(tests):
            yield dim(f"      and {count(rest, 'more test')}")
        if criterion["strength"] and (not tests or "weaker" in criterion["strength"]):
            yield f"      {dim(criterion['strength'])}"


def _checked(data: Data) -> str:
    if data["verification"] == "unverified":
        return yellow("unverified: the project has no checks")
    return _counts(data["tests"]) if data["verification"] == "verified" else yellow(data["verification"])


def _counts(tests: Data) -> str:
    return ", ".join(f"{tests[name]:,} {name}" for name in ("passed", "failed", "skipped") if tests[name]) or "no tests"


def _files(data: Data) -> str:
    rest = data["files_total"] - len(data["files"][:12])
    return ", ".join(data["files"][:12]) + (f" and {rest:,} more" if rest else "")


def _row(row: Data, *, with_status: bool = True) -> str:
    note = "shipped" if row.get("shipped") else row.get("worker") or _HELD_BY.get(row.get("held_by", ""), "")
    state = f"{coloured(row['status'], 10)} " if with_status else ""
    return f"{cyan(row['id'])}  {state}{dim(row['type'].ljust(9))} {row['title']}" + (
        dim(f"  ({note})") if note else ""
    )


def _fields(**fields: str) -> Lines:
    return (f"  {dim(name.ljust(8))} {value}" for name, value in fields.items() if value)


def _more(rest: int, command: str) -> Lines:
    if rest > 0:
        yield dim(f"  … {rest:,} more: {command}")


def _moment(at: str) -> str:
    from datetime import datetime

    return datetime.fromisoformat(at).astimezone().strftime("%Y-%m-%d %H:%M")
