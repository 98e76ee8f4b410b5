"""Showing packs."""

from specproof.cli.style import bold, cyan, dim, mark
from specproof.cli.views.parts import Lines, fields
from specproof.cli.views.work import submit
from specproof.model.problems import Data, count


def pack_exported(data: Data) -> Lines:
    for pack in data["packs"]:
        yield f"{mark(True)} Exported {cyan(pack['id'])} {bold(pack['title'])}"
        files = count(pack["files_total"], "file") + ", the whole project" * pack["is_whole"]
        yield from fields(pack=pack["file"], holds=f"{files}, at most {pack['tokens']:,} tokens")
    yield from _errand(data)


def pack_imported(data: Data) -> Lines:
    for ticket in data["tickets"]:
        if "files" in ticket:
            yield from submit(ticket)
        else:
            headline = "Dry run, nothing landed" if data["dry_run"] else f"{mark(False)} Not landed"
            yield f"{headline}: {cyan(ticket['id'])} {bold(ticket['title'])}"
    if not data["tickets"]:
        yield f"{mark(False)} Nothing was imported."
    for pack in data["packs"]:
        yield from fields(repair=pack["file"])
    yield from _errand(data)


def _errand(data: Data) -> Lines:
    if packs := data["packs"]:
        what = "each pack to a chat" if len(packs) > 1 else "the pack to the chat"
        yield dim(
            f"\n{'Paste' if packs[0]['form'] == 'text' else 'Give'} {what}, and save the answer in {data['inbox']}"
        )
