"""What the manifests of each ecosystem declare. Only names are kept: a version may be an address with a password."""

import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple
from xml.etree import ElementTree

import yaml

from specproof.codemap.survey import catalogue
from specproof.codemap.survey.sources import CODE, Source, Sources

_FAULTS = (ValueError, TypeError, AttributeError, LookupError, RecursionError, yaml.YAMLError, ElementTree.ParseError)
_REQUIREMENT = re.compile(r"[A-Za-z0-9][\w.-]*+(?![:+/])")


class Dependency(NamedTuple):
    name: str
    line: int
    is_dev: bool = False
    path: str = ""
    """From the manifest's folder. With a leading slash, from the top of its build."""


class Manifest(NamedTuple):
    file: str
    ecosystem: str
    name: str
    dependencies: Sequence[Dependency]
    programs: Sequence[str] = ()
    subfolder: str = ""
    """For one of several projects that a single file defines."""

    @property
    def folder(self) -> str:
        return posixpath.normpath(posixpath.join(posixpath.dirname(self.file), self.subfolder))


def read(sources: Sources) -> tuple[list[Manifest], list[str]]:
    """The manifests, and the files that are malformed."""
    found: list[Manifest] = []
    malformed = []
    for path in sources.listed:
        name = re.sub(r"^requirements[\w-]*\.(txt|in)$", "requirements.txt", path.rpartition("/")[2])
        key = next((key for key in (name, posixpath.splitext(name)[1]) if key in _READERS or key in _scripted()), "")
        if key and sources[path].text:
            try:
                declared = list(_READERS[key](sources[path]) if key in _READERS else _script(sources[path], key))
                if not all(isinstance(text, str) for each in declared for text in _texts(each)):
                    raise TypeError
                found += declared
            except _FAULTS:
                malformed.append(path)
    return found, malformed


def canonical(name: str) -> str:
    """As package managers compare names."""
    return name.lower().replace("_", "-")


def _texts(manifest: Manifest) -> list[object]:
    return [manifest.name, *manifest.programs, *(text for d in manifest.dependencies for text in (d.name, d.path))]


def _tables(source: Source, document: Any, *keys: str) -> Iterator[Dependency]:
    for key in keys:
        for name, wanted in (document.get(key) or {}).items():
            details = wanted if isinstance(wanted, dict) else {}
            linked = re.match(r"(?:file|link):(.+)", wanted) if isinstance(wanted, str) else None
            path = linked[1] if linked else details.get("path", "")
            yield Dependency(details.get("package", name), source.line_of(name, key), "dev" in key.lower(), path)


def _npm(source: Source) -> Iterator[Manifest]:
    document = json.loads(source.text)
    keys = ("dependencies", "peerDependencies", "optionalDependencies", "devDependencies")
    name, programs = document.get("name", ""), document.get("bin") or ()
    dependencies = list(_tables(source, document, *keys))
    # One with neither only says which kind of module its folder holds.
    if name or dependencies:
        yield Manifest(source.path, "npm", name, dependencies, [name] if isinstance(programs, str) else list(programs))


def _composer(source: Source) -> Iterator[Manifest]:
    document = json.loads(source.text)
    dependencies = [each for each in _tables(source, document, "require", "require-dev") if "/" in each.name]
    programs = document.get("bin", [])
    programs = [programs] if isinstance(programs, str) else programs
    yield Manifest(source.path, "Composer", document.get("name", ""), dependencies, programs)


def _pub(source: Source) -> Iterator[Manifest]:
    document = yaml.safe_load(source.text)
    dependencies = list(_tables(source, document, "dependencies", "dev_dependencies"))
    yield Manifest(source.path, "pub", document.get("name", ""), dependencies, list(document.get("executables") or ()))


def _cargo(source: Source) -> Iterator[Manifest]:
    document = tomllib.loads(source.text)
    keys = ("dependencies", "build-dependencies", "dev-dependencies")
    tables = (document, *document.get("target", {}).values())
    dependencies = [each for table in tables for each in _tables(source, table, *keys)]
    programs = [each["name"] for each in document.get("bin", ()) if "name" in each]
    if "package" in document:
        yield Manifest(source.path, "Cargo", document["package"]["name"], dependencies, programs)


def _python(source: Source) -> Iterator[Manifest]:
    document = tomllib.loads(source.text)
    project, tools = document.get("project", {}), document.get("tool", {})
    poetry = tools.get("poetry", {})
    groups = [(project.get("dependencies", ()), False), (tools.get("uv", {}).get("dev-dependencies", ()), True)]
    extras = project.get("optional-dependencies", {})
    groups += [(group, bool(re.match("dev|test|doc|lint", name))) for name, group in extras.items()]
    groups += [(group, True) for group in document.get("dependency-groups", {}).values()]
    dependencies = [
        Dependency(named[0], source.line_of(named[0], "dependencies"), is_dev)
        for group, is_dev in groups
        for requirement in group
        if isinstance(requirement, str) and (named := _REQUIREMENT.match(requirement))
    ]
    dependencies += (d for d in _tables(source, poetry, "dependencies", "dev-dependencies") if d.name != "python")
    for group in poetry.get("group", {}).values():
        dependencies += (each._replace(is_dev=True) for each in _tables(source, group, "dependencies"))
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
        dependencies.append(Dependency(each.attrib["Include"], source.line_of(each.attrib["Include"])))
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
    "Cargo.toml": _cargo,
    "pyproject.toml": _python,
    "pom.xml": _maven,
    "build.sbt": _sbt,
    **dict.fromkeys((".csproj", ".fsproj", ".vbproj"), _dotnet),
}
