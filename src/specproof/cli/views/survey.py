"""A survey's sections, each as a table."""

from specproof.cli.style import bold, dim
from specproof.cli.views.parts import Lines, more
from specproof.model.problems import Data

_WIDEST_PADDING = 44


def survey(data: Data) -> Lines:
    from specproof.codemap.survey.report import cells

    yield bold(data["title"])
    for section in (each for each in data["sections"].values() if each["rows"]):
        yield f"\n{bold(section['title'])} {dim(format(section['total'], ','))}"
        # Consumers have places of their own, so each gets a line.
        rows = [cells({key: value for key, value in row.items() if key != "consumers"}) for row in section["rows"]]
        widths = {key: min(_WIDEST_PADDING, max(len(key), *(len(row[key]) for row in rows))) for key in rows[0]}
        if len(widths) > 1:
            yield dim("  " + "  ".join(key.replace("_", " ").ljust(width) for key, width in widths.items()).rstrip())
        for row, texts in zip(section["rows"], rows, strict=True):
            yield "  " + "  ".join(texts[key].ljust(width) for key, width in widths.items()).rstrip()
            yield from (f"    {dim('used by')} {'  '.join(cells(each).values())}" for each in row.get("consumers", ()))
            if total := row.get("consumers_total"):
                yield from (f"  {line}" for line in more(total - len(row["consumers"]), f"-n {total}"))
        yield from more(section["total"] - len(rows), f"-n {section['total']}")
    if empty := [section["title"] for section in data["sections"].values() if not section["rows"]]:
        yield dim(f"\nNone found: {'; '.join(title[0].lower() + title[1:] for title in empty)}")
