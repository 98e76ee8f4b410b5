"""The code map."""

from specproof.cli.style import bold, cyan, dim, mark, yellow
from specproof.cli.views.parts import Lines, fields, more
from specproof.model.problems import Data, count, listing


def map_index(data: Data) -> Lines:
    read = dim(f" ({data['read']:,} read just now)") * bool(data["read"])
    yield f"{mark(True)} {count(data['files'], 'file')}, {count(data['lines'], 'line')}{read}"
    yield from fields(
        source=", ".join(f"{number:,} {language}" for language, number in data["languages"].items()),
        skipped=", ".join(f"{number:,} {reason}" for reason, number in data["skipped"].items()),
        partial=f"{data['partial_total']:,} with syntax errors: {listing(data['partial'], 5)}" * bool(data["partial"]),
    )


def map_find(data: Data) -> Lines:
    yield from (f"{hit['file']}  {dim(listing(hit['symbols']))}".rstrip() for hit in data["files"])
    if not data["files"]:
        yield "No file has any of those words."


def map_callers(data: Data) -> Lines:
    yield from definitions(data)
    tier = ""
    for caller in data["callers"]:
        if caller["tier"] != tier:
            tier = caller["tier"]
            number = data["resolved"] if tier == "resolved" else data["total"] - data["resolved"]
            yield f"\n{bold('Resolved') if tier == 'resolved' else yellow('By name only')} {dim(f'{number:,}')}"
        yield f"  {caller['file']}:{caller['line']}  {dim(caller['caller'])}".rstrip()
    yield from more(data["total"] - len(data["callers"]), f"-n {data['total']}")
    if not data["callers"]:
        yield "\nNothing calls it by name. It may still be passed around, or called by a framework."


def definitions(data: Data) -> Lines:
    for each in data["definitions"]:
        yield f"{cyan(each['name'])}  {each['file']}:{each['line']}  {dim(each['signature'])}"
    yield from more(data["definitions_total"] - len(data["definitions"]), "pick one with --file")
