"""What one component offers and another uses. Where the provider is in doubt, there is no contract."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from specproof.codemap.survey import openapi, routes
from specproof.codemap.survey.components import Place, Workspace
from specproof.codemap.survey.findings import Finding
from specproof.codemap.survey.sources import Source

_LONGEST_BLOCK = 50_000
_GRAPHQL_TOKEN = re.compile(r'""".*?(?:"""|\Z)|"[^"\n]*"?|#[^\n]*|\.\.\.\s*(?:on\s+)?\w*|[@$]?\w+|[{}():`]', re.S)
_LOCAL_HOST = re.compile(r"^https?://(?:[\w-]+|127\.0\.0\.1|\$?\{[^{}]*\})(?::[^/]*)?(?=/)")
_MOUNT = re.compile(r"api|v\d+|\*")


class Offer(NamedTuple):
    kind: str
    name: str
    provider: Place
    definitions: tuple[str, ...] = ()
    """The files that describe it, besides the provider's."""


Use = tuple[Offer, Place | None]


def of(workspace: Workspace) -> dict[Offer, list[Place]]:
    """Each offer, with its consumers in other components."""
    found: dict[Offer, set[Place]] = {}
    for uses in (_types, _rest, _trpc, _graphql, _grpc):
        for offer, place in uses(workspace):
            consumers = found.setdefault(offer, set())
            if place and place.component != offer.provider.component:
                consumers.add(place)
    return {offer: sorted(found[offer]) for offer in sorted(found)}


def _found(workspace: Workspace, kind: str) -> Iterator[tuple[Finding, Place]]:
    for repository in workspace.repositories:
        yield from ((each, workspace.place(repository, each.file, each.line)) for each in repository.survey.find(kind))


def _matched(offers: Iterable[tuple[str, Offer]], calls: Iterable[tuple[Sequence[str], Place]]) -> Iterator[Use]:
    """A call means the first of its keys that is offered: by its own component, or else by exactly one."""
    offered: dict[str, dict[str, Offer]] = {}
    for key, offer in offers:
        offered.setdefault(key, {}).setdefault(offer.provider.component, offer)
        yield offer, None
    for keys, place in calls:
        providers = next((offered[key] for key in keys if key in offered), {})
        if len(providers) == 1:
            yield next(iter(providers.values())), place


def _types(workspace: Workspace) -> Iterator[Use]:
    offered: dict[tuple[str, str], list[Offer]] = {}
    by_file: dict[tuple[str, str], Offer] = {}
    for repository in workspace.repositories:
        for file, types in repository.types.items():
            for name, line in types.items():
                offer = by_file[repository.shown(file), name] = Offer(
                    "type", name, workspace.place(repository, file, line)
                )
                offered.setdefault((offer.provider.component, name), []).append(offer)
    for repository in workspace.repositories:
        used = []
        # The index takes these for local files, though the manifest says that they are a library's.
        shadowed = {
            (e.file, e.target) for e in repository.imports if e.target and not workspace.provider(repository, e)
        }
        for each in (each for each in repository.imports if each.name and (each.file, each.target) not in shadowed):
            exact = by_file.get((repository.shown(each.target), each.name))
            offers = [exact] if exact else offered.get((workspace.provider(repository, each), each.name), [])
            used += [(each.file, offers[0])] if len(offers) == 1 else []
        named = {(each.file, each.name) for each in repository.imports}
        for file, mentioned in repository.mentioned.items():
            for target in (each for each in repository.graph.uses[file] if (file, each) not in shadowed):
                names = (
                    name for name in repository.types.get(target, {}).keys() & mentioned if (file, name) not in named
                )
                used += ((file, by_file[repository.shown(target), name]) for name in names)
        for file, offer in used:
            if workspace.owner(repository.shown(file)) != offer.provider.component:
                yield offer, workspace.place(repository, file, repository.survey.sources[file].line_of(offer.name))


def _rest(workspace: Workspace) -> Iterator[Use]:
    def keys(method: str, path: str) -> Iterator[str]:
        """A caller may know of a prefix, such as /api/v1, that was added far from the route."""
        parts = _segments(path)
        while set(parts) - {"*"}:
            yield from (f"{each} {'/'.join(parts)}" for each in (method, routes.ANY))
            parts = parts[1:] if _MOUNT.fullmatch(parts[0]) else []

    offers: dict[tuple[str, str], Offer] = {}
    served: dict[str, list[str]] = {}
    for repository in workspace.repositories:
        for route in routes.served(repository.survey):
            place, key = workspace.place(repository, route.file, route.line), next(keys(route.method, route.path), "")
            if key and (key, place.component) not in offers:
                offers[key, place.component] = Offer("REST", f"{route.method} {route.path}", place)
                served.setdefault(key, []).append(place.component)
    aliases: list[tuple[str, tuple[str, str]]] = []
    for repository in workspace.repositories:
        for route, other_paths in openapi.operations(repository.survey):
            place = workspace.place(repository, route.file, route.line)
            spellings = [each for path in (route.path, *other_paths) if (each := list(keys(route.method, path)))]
            # The document may well be a consumer's copy, so the code decides who provides.
            if key := next((key for each in spellings for key in each if key in served), ""):
                for component in served[key]:
                    offer = offers[key, component]
                    offers[key, component] = offer._replace(definitions=(*offer.definitions, place.file))
            elif spellings:
                key = spellings[0][0]
                offers.setdefault((key, place.component), Offer(openapi.LABEL, f"{route.method} {route.path}", place))
            aliases += ((each[0], (key, name)) for each in spellings for name in served.get(key, [place.component]))
    calls = []
    for call, place in _found(workspace, "request"):
        address = _LOCAL_HOST.sub("", call.name)
        if "://" not in address:
            method = routes.methods(call.verb)[0].replace(routes.ANY, "GET")
            calls.append((list(keys(method, address.partition("?")[0])), place))
    named = [(key, offer) for (key, _), offer in offers.items()]
    taken = {key for key, _ in named}
    return _matched([*named, *((alias, offers[main]) for alias, main in aliases if alias not in taken)], calls)


def _segments(path: str) -> list[str]:
    return ["*" if re.search(r"[{<\[(*$]|^:|^\d+$", part) else part for part in path.split("/") if part]


def _trpc(workspace: Workspace) -> Iterator[Use]:
    offers = []
    for each, place in _found(workspace, "trpc_procedure"):
        name = each.name if each.prefix in ("", "app", "root") else f"{each.prefix}.{each.name}"
        offers.append((name, Offer("tRPC", name, place)))
    calls = (([".".join(each.name.split(".")[-2:])], place) for each, place in _found(workspace, "trpc_call"))
    return _matched(offers, calls)


def _graphql(workspace: Workspace) -> Iterator[Use]:
    def fields(kind: str) -> Iterator[tuple[str, Place]]:
        for repository in workspace.repositories:
            blocks = repository.survey.find(kind)
            for block, following in zip(blocks, [*blocks[1:], None], strict=False):
                end = following.end if following and following.file == block.file else block.end + _LONGEST_BLOCK
                source = repository.survey.sources[block.file]
                for name, line in _outer_fields(source, block.end, end, is_schema=kind == "graphql_schema"):
                    yield f"{block.verb.capitalize() or 'Query'}.{name}", workspace.place(repository, block.file, line)

    offers = ((name, Offer("GraphQL", name, place)) for name, place in fields("graphql_schema"))
    return _matched(offers, (([name], place) for name, place in fields("graphql_operation")))


def _outer_fields(source: Source, start: int, end: int, *, is_schema: bool) -> Iterator[tuple[str, int]]:
    """In a schema, a field comes before its arguments or its type. In an operation, a colon follows an alias."""
    tokens, depth = list(_GRAPHQL_TOKEN.finditer(source.text, start, end)), 0
    for token, following in pairwise(tokens):
        depth += (token[0] in ("{", "(")) - (token[0] in ("}", ")"))
        if depth < 0 or token[0] == "`":
            return
        if not depth and token[0].isidentifier() and (following[0] in ("(", ":") if is_schema else following[0] != ":"):
            yield token[0], source.line_at(token.start())


def _grpc(workspace: Workspace) -> Iterator[Use]:
    declared: dict[str, list[Place]] = {}
    for each, place in _found(workspace, "grpc_service"):
        declared.setdefault(each.name, []).append(place)
    providers = [(each.name, place) for each, place in _found(workspace, "grpc_server") if each.name in declared]
    implemented = {name for name, _ in providers}
    providers += [(name, place) for name, places in declared.items() if name not in implemented for place in places]
    files = {name: tuple(place.file for place in places) for name, places in declared.items()}
    offers = ((name, Offer("gRPC", name, place, files[name])) for name, place in providers)
    return _matched(offers, (([each.name], place) for each, place in _found(workspace, "grpc_client")))
