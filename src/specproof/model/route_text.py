"""Following a locked route through a change by the quoted paths of its file, whatever the framework."""

import re

_VERB = "get|post|put|patch|delete|head|options"
_ROUTE = re.compile(rf"(?i)(?:({_VERB}) +)?(/\S*)")
_QUOTED = re.compile(
    rf"""(?i)(?:({_VERB})(?:mapping)?[\s(]{{1,80}}+[rf]?)?["'`](?:({_VERB}) )?([^"'`\s]{{1,300}}+)(?=["'`])"""
)
_PARAMETER = re.compile(r"[{<:(*\[]")


def is_taken_out(name: str, old: bytes, new: bytes) -> bool:
    """The fullest spelling of the route has gone, and no other came instead, as one does when a prefix is split off."""
    if not (route := _ROUTE.fullmatch(name.strip())):
        return False
    verb, segments = (route[1] or "").lower(), _segments(route[2])
    before, after = (_spelled_lengths(verb, segments, content) for content in (old, new))
    return bool(before) and max(before) not in after and after <= before


def _spelled_lengths(verb: str, route: list[str], content: bytes) -> set[int]:
    """How many segments each quoted path has that ends as the route does."""
    lengths = set()
    for called, inside, path in _QUOTED.findall(content.decode("utf-8", "replace")):
        own = (inside or called).lower()
        if "/" in path and (not own or not verb or own == verb):
            # A path may start with a variable that holds its prefix.
            segments = _segments(path)[path.startswith(("{", "$")) :]
            if (length := min(len(segments), len(route))) and segments[-length:] == route[-length:]:
                lengths.add(length)
    return lengths


def _segments(path: str) -> list[str]:
    parts = path.removeprefix("^").removesuffix("$").split("/")
    return ["*" if _PARAMETER.search(part) else part.partition("?")[0] for part in parts if part.strip("?")]
