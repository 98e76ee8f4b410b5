"""Every language, on a small project of ours in which comments say what the map must find on their line.

@defines KIND NAME [private] [`SIGNATURE`]
@resolved NAME, @name NAME, @never NAME    the tier of this line among NAME's callers. FILE:NAME picks one
@uses FILE, @avoids FILE                   whether this file depends on that one
"""

import re
from pathlib import Path

import pytest

from specproof.codemap import callers, index, languages
from specproof.codemap.graph import Graph
from specproof.codemap.resolve import Resolver

PROJECTS = sorted((Path(__file__).parent / "data/languages").glob("*.txt"))
CLAIM = re.compile(r"@(defines|resolved|name|never|uses|avoids) (\S+)(?: ([^\s@`]+))?( private)?(?: `(.*?)`)?")


def files_of(project):
    parts = re.split(r"(?m)^=== (.*)\n", project.read_text("utf-8"))[1:]
    return dict(zip(parts[::2], parts[1::2], strict=True))


def found(current, verb, file, line, first, second, private, signature):
    """What the map says, in the claim's own terms."""
    if verb == "defines":
        here = [d for d in current.facts(file).definitions if d.line <= line <= d.last_line and d.qualified == second]
        return [(d.kind, d.is_exported, signature and d.signature) for d in here], [(first, not private, signature)]
    if verb in ("uses", "avoids"):
        return first in Graph(current).uses[file], verb == "uses"
    resolver, (where, _, name) = Resolver(current), first.rpartition(":")
    assert (targets := callers.named(resolver, name, where)), f"{first} is not defined"  # noqa: RUF018
    calls = callers.of(resolver, resolver.definition(targets[0]).name, targets)
    return next((call.tier for call in calls if (call.file, call.line) == (file, line)), "never"), verb


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"], ids=["LF", "CRLF", "CR"])
@pytest.mark.parametrize("project", PROJECTS, ids=lambda path: path.stem)
def test_the_map_finds_what_the_comments_say(folder, project, newline):
    files = files_of(project)
    folder.write({name: "\ufeff" * (newline != "\n") + text.replace("\n", newline) for name, text in files.items()})
    claims = [
        (claim[1], file, number, *claim.groups()[1:])
        for file, text in files.items()
        for number, line in enumerate(text.split("\n"), 1)
        for claim in CLAIM.finditer(line)
    ]
    assert {"defines", "resolved", "name", "never", "uses"} <= {claim[0] for claim in claims}

    def question(current):
        assert any(file.has_errors for file in current.indexed.values()), "add a file with a syntax error"
        return {claim: said for claim in claims if (said := found(current, *claim))[0] != said[1]}

    assert index.ask(folder.outside / "map.db", folder.root, list(files), lambda *_: None, question) == {}


def test_every_suffix_is_in_some_project():
    suffixes = {languages.suffix_of(name) for project in PROJECTS for name in files_of(project)}
    assert {languages.MODULES[suffix] for suffix in suffixes & languages.MODULES.keys()} == set(
        languages.MODULES.values()
    )
