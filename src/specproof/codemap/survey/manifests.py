"""Reading the manifests of each ecosystem."""

import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any
from xml.etree import ElementTree

import yaml

from specproof.codemap import reading
from specproof.codemap.survey import catalogue
from specproof.codemap.survey.cargo import Cargo
from specproof.codemap.survey.declarations import Dependency, Manifest, in_tables
from specproof.codemap.survey.sources import CODE, Source, Sources, Unreadable

_FAULTS = (ValueError, TypeError, AttributeError, LookupError, RecursionError, yaml.YAMLError, ElementTree.ParseError)
_REQUIREMENT = re.compile(r"[A-Za-z0-9][\w.-]*+(?![:+/])")
_REQUIREMENTS_FILE = re.compile(
    r"(?:^|/)(?:(?:\w{1,30}[-_.])?requirements[\w.-]{0,60}"
    r"|requirements/(?!(?i:readme|licen[sc]e|constraints))[\w.-]{1,60})\.(?:txt|in)$"
)
_FOR_DEVELOPMENT = re.compile(r"(?<![a-z])(?:dev|test|doc(?!k)|lint)")


def read(sources: Sources) -> tuple[list[Manifest], dict[str, str]]:
    """The manifests, and why each of the others cannot be read."""
    readers = _READERS | {"Cargo.toml": Cargo(sources).read}
    found: list[Manifest] = []
    unreadable = {}
    for path in sources.listed:
        name = "requirements.txt" if _REQUIREMENTS_FILE.search(path) else posixpath.basename(path)
        if key := next(
            (key for key in (name, posixpath.splitext(name)[1]) if key in readers or key in _scripted()), ""
        ):
            try:
                found += _declared(sources.required(path), readers.get(key) or partial(_script, key=key))
            except Unreadable as cause:
                unreadable[path] = str(cause)
    return found, unreadable


def _declared(source: Source, reader: Callable[[Source], Iterator[Manifest]]) -> list[Manifest]:
    # Such as the pins that pip-compile writes, most of which the project never asked for.
    if reading.why_skipped(source.path, source.text.encode()) == "generated":
        return []
    try:
        declared = list(reader(source))
        if not all(isinstance(text, str) for each in declared for text in _texts(each)):
            raise TypeError
    except _FAULTS as fault:
        raise Unreadable.malformed(source, fault) from fault
    return declared


def _texts(manifest: Manifest) -> list[object]:
    return [manifest.name, *manifest.programs, *(text for d in manifest.dependencies for text in (d.name, d.path))]


def _npm(source: Source) -> Iterator[Manifest]:
    document = json.loads(source.text)
    keys = ("dependencies", "peerDependencies", "optionalDependencies", "devDependencies")
    name, programs = document.get("name", ""), document.get("bin") or ()
    dependencies = list(in_tables(source, document, *keys))
    # One with neither only says which kind of module its folder holds.
    if name or dependencies:
        yield Manifest(source.path, "npm", name, dependencies, [name] if isinstance(programs, str) else list(programs))


def _composer(source: Source) -> Iterator[Manifest]:
    document = json.loads(source.text)
    dependencies = [each for each in in_tables(source, document, "require", "require-dev") if "/" in each.name]
    programs = document.get("bin", [])
    programs = [programs] if isinstance(programs, str) else programs
    yield Manifest(source.path, "Composer", document.get("name", ""), dependencies, programs)


def _pub(source: Source) -> Iterator[Manifest]:
    document = yaml.safe_load(source.text)
    dependencies = list(in_tables(source, document, "dependencies", "dev_dependencies"))
    yield Manifest(source.path, "pub", document.get("name", ""), dependencies, list(document.get("executables") or ()))


def _go(source: Source) -> Iterator[Manifest]:
    directives: dict[str, list[tuple[list[str], int]]] = {}
    block: list[str] = []
    for number, line in enumerate(source.text.split("\n"), 1):
        code, _, comment = line.partition("//")
        words = re.findall(r'[()]|=>|[^\s()"=]+', code)
        if words[-1:] in (["("], [")"]):
            block = words[:1] if words[-1] == "(" else []
        elif words and comment.strip().partition(";")[0] != "indirect":
            verb, *arguments = block + words
            directives.setdefault(verb, []).append((arguments, number))
    paths = {words[0]: words[-1] for words, _ in directives.get("replace", ()) if words[-1].startswith(".")}
    required = directives.get("require", ())
    dependencies = [Dependency(name, line, path=paths.get(name, "")) for (name, _version), line in required]
    [([name], _)] = directives["module"]
    yield Manifest(source.path, "Go", name, dependencies)


def _requirements(source: Source) -> Iterator[Manifest]:
    is_dev = bool(_FOR_DEVELOPMENT.search(posixpath.basename(source.path)))
    subfolder = ".." if posixpath.basename(posixpath.dirname(source.path)) == "requirements" else ""
    for manifest in _script(source, "requirements.txt"):
        dependencies = [each._replace(is_dev=is_dev) for each in manifest.dependencies]
        yield manifest._replace(dependencies=dependencies, subfolder=subfolder)


def _python(source: Source) -> Iterator[Manifest]:
    document = tomllib.loads(source.text)
    project, tools = document.get("project", {}), document.get("tool", {})
    poetry = tools.get("poetry", {})
    groups = [(project.get("dependencies", ()), False), (tools.get("uv", {}).get("dev-dependencies", ()), True)]
    extras = project.get("optional-dependencies", {})
    groups += [(group, bool(_FOR_DEVELOPMENT.match(name))) for name, group in extras.items()]
    groups += [(group, True) for group in document.get("dependency-groups", {}).values()]
    dependencies = [
        Dependency(named[0], source.line_of(named[0], "dependencies"), is_dev)
        for group, is_dev in groups
        for requirement in group
        if isinstance(requirement, str) and (named := _REQUIREMENT.match(requirement))
    ]
    dependencies += (d for d in in_tables(source, poetry, "dependencies", "dev-dependencies") if d.name != "python")
    for group in poetry.get("group", {}).values():
        dependencies += (each._replace(is_dev=True) for each in in_tables(source, group, "dependencies"))
    if project or poetry:
        programs = [*project.get("scripts", ()), *poetry.get("scripts", ())]
        yield Manifest(source.path, "Python", project.get("name") or poetry.get("name", ""), dependencies, programs)


def _maven(source: Source) -> Iterator[Manifest]:
    def name_of(element: ElementTree.Element) -> str:
        group = element.findtext("{*}groupId") or ""
        return f"{own_group if group[:1] in ('', '$') else group}:{element.findtext('{*}artifactId', '')}"

    root = ElementTree.fromstring(source.text)
    own_group = root.findtext("{*}groupId") or root.findtext("{*}parent/{*}groupId", "")
    dependencies = [
        Dependency(
            name_of(each), source.line_of(each.findtext("{*}artifactId", "")), each.findtext("{*}scope") == "test"
        )
        for each in (*root.findall("{*}parent"), *root.findall("{*}dependencies/{*}dependency"))
    ]
    yield Manifest(source.path, "JVM", name_of(root), dependencies)


def _dotnet(source: Source) -> Iterator[Manifest]:
    root, dependencies = ElementTree.fromstring(source.text), []
    for each in root.iterfind(".//{*}PackageReference[@Include]"):
        dependencies.append(Dependency(each.attrib["Include"], source.line_of(each.attrib["Include"]), is_fetched=True))
    for each in root.iterfind(".//{*}ProjectReference[@Include]"):
        written = each.attrib["Include"]
        folder, file = posixpath.split(written.replace("\\", "/"))
        line = source.line_of(written.rpartition("\\")[2])
        dependencies.append(Dependency(posixpath.splitext(file)[0], line, path=folder))
    name = posixpath.splitext(posixpath.basename(source.path))[0]
    yield Manifest(source.path, ".NET", name, dependencies, [name] * (root.findtext(".//{*}OutputType") == "Exe"))


def _sbt(source: Source) -> Iterator[Manifest]:
    projects = list(re.finditer(r"(?m)^lazy val `?([\w-]+)`? *= *\(?(?:project|Project|crossProject)\b", source.text))
    [whole] = _script(source, "build.sbt")
    yield whole
    for project, end in zip(projects, [*(each.start() for each in projects[1:]), len(source.text)], strict=False):
        body, line = source.text[project.end() : end], source.line_at(project.start())
        folder = re.search(r'\bfile\("([^"\n]{1,200})"', body)
        needed = ",".join(re.findall(r"\bdependsOn\(([^()]*)", body))
        dependencies = [Dependency(name, line) for name in re.findall(r"(?:^|,)\s*+`?([\w-]+)", needed)]
        yield Manifest(source.path, "JVM", project[1], dependencies, (), folder[1] if folder else project[1])


def _script(source: Source, key: str) -> Iterator[Manifest]:
    """A manifest that is a program can only be searched for the usual ways to declare things."""
    form = _scripted()[key]

    def search(name: str) -> Iterator[re.Match[str]]:
        found = (match for each in form.get(name, ()) for match in catalogue.compiled(each).finditer(source.text))
        return (match for match in found if source.part_at(match.start()) == CODE)

    dependencies = []
    for found in search("dependencies"):
        groups = found.groupdict("")
        name = ":".join(filter(None, (groups.get("group"), groups.get("name"))))
        path = groups.get("path", "")
        if project := groups.get("project"):
            path = "/" + project.strip(":").replace(":", "/")
        if accessor := groups.get("accessor"):
            path = "/" + re.sub("(?=[A-Z])", "-", accessor).lower().replace(".", "/")
        line = source.line_at(found.start())
        dependencies.append(Dependency(name or posixpath.basename(path), line, bool(groups.get("dev")), path))
    name = next((found["name"] for found in search("name")), "")
    if name or dependencies or not form.get("optional"):
        yield Manifest(source.path, form["ecosystem"], name, dependencies)


@cache
def _scripted() -> dict[str, Any]:
    forms: dict[str, Any] = catalogue.tables()["manifests"]
    return forms | {"build.gradle.kts": forms["build.gradle"]}


_READERS: dict[str, Callable[[Source], Iterator[Manifest]]] = {
    "package.json": _npm,
    "composer.json": _composer,
    "pubspec.yaml": _pub,
    "go.mod": _go,
    "requirements.txt": _requirements,
    "pyproject.toml": _python,
    "pom.xml": _maven,
    "build.sbt": _sbt,
    **dict.fromkeys((".csproj", ".fsproj", ".vbproj"), _dotnet),
}
