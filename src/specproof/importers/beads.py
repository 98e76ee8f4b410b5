"""The export of a beads database: one issue a line."""

import json
import os
from collections import Counter
from pathlib import Path
from typing import Any

from specproof.importers import tracker
from specproof.importers.tracker import scalar, several
from specproof.model.imported import Entry, Line, Source
from specproof.model.problems import Malformed, refuse

_EXPORTS = ("issues.jsonl", "beads.jsonl")
_DATABASES = ("*.db", "dolt", "embeddeddolt", "metadata.json", "config.yaml")
_ORDERING = ("blocks", "conditional-blocks", "waits-for")
_PROSE = ("design", "notes")
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)


def read(path: Path) -> list[Source]:
    if (path / ".beads").is_dir():
        path /= ".beads"
    folder, files = (path, [path / name for name in _EXPORTS]) if path.is_dir() else (path.parent, [path])
    is_home = os.path.basename(os.path.abspath(folder)) == ".beads"
    for file in files:
        if _is_export(file) or (is_home and file.name in _EXPORTS and tracker.opening(file)):
            return [_source(file)]
    if is_home and any(path in (folder, found) for pattern in _DATABASES for found in folder.glob(pattern)):
        step = f"run `bd export -o {folder / _EXPORTS[0]}`, then import that file"
        raise refuse("import.needs_export", f"{folder} keeps its issues in a database that only beads can read", step)
    return []


def _is_export(file: Path) -> bool:
    marks = ("issue_type", "status", "dependencies", "acceptance_criteria")
    records = map(_record, tracker.opening(file).split("\n", 200)[:200])
    return any("id" in found and "title" in found and any(mark in found for mark in marks) for found in records)


def _record(line: str) -> dict[str, Any]:
    try:
        found = _DECODER.decode(line)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def _source(file: Path) -> Source:
    tasks = tracker.Tasks()
    issues: dict[str, tuple[str, dict[str, Any]]] = {}
    name = str(file)
    for number, line in enumerate(tracker.load(file).split("\n"), 1):
        place, issue = f"{name}:{number}", _record(line)
        key = scalar(issue.get("id"))
        if issue.get("_type", "issue") != "issue" or "_schema" in issue:
            tasks.report(place, "this record is not an issue", line)
        elif key:
            # A merge of two exports can leave two versions of one issue.
            versions = [*([issues[key]] if key in issues else []), (place, issue)]
            *older, issues[key] = sorted(versions, key=lambda version: scalar(version[1].get("updated_at")))
            for old_place, old in older:
                tasks.report(old_place, f"the version of {key} at {issues[key][0]} is imported instead", scalar(old))
        elif line.strip():
            tasks.skip(place, "this line is not a JSON object with an `id`", line)
    if not issues and not tasks.is_whole:
        raise Malformed(1, "no line holds an issue; write it again with `bd export`").refusal("import", name)
    for key, (place, issue) in issues.items():
        tasks.add(_entry(key, place, issue, tasks))
    # A project's ids begin with its name.
    prefixes = Counter(key.rpartition("-")[0] for key in issues)
    return tasks.source("beads", max(sorted(prefixes), key=prefixes.__getitem__, default="") or "issues")


def _entry(key: str, place: str, issue: dict[str, Any], tasks: tracker.Tasks) -> Entry:
    deps, parents, links = [], [], []
    for link in several(issue.get("dependencies")):
        fields = link if isinstance(link, dict) else {"depends_on_id": link}
        kind = scalar(fields.get("type") or fields.get("dependency_type")) or "blocks"
        target = scalar(fields.get("depends_on_id") or fields.get("id"))
        if not target or scalar(fields.get("issue_id") or key) != key:
            tasks.report(place, f"this is not a link from {key} to another issue", scalar(link))
        elif kind in _ORDERING:
            deps.append(target)
        elif kind.replace("_", "-") == "parent-child":
            parents.append(target)
        links.append(_told(fields, kind, target))
    for other in dict.fromkeys(parent for parent in parents if parent != parents[0]):
        tasks.report(place, f"{key} is also a part of {other}, but a ticket has one parent: {parents[0]}")
    accepted = "\n".join(map(scalar, several(issue.get("acceptance_criteria")))).strip()
    return Entry(
        key,
        tracker.title(issue, key),
        place,
        id=key,
        type="issue" if issue.get("issue_type") == "bug" else "feature" if accepted else "chore",
        body=tracker.body(issue | {"dependencies": links}, _PROSE, ("id", "title", "acceptance_criteria", "_type")),
        parent=parents[0] if parents else "",
        deps=deps,
        criteria=[Line("acceptance", accepted)] if accepted else (),
        state=tracker.state(scalar(issue.get("status"))),
    )


def _told(link: dict[str, Any], kind: str, target: str) -> str:
    shown = ("issue_id", "depends_on_id", "type")
    rest = [f"{name}: {scalar(value)}" for name, value in link.items() if name not in shown and value not in ("", "{}")]
    return f"{kind}: {target}" + (f" ({', '.join(rest)})" if rest else "")
