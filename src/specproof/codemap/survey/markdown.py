"""A report as Markdown with Mermaid diagrams. Whatever came from the project stays text in both."""

import re
from collections.abc import Iterator, Sequence

from specproof.codemap.survey import report
from specproof.model.problems import Data

_EDGES_DRAWN = 60


def page(data: Data) -> str:
    lines = [f"# {_text(data['title'])}"]
    for section in data["sections"].values():
        rows = [report.cells(row) for row in section["rows"]]
        lines += ["", f"## {_text(section['title'])}", ""]
        if not rows:
            lines.append("None found.")
            continue
        lines += _diagram(rows) if {"from", "to"} <= rows[0].keys() else ()
        table = [[key.replace("_", " ").capitalize() for key in rows[0]], ["---"] * len(rows[0])]
        lines += (f"| {' | '.join(cells)} |" for cells in (*table, *(map(_text, row.values()) for row in rows)))
    return "\n".join(lines) + "\n"


def _diagram(rows: Sequence[dict[str, str]]) -> Iterator[str]:
    edges = [(row["from"], row["to"]) for row in rows[:_EDGES_DRAWN]]
    ids = {name: f"n{number}" for number, name in enumerate(dict.fromkeys(name for edge in edges for name in edge))}
    yield from ("```mermaid", "flowchart LR")
    for name, id in ids.items():
        label = re.sub(r"[^\w ./-]", lambda found: f"#{ord(found[0])};", name)
        yield f'    {id}["{label}"]'
    yield from (f"    {ids[start]} --> {ids[end]}" for start, end in edges)
    yield from ("```", "")
    if len(rows) > len(edges):
        yield from (f"The diagram has the first {len(edges)} rows of the table.", "")


def _text(text: str) -> str:
    escaped = re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]", "\ufffd", escaped)
