"""The commands of the code map, with their handlers. They work in any folder, whether or not it is a project."""

from argparse import Namespace

from specproof.cli.grammar import Command, one, positive
from specproof.cli.session import Session
from specproof.model.problems import Outcome


def index(session: Session, arguments: Namespace) -> Outcome:
    from specproof.engine import map_queries

    project = session.project_or_folder()
    return map_queries.refresh(project, session.from_root(project, getattr(arguments, "paths", [])))


def callers(session: Session, arguments: Namespace) -> Outcome:
    from specproof.engine import map_queries

    project = session.project_or_folder()
    [file] = session.from_root(project, [arguments.file])
    return map_queries.callers(project, arguments.name, file, arguments.limit)


def find(session: Session, arguments: Namespace) -> Outcome:
    from specproof.engine import map_queries

    return map_queries.find(session.project_or_folder(), " ".join(arguments.text), arguments.limit)


_GROUP = "Find your way"
_FILE = one("--file", metavar="FILE", help="the file that defines it")

COMMANDS = {
    "map": Command(_GROUP, "what the code map holds; it is always brought up to date first", index, "map_index"),
    "map index": Command(_GROUP, "the same, and read some files again", index, "map_index", (
        one("paths", metavar="PATH", nargs="*", default=[], help="files and folders to read again"),
    )),
    "map find": Command(_GROUP, "the files for a description, best first", find, "map_find", (
        one("text", metavar="TEXT", nargs="+", help="words, names or an error message"),
        one("-n", "--limit", metavar="N", type=positive, default=10, help="default: 10"),
    )),
    "map callers": Command(_GROUP, "who calls it: resolved, then by name only", callers, "map_callers", (
        one("name", metavar="NAME", help="a function, a type or Type.method"),
        _FILE,
        one("-n", "--limit", metavar="N", type=positive, default=200, help="default: 200"),
    )),
}  # fmt: skip
