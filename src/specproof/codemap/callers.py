"""Who calls a definition: surely, or going by its name alone."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from specproof.codemap import languages
from specproof.codemap.facts import DECLARED, EXTENSION, TOP, VALUES
from specproof.codemap.resolve import Module, Resolver, Symbol, Value

RESOLVED, NAME = "resolved", "name"
_FINAL = ("struct", "enum")


class Caller(NamedTuple):
    tier: str
    file: str
    line: int
    scope: int


def named(resolver: Resolver, typed: str, file: str = "") -> list[Symbol]:
    """The definitions that `name`, `Type.name` or `module.name` means."""
    *outer, name = [part for part in re.split(r"\.|::|#|->|\\", typed.strip().removesuffix("()")) if part] or [""]
    files = [path for path in resolver.index.defining(name) if file in ("", path)]
    found = [symbol for symbol in resolver.definitions(name, files) if resolver.definition(symbol).kind != EXTENSION]
    if outer:
        inside = [symbol for symbol in found if outer[-1] in _enclosing_names(resolver, symbol)]
        return inside or [
            symbol
            for symbol in found
            if outer[-1] in re.split(r"[/.]", symbol.file) and not resolver.definition(symbol).owner
        ]
    top_level = [symbol for symbol in found if resolver.definition(symbol)[2:4] == (TOP, "")]
    return top_level if file and top_level else found


def of(resolver: Resolver, name: str, targets: Sequence[Symbol]) -> list[Caller]:
    """A call that surely goes elsewhere is in neither tier."""
    # Calling a type calls its constructor.
    types = [type for symbol in targets if _is_constructor(resolver, symbol) for type in resolver.type_of(symbol)]
    can_rule_out = bool(targets) and not any(_may_overload(resolver, symbol) for symbol in targets)
    wanted = {symbol[:2] for symbol in (*targets, *types)}
    owners = [type for symbol in targets for type in resolver.type_of(symbol)]
    is_added = any(_is_added_to_outside(resolver, symbol) for symbol in targets)
    owner_names = {resolver.definition(symbol).owner for symbol in targets}
    families = {languages.of(symbol.file).family for symbol in targets}
    proper = list(dict.fromkeys([name, *(resolver.definition(type).name for type in types)]))
    spellings, found = list(proper), set()
    for spelling in spellings:
        for file in resolver.index.using(spelling):
            if families and languages.of(file).family not in families:
                continue
            facts = resolver.index.facts(file)
            for each in facts.imports:
                if each.name != spelling or each.local in spellings:
                    continue
                if includes(meant := resolver.imported(file, each), wanted):
                    spellings.append(each.local)
                elif not meant and spelling in proper:
                    found |= {Caller(NAME, file, line, scope) for line, scope, _ in facts.calls.get(each.local, ())}
            for line, scope, receiver in facts.calls.get(spelling, ()):
                values = resolver.callee(file, scope, receiver, spelling)
                if includes(values, wanted):
                    found.add(Caller(RESOLVED, file, line, scope))
                elif receiver.startswith(DECLARED) and receiver[1:].rpartition(".")[2] not in owner_names:
                    continue
                elif spelling in proper and not (can_rule_out and _goes_elsewhere(resolver, values, owners, is_added)):
                    found.add(Caller(NAME, file, line, scope))
    sure = {caller[1:3] for caller in found if caller.tier == RESOLVED}
    kept = (caller for caller in found if caller.tier == RESOLVED or caller[1:3] not in sure)
    return sorted(kept, key=lambda caller: (caller.tier != RESOLVED, *caller[1:]))


def _is_constructor(resolver: Resolver, symbol: Symbol) -> bool:
    definition = resolver.definition(symbol)
    return definition.stands_for_type or definition.name in languages.of(symbol.file).constructors


def _may_overload(resolver: Resolver, symbol: Symbol) -> bool:
    """A free function, or an extension of a library's type, is chosen over its namesakes by argument types."""
    language = languages.of(symbol.file)
    is_function = resolver.definition(symbol).kind in ("function", "method")
    return is_function and language.overloads and language.open_types and not resolver.type_of(symbol)


def includes(values: Sequence[Value], wanted: set[tuple[str, int]]) -> bool:
    return any(isinstance(value, Symbol) and not value.is_instance and value[:2] in wanted for value in values)


def _is_added_to_outside(resolver: Resolver, member: Symbol) -> bool:
    """Whether it may be reached through a type or a trait that is not the project's."""
    scope = resolver.definition(member).scope
    if scope == TOP or (outer := resolver.definition(Symbol(member.file, scope))).kind != EXTENSION:
        return False
    return bool(outer.bases) or not resolver.type_of(member)


def _goes_elsewhere(resolver: Resolver, values: Sequence[Value], owners: Sequence[Symbol], is_added: bool) -> bool:
    def is_other(value: Value) -> bool:
        if isinstance(value, Module):
            # Something that we could not find in a module of ours may still be there.
            language = languages.of(value.importer)
            is_ours = value.name[:1] == "." or language.shares_package
            return not (is_ours or is_added or language.may_be_ours(*value, resolver.index.files))
        if not isinstance(value, Symbol):
            return not is_added
        if value.is_instance or resolver.definition(value).kind in VALUES:
            return False
        # A subtype's method is called through its base's.
        types = [Symbol(type.file, type.position) for type in resolver.type_of(value)]
        if value.is_declared and not (types and all(resolver.definition(type).kind in _FINAL for type in types)):
            return False
        may_satisfy = types and languages.of(value.file).structural_types
        if may_satisfy and any(resolver.definition(owner).kind in ("interface", "type") for owner in owners):
            return False
        lines = [(resolver.ancestors(type), resolver.ancestors(owner)) for type in types for owner in owners]
        return all(set(one).isdisjoint(other) for one, other in lines)

    return bool(values) and all(map(is_other, values))


def _enclosing_names(resolver: Resolver, symbol: Symbol) -> tuple[str, str]:
    definition = resolver.definition(symbol)
    outer = resolver.definition(Symbol(symbol.file, definition.scope)).name if definition.scope != TOP else ""
    return definition.owner.rpartition(".")[2], outer
