"""A small product built slice by slice: each criterion is one function with one test."""

from typing import NamedTuple


def criterion(name, value=1):
    return f"{name}() gives {value}"


def code(name, value=1):
    test = f"import {name}\n\n\ndef test_{name}():\n    assert {name}.{name}() == {value}\n"
    return {f"{name}.py": f"def {name}():\n    return {value}\n", f"tests/test_{name}.py": test}


class Plan(NamedTuple):
    feature: str
    slices: list


def planned(project, *names, more=()):
    """An approved feature with one independent slice for each name."""
    feature = project.feature(*(word for name in names for word in ("--ac", criterion(name))), *more)
    outline = "".join(f"## {name}\ncovers: AC{number}\n" for number, name in enumerate(names, 1))
    return Plan(feature, project("plan", feature, "--from", "-", stdin=outline).data["created"])


def build(project, id, name, value=1, *options, exit=0):
    project("start", id)
    project.write(code(name, value))
    return project("submit", id, *options, exit=exit)


def shipped(project, name):
    id = project.feature("--ac", criterion(name))
    build(project, id, name)
    project("ship")
    return id


def amend(project, id, old, new):
    project.replace(project.file_of(id), old, new)


def statuses(project, *ids):
    known = {ticket["id"]: ticket["status"] for ticket in project("list", "--all").data["tickets"]}
    return [known[id] for id in ids]


# A worker that builds whatever criterion its packet asks for.
BUILDS_ITS_PACKET = """
import re
for name, value in re.findall(r"(?m)^- AC\\d+: (\\w+)\\(\\) gives (\\d+)", PACKET):
    write({f"{name}.py": f"def {name}():\\n    return {value}\\n"})
    write({f"tests/test_{name}.py": f"import {name}\\n\\n\\ndef test_{name}():\\n    assert {name}.{name}() == {value}\\n"})
"""
