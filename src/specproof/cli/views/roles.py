"""Showing roles and workflows."""

from itertools import groupby

from specproof.cli.style import bold, cyan, dim
from specproof.cli.views.parts import Lines, fields, more
from specproof.model.problems import Data, count, listing


def role_list(data: Data) -> Lines:
    if "roles" not in data:
        yield from _role(data) if "prompt" in data else _workflow(data)
        return
    width = max((len(row["name"]) for row in (*data["roles"], *data["workflows"])), default=0)
    for returns in ("change", "report"):
        yield bold(f"Roles that return a {returns}")
        for role in (role for role in data["roles"] if role["returns"] == returns):
            note = role["file"] or f"also {listing(role['aliases'])}" * bool(role["aliases"])
            yield f"  {cyan(role['name'].ljust(width))}  {role['description'][:100]}" + dim(f"  ({note})") * bool(note)
        yield ""
    yield bold("Workflows")
    for flow in data["workflows"]:
        runs = [(role, len(list(steps))) for role, steps in groupby(step["role"] for step in flow["steps"])]
        cast = [f"{role} ({number})" if number > 1 else role for role, number in runs if role]
        yield f"  {cyan(flow['name'].ljust(width))}  {listing(cast) or count(flow['total'], 'step')}"
    yield from more(data["total"] - len(data["roles"]) - len(data["workflows"]), "specproof roles NAME")


def _role(data: Data) -> Lines:
    yield f"{cyan(data['name'])}  {data['description']}".rstrip()
    withheld = dim(f"  (run.tools withholds {listing(data['withheld'])})") * bool(data["withheld"])
    yield from fields(
        also=listing(data["aliases"]),
        returns=f"a {data['returns']}",
        tools=(listing(data["tools"]) or "none") + withheld,
        model=data["model"],
        thinking=data["thinking"],
        can=listing(data["capabilities"], 50),
        file=data["file"],
    )
    yield f"\n{data['prompt']}"


def _workflow(data: Data) -> Lines:
    yield f"{cyan(data['name'])}  {dim(data['file'] or 'built in')}"
    for step in data["steps"]:
        facts = filter(None, [step["role"], step["after"] and f"after {step['after']}"])
        yield f"{step['number']:>3}  {step['title']}  {dim(' · '.join(facts))}"
    yield from more(data["total"] - len(data["steps"]), data["file"])
