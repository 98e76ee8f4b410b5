"""The `read` command: a compact tree, or several files and ranges in one call. Packets quote files the same way."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from specproof.codemap import languages
from specproof.codemap.files import MAX_BYTES
from specproof.engine.project import Project
from specproof.model import tokens
from specproof.model.problems import Outcome, Problem, Refusal, count, listing, refuse
from specproof.model.scope import clean_path, matches
from specproof.store.layout import FOLDER
from specproof.store.personal import Personal

TOKENS = 12_000
RANGE = r"(?::|#L)(?P<first>\d{1,9})(?:(?:[-\u2013]|\.\.)L?(?P<last>\d{1,9}))?"
_TARGET = re.compile(rf"(?P<path>.*?)(?:{RANGE}(?::\d+)?|::?(?P<name>[\w.$]+))?")
_TREE_ROWS, _FILES_IN_A_ROW = 120, 15


class Target(NamedTuple):
    path: str
    first: int = 0
    last: int = 0
    """Zero for the end of the file."""

    def __str__(self) -> str:
        return self.path + f":{self.first}" * bool(self.first) + f"-{self.last}" * (self.last > self.first)


class Excerpt(NamedTuple):
    path: str
    first: int
    lines: Sequence[str]
    total: int

    @property
    def target(self) -> Target:
        return Target(self.path) if len(self.lines) == self.total else Target(self.path, self.first, self.last)

    @property
    def last(self) -> int:
        return self.first + len(self.lines) - 1

    def text(self) -> str:
        body = "".join(f"{number}\t{line}\n" for number, line in enumerate(self.lines, self.first))
        fence = "`" * max(3, max(map(len, re.findall("`+", body)), default=0) + 1)
        return f"### {self.target}\n{fence}\n{body}{fence}"


def read(
    project: Project, typed: Sequence[str], *, suffixes: Sequence[str] = (), note: str = "", budget: int = TOKENS
) -> Outcome:
    listed = readable(project)
    wanted = tuple(f".{suffix.strip().lstrip('*.')}" for word in suffixes for suffix in word.split(","))
    sections: list[str] = []
    problems: list[Problem] = []
    targets: list[Target] = []
    for word in typed or ["."]:
        try:
            target = _target(project, word, listed)
            below = [] if target.path in listed else [path for path in listed if matches(path, target.path)]
            if not (below or target.path in listed):
                raise _missing(project, target.path, listed)
            if wanted or "*" in word or not below:
                targets += (
                    [Target(path) for path in below if not wanted or path.endswith(wanted)] if below else [target]
                )
            else:
                sections.append("\n".join(_tree(below)))
        except Refusal as refusal:
            problems += refusal.problems
    shown, rest = list[Excerpt](), list[Target]()
    for target in dict.fromkeys(targets):
        try:
            part = excerpt(project, target) if not rest else None
        except Refusal as refusal:
            problems += refusal.problems
            continue
        fitting = _cut(part, budget, must_show=not shown) if part else None
        if fitting:
            shown.append(fitting)
            budget -= tokens.at_most(fitting.text())
        if fitting != part or not part:
            rest.append(Target(target.path, fitting.last + 1, part.last) if fitting and part else target)
    sections += [part.text() for part in shown]
    sections += [f"Left out, to stay within the limit: {listing(map(str, rest), 20)}"] * bool(rest)
    sections += ["No file has that extension."] * (bool(wanted) and not targets and not problems)
    data = {
        "files": [{"file": p.path, "first": p.first, "last": p.last, "lines": p.total} for p in shown],
        "omitted": list(map(str, rest[:200])),
        "text": "\n\n".join([*sections, *[f"Note: {note}"] * bool(note)]),
    }
    return Outcome(data, shlex.join(["specproof", "read", *map(str, rest[:20])]) if rest else "", problems)


def readable(project: Project) -> dict[str, None]:
    """Never an ignored file, where secrets live, nor one in a folder that is closed to agents."""
    root = project.layout.root
    closed = [Path(folder) for folder in Personal(project.layout).folders("folders.deny")]
    listed = (path for path in project.snapshots.listed() if not path.startswith(f"{FOLDER}/records/"))
    return dict.fromkeys(sorted(p for p in listed if not any((root / p).is_relative_to(folder) for folder in closed)))


def excerpt(project: Project, target: Target) -> Excerpt:
    lines = re.split(r"\r?\n", _content(project, target.path).decode("utf-8-sig", "replace"))
    lines = lines[:-1] if not lines[-1] else lines
    first, last = max(target.first, 1), target.last or len(lines)
    if target.first and not first <= min(last, len(lines)):
        raise refuse(
            "read.refused",
            f"{target} is not in the file's {count(len(lines), 'line')}",
            f"specproof read {target.path}",
        )
    return Excerpt(target.path, first, lines[first - 1 : last], len(lines))


def _content(project: Project, path: str) -> bytes:
    file = project.layout.root / path
    if file.resolve() != file or not file.is_file():
        why = "is a link" if file.resolve() != file else "is not there"
    elif file.stat().st_size > MAX_BYTES:
        why = "is larger than the limit of 1 MiB"
    elif b"\0" in (content := file.read_bytes())[:8000]:
        why = "is binary, or text that is not UTF-8"
    else:
        return content
    raise refuse("read.refused", f"{path} {why}", "leave it out")


def _target(project: Project, word: str, listed: Collection[str]) -> Target:
    parts = _TARGET.fullmatch(word) if word not in listed else None
    try:
        path = clean_path(parts["path"] if parts else word)
    except ValueError as error:
        raise refuse("read.refused", str(error), "specproof read") from None
    if parts and (name := parts["name"]) and path in listed:
        from specproof.codemap import extract

        is_mapped = languages.suffix_of(path) in languages.MODULES
        definitions = extract.facts_of(path, _content(project, path)).definitions if is_mapped else ()
        if not (found := [d for d in definitions if d.qualified == name] or [d for d in definitions if d.name == name]):
            raise refuse("map.unknown", f"{path} does not define {name}", f"specproof map find {name}")
        return Target(path, found[0].line, found[-1].last_line)
    return (
        Target(path, int(parts["first"]), int(parts["last"] or parts["first"]))
        if parts and parts["first"]
        else Target(path)
    )


def _missing(project: Project, path: str, listed: Collection[str]) -> Refusal:
    if (project.layout.root / path).exists():
        return refuse(
            "read.refused", f"{path} is ignored, empty or closed to agents, so it is not shown", "leave it out"
        )
    alike = next((other for other in listed if other.rpartition("/")[2] == path.rpartition("/")[2]), "")
    return Refusal(Problem("read.refused", f"there is no {path}", f"specproof read {alike}".strip()))


def _cut(part: Excerpt, budget: int, *, must_show: bool) -> Excerpt | None:
    """Only the first file is ever shown in part, so that each call gets further."""
    if tokens.at_most(part.text()) <= budget:
        return part
    spent = tokens.at_most(part._replace(lines=()).text()) + 20
    kept = [
        line
        for n, line in enumerate(part.lines, part.first)
        if (spent := spent + tokens.at_most(f"{n}{line}\n")) <= budget
    ]
    return part._replace(lines=kept or [f"{part.lines[0][:budget]}…"]) if must_show and part.lines else None


def _tree(paths: Sequence[str]) -> Iterator[str]:
    """A row for each folder, to the depth that fits."""
    folders = {path.rpartition("/")[0] for path in paths}
    depths = range(max(folder.count("/") for folder in folders) + 1, 0, -1)
    depth = next((d for d in depths if len({tuple(f.split("/")[:d]) for f in folders}) <= _TREE_ROWS), 1)
    names: dict[str, list[str]] = {}
    deeper: Counter[str] = Counter()
    for path in paths:
        *above, name = path.split("/")
        folder = "".join(f"{part}/" for part in above[:depth])
        names.setdefault(folder, []).extend([name] * (len(above) <= depth))
        deeper[folder] += len(above) > depth
    for folder, here in sorted(names.items())[:_TREE_ROWS]:
        rest = [f"+{len(here) - _FILES_IN_A_ROW:,}"] * (len(here) > _FILES_IN_A_ROW)
        below = [f"({count(deeper[folder], 'file')} in folders)"] * bool(deeper[folder])
        yield " ".join([f"{folder or './'} ", *here[:_FILES_IN_A_ROW], *rest, *below])
    yield from [f"and {len(names) - _TREE_ROWS:,} more folders"] * (len(names) > _TREE_ROWS)
