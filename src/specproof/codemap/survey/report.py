"""The one shape of every survey: named sections of rows, whose `file` and `line` say where to look."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from specproof.model.problems import Data


class Section(NamedTuple):
    title: str
    rows: Iterable[Data]
    """Rows with `from` and `to` are also the edges of a diagram."""


def of(title: str, sections: Mapping[str, Section], limit: int | None = None) -> Data:
    """A list inside a row is cut too, and gains a `NAME_total`."""

    def cut(row: Data) -> Data:
        totals = {f"{key}_total": len(value) for key, value in row.items() if isinstance(value, list)}
        return {key: value[:limit] if isinstance(value, list) else value for key, value in row.items()} | totals

    shaped = {}
    for name, section in sections.items():
        rows = list(section.rows)
        shaped[name] = {"title": section.title, "total": len(rows), "rows": list(map(cut, rows[:limit]))}
    return {"title": title, "sections": shaped}


def cells(row: Data) -> dict[str, str]:
    """A row as text by column, with its place last."""

    def text(key: str, value: object) -> str:
        if isinstance(value, list):
            rest = row[f"{key}_total"] - len(value)
            return ", ".join(text(key, each) for each in value) + f" and {rest:,} more" * bool(rest)
        if isinstance(value, dict):
            return " ".join(cells(value).values())
        return f"{value:,}" if isinstance(value, int) else " ".join(str(value).splitlines())

    shown = {k: text(k, value) for k, value in row.items() if k not in ("file", "line") and not k.endswith("_total")}
    return shown | ({"where": text("file", f"{row['file']}:{row['line']}")} if "file" in row else {})
