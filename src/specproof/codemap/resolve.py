"""What an expression stands for, followed through imports, re-exports, types and simple assignments."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from specproof.codemap import languages
from specproof.codemap.facts import (
    DECLARED,
    EACH,
    ENTERED,
    EVERYTHING,
    EXPORTED,
    EXTENSION,
    LIST,
    LITERAL,
    LOCAL,
    MAP,
    OWN_NAME,
    PARAMETER,
    PART,
    TOP,
    TYPES,
    UNKNOWN,
    VALUES,
    WHOLE,
    Definition,
    Import,
)
from specproof.codemap.index import Index

_DEEPEST = 40
_WIDEST = 24
_STEP = re.compile(r"\(\)|\[.|<>|[^.(\[<]+")
_TAKES_AN_ITEM = ("get", "pop", "setdefault", "first", "last", "popleft", "Get", "First", "unwrap")


class Symbol(NamedTuple):
    """A definition, or an instance of one that is a type."""

    file: str
    position: int
    is_instance: bool = False
    is_declared: bool = False
    """Known only from a declared type, so that the real one may be a subtype."""
    holder: str = ""
    """`LIST` or `MAP`, for a collection of such instances."""


class Module(NamedTuple):
    name: str
    importer: str


class Outside(NamedTuple):
    """A module that is not the project's, something in one, or a literal."""


Value = Symbol | Module | Outside
OUTSIDE = Outside()


class Resolver:
    """Every method gives all that a name may be, and nothing where that cannot be told."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self._known: dict[object, Sequence[Value]] = {}
        self._located: dict[tuple[str, str], Sequence[str]] = {}
        self._scopes: dict[str, dict[tuple[int, str], list[int]]] = {}
        self._imported: dict[str, dict[tuple[int, str], list[Import]]] = {}
        self._depth = 0

    def definition(self, symbol: Symbol) -> Definition:
        return self.index.facts(symbol.file).definitions[symbol.position]

    def definitions(self, name: str, files: Sequence[str] | None = None) -> list[Symbol]:
        return [
            Symbol(file, position)
            for file in (self.index.defining(name) if files is None else files)
            for position, definition in enumerate(self.index.facts(file).definitions)
            if definition.name == name
        ]

    def callee(self, file: str, scope: int, receiver: str, name: str) -> Sequence[Value]:
        if not receiver or receiver[0] == LOCAL:
            return self._lookup(file, scope, name + receiver)
        return _distinct(found for value in self.evaluate(file, scope, receiver) for found in self._member(value, name))

    def evaluate(self, file: str, scope: int, expression: str) -> Sequence[Value]:
        return self._once(("value", file, scope, expression), lambda: self._evaluate(file, scope, expression))

    def ancestors(self, type: Symbol) -> list[Symbol]:
        """The type and those that it derives from, nearest first."""
        line = [Symbol(type.file, type.position)]
        for member in line:
            line += [base for base in self._bases(member) if isinstance(base, Symbol) and base not in line][:_WIDEST]
        return line

    def type_of(self, member: Symbol) -> Sequence[Symbol]:
        """The type that a member belongs to."""
        definition = self.definition(member)
        if not definition.owner:
            return ()
        outer = Symbol(member.file, definition.scope)
        if definition.scope != TOP and self.definition(outer)[:2] in ((definition.owner, kind) for kind in TYPES):
            return [outer]
        if definition.scope != TOP and self.definition(outer).kind == EXTENSION:
            return [type._replace(is_instance=False) for type in self._types(self._self(*outer[:2]))]
        return self._types_named(member.file, definition.scope, definition.owner)

    def locate(self, module: str, importer: str) -> Sequence[str]:
        key = (module, importer)
        if key not in self._located:
            self._located[key] = languages.of(importer).locate(module, importer, self.index.files)
        return self._located[key]

    def imported(self, file: str, imported: Import) -> Sequence[Value]:
        if not imported.module:
            return self._lookup(file, TOP, imported.name)
        module = Module(imported.module, file)
        return self._member(module, imported.name) if imported.name else [module]

    def _once(self, key: object, work_out: Callable[[], Sequence[Value]]) -> Sequence[Value]:
        """Whatever is defined in terms of itself is unknown."""
        if key not in self._known:
            if self._depth > _DEEPEST:
                return ()
            self._known[key], self._depth = (), self._depth + 1
            try:
                self._known[key] = work_out()
            finally:
                self._depth -= 1
        return self._known[key]

    def _evaluate(self, file: str, scope: int, expression: str) -> Sequence[Value]:
        if expression[:1].isdigit() or expression[:1] == "-":
            given_in, _, expression = expression.partition("@")
            scope = int(given_in)
        if expression[:1] in (UNKNOWN, PARAMETER, LITERAL):
            return [OUTSIDE] if expression == LITERAL and not languages.of(file).open_types else ()
        first, *steps = _STEP.findall(expression.removeprefix(DECLARED))
        facts = self.index.facts(file)
        # In `Log Log`, the field does not hide its own type.
        while expression.startswith(DECLARED) and scope != TOP and expression in facts.bindings.get((scope, first), ()):
            scope = facts.definitions[scope].scope
        values = _distinct(read for value in self._lookup(file, scope, first) for read in self._read(value))
        for step in steps:
            values = _distinct(after for value in values for after in self._step(value, step))
        if expression.startswith(DECLARED):
            return [value._replace(is_declared=True) for value in values if isinstance(value, Symbol)]
        return values

    def _step(self, value: Value, step: str) -> Sequence[Value]:
        if isinstance(value, Symbol) and value.holder:
            # The call that follows a method's name leaves its result as it is.
            is_item = step in ("[]", *_TAKES_AN_ITEM) or (step == EACH and value.holder == LIST)
            if is_item or step in ("()", "values", "iter"):
                return [value._replace(holder="" if is_item else LIST)]
            return ()
        if step == ENTERED:
            methods = (method for name in ("__enter__", "__aenter__") for method in self._member(value, name))
            own = {type[:2] for type in self.ancestors(value)} if isinstance(value, Symbol) else set()
            others = [made for method in methods for made in self._results(method) if made[:2] not in own]
            return others or [value]
        if step in (LIST, MAP):
            return [value._replace(holder=step)] if isinstance(value, Symbol) else ()
        if step in ("[]", EACH):
            return ()
        if step == "()":
            return self._results(value)
        return [read for member in self._member(value, step) for read in self._read(member)]

    def _lookup(self, file: str, scope: int, name: str) -> Sequence[Value]:
        return self._once(("name", file, scope, name), lambda: self._lookup_outwards(file, scope, name))

    def _lookup_outwards(self, file: str, scope: int, name: str) -> Sequence[Value]:
        language, facts = languages.of(file), self.index.facts(file)
        if name in language.self_names and (own := self._self(file, scope)):
            return own
        if name in language.super_names and (own := self._self(file, scope)):
            return [base._replace(is_instance=True) for type in own for base in self._types(self._bases(type))]
        if LOCAL in name:
            return self._in_scope(file, TOP, name) or ()
        innermost = TOP if language.has_blocks else scope
        while scope != TOP:
            definition = facts.definitions[scope]
            is_type = definition.kind in (*TYPES, EXTENSION)
            is_visible = not is_type or scope == innermost or language.implicit_self or definition.kind == "module"
            if is_visible and (found := self._in_scope(file, scope, name)) is not None:
                return found
            if found := self._by_import(file, name, scope) or self._by_wildcard(file, name, scope):
                return found
            if language.implicit_self and (is_type or (definition.owner and definition.scope == TOP)):
                inherited = [found for type in self._self(file, scope) for found in self._member(type, name)]
                if inherited:
                    return inherited
            scope = definition.scope
        if (found := self._in_scope(file, TOP, name)) is not None:
            return _distinct([*found, *self._by_import(file, name)])
        if found := self._by_import(file, name):
            return found
        if found := self._in_own_packages(file, name):
            return found
        if found := (language.explicit_exports and self._in_parts(file, name)) or self._by_wildcard(file, name):
            return found
        implied = language.unbound(name)
        return self.imported(file, implied) if implied else ()

    def _in_own_packages(self, file: str, name: str) -> Sequence[Value]:
        language, files = languages.of(file), self.index.files
        for package in language.visible_packages(files.package_of(file)) if language.shares_package else ():
            found = self._in_files(files.in_package(file, package), name)
            if language.private_to_file:
                hidden = {v for v in found if isinstance(v, Symbol) and not self.definition(v).is_exported}
                found = [v for v in found if v not in hidden or v[0] == file]
            if found:
                return found
        return ()

    def _in_scope(self, file: str, scope: int, name: str) -> Sequence[Value] | None:
        """None if the scope does not have the name."""
        facts = self.index.facts(file)
        if file not in self._scopes:
            self._scopes[file], has_blocks = {}, languages.of(file).has_blocks
            for position, definition in enumerate(facts.definitions):
                if has_blocks and (TOP, unique := f"{definition.name}{LOCAL}{position}") in facts.bindings:
                    self._scopes[file][TOP, unique] = [position]
                # A method that is written outside its type is no name of the scope around it.
                elif (
                    definition.kind != EXTENSION
                    and not definition.stands_for_type
                    and not (definition.owner and definition.scope == TOP)
                ):
                    self._scopes[file].setdefault((definition.scope, definition.name), []).append(position)
        positions, given = self._scopes[file].get((scope, name), ()), facts.bindings.get((scope, name))
        if not positions and given is None:
            return None
        values: list[Value] = [Symbol(file, position) for position in positions]
        is_partial = False
        for expression in given or ():
            found = self._provided(file, name) if expression == PARAMETER else self.evaluate(file, scope, expression)
            values += found
            is_partial |= not found
        if is_partial and values:
            # One value is unknown, so the others rule nothing out.
            values = [v._replace(is_declared=True) if isinstance(v, Symbol) else v for v in values if v != OUTSIDE]
        return _distinct(values)

    def _provided(self, file: str, name: str) -> Sequence[Value]:
        for provider in languages.of(file).providers(file, self.index.files):
            for symbol in self.definitions(name, [provider]):
                if self.definition(symbol).kind == "fixture":
                    return self._results(symbol)
        return ()

    def _by_import(self, file: str, name: str, scope: int = TOP) -> Sequence[Value]:
        return _distinct(value for each in self._imports(file, scope, name) for value in self.imported(file, each))

    def _imports(self, file: str, scope: int, local: str) -> Sequence[Import]:
        if file not in self._imported:
            self._imported[file], language = {}, languages.of(file)
            for each in self.index.facts(file).imports:
                name = language.own_name(each.module, file, self.index.files) if each.local == OWN_NAME else each.local
                self._imported[file].setdefault((each.scope, name), []).append(each)
        return self._imported[file].get((scope, local), ())

    def _in_parts(self, file: str, name: str) -> Sequence[Value]:
        parts = [part for each in self._imports(file, TOP, PART) for part in self.locate(each.module, file)]
        wholes = (whole for each in self._imports(file, TOP, WHOLE) for whole in self.locate(each.module, file))
        return [*self._in_files(parts, name), *(value for whole in wholes for value in self._lookup(whole, TOP, name))]

    def _by_wildcard(self, file: str, name: str, scope: int = TOP) -> Sequence[Value]:
        if not (everything := self._imports(file, scope, EVERYTHING)):
            return ()
        hiding = {each.module for each in self._imports(file, scope, "") if each.name == name}
        wildcards = (each for each in everything if each.module not in hiding)
        sources = (source for each in wildcards for source in self.imported(file, each))
        found = (value for source in sources for value in self._member(source, name))
        return _distinct(v for v in found if isinstance(v, Symbol) or (isinstance(v, Module) and self.locate(*v)))

    def _in_files(self, files: Sequence[str], name: str) -> Sequence[Value]:
        if len(files) > 1:
            defining = set(self.index.defining(name))
            files = [file for file in files if file in defining]
        return _distinct(value for file in files for value in self._in_scope(file, TOP, name) or ())

    def _self(self, file: str, scope: int) -> Sequence[Symbol]:
        while scope != TOP:
            symbol = Symbol(file, scope)
            definition = self.definition(symbol)
            if definition.kind in TYPES:
                return [symbol._replace(is_instance=True)]
            if definition.kind == EXTENSION or (definition.owner and definition.scope == TOP):
                named = definition.name if definition.kind == EXTENSION else definition.owner
                if definition.kind == EXTENSION and definition.results:
                    # The whole name of a nested type.
                    named = definition.results[0].removeprefix(DECLARED).partition("(")[0]
                types = self._types_named(file, definition.scope, named) or [symbol] * (definition.kind == EXTENSION)
                return [type._replace(is_instance=True) for type in types]
            scope = definition.scope
        return ()

    def _member(self, value: Value, name: str) -> Sequence[Value]:
        if isinstance(value, Outside):
            return [OUTSIDE]
        if isinstance(value, Module):
            return self._once(("module", value, name), lambda: self._in_module(value, name))
        if value.holder or self.definition(value).kind not in (*TYPES, EXTENSION):
            return ()
        found = self._once(("member", value[:2], name), lambda: self._in_type(value, name))
        return [v._replace(is_declared=True) if value.is_declared and isinstance(v, Symbol) else v for v in found]

    def _in_module(self, module: Module, name: str) -> Sequence[Value]:
        language, files = languages.of(module.importer), self.locate(*module)
        if files and language.explicit_exports:
            return _distinct(value for file in files for value in self._exported(file, name))
        found = list(self._in_files(files, name))
        inner = Module(language.submodule(module.name, name), module.importer)
        if not found and inner.name and self.locate(*inner):
            found.append(inner)
        for file in files if language.reexports else ():
            found += self._by_import(file, name)
            found += () if found else self._by_wildcard(file, name)
        outer, _, last = module.name.rpartition(".")
        if not found and inner.name and language.shares_package:
            # Any step of a qualified name may be a type, or a package with no file of its own.
            importer = module.importer
            around = self._member(Module(outer, importer), last) if outer else self._by_import(importer, last)
            around = around if outer or around else self._in_own_packages(importer, last)
            return [member for type in self._types(around) for member in self._member(type, name)] or [inner]
        if found or files:
            return _distinct(found)
        # It may be a folder or a namespace with no file of its own, or the name of a type.
        if language.may_be_ours(*module, self.index.files):
            if not language.imports_through_names:
                return ()
            holders = (
                self._member(Module(outer, module.importer), last) if outer else self._lookup(module[1], TOP, last)
            )
            return _distinct(value for holder in holders for value in self._member(holder, name))
        types = self._types(self._in_files(self.locate(outer, module.importer), last)) if outer.strip(".") else ()
        return [v for type in types for v in self._member(type, name)] if types else [inner if inner.name else OUTSIDE]

    def _exported(self, file: str, name: str) -> Sequence[Value]:
        if self._imports(file, EXPORTED, name):
            return self._by_import(file, name, EXPORTED)
        own = self._in_scope(file, TOP, name) or ()
        if any(self.definition(Symbol(file, at)).is_exported for at in self._scopes[file].get((TOP, name), ())):
            return own
        return self._by_wildcard(file, name, EXPORTED)

    def _in_type(self, type: Symbol, name: str) -> Sequence[Value]:
        for ancestor in self.ancestors(type):
            found = self._in_scope(ancestor.file, ancestor.position, name)
            if added := self._added_to(ancestor, name):
                return [*(found or ()), *added]
            if found is not None:
                return found
        if languages.of(type.file).imports_through_names:
            return self._by_import(type.file, name, type.position) or self._by_wildcard(type.file, name, type.position)
        return ()

    def _added_to(self, type: Symbol, name: str) -> Sequence[Value]:
        if not languages.of(type.file).open_types:
            return ()
        owner, added = self.definition(type).name, list[Value]()
        for member in self.definitions(name):
            definition = self.definition(member)
            if not definition.owner.endswith(owner) or definition.stands_for_type:
                continue
            if any(self._is_same_type(type, other) for other in self.type_of(member)):
                # A field comes with what it holds.
                is_field = definition.kind in VALUES
                added += (is_field and self._in_scope(member.file, definition.scope, name)) or [member]
        return added

    def _is_same_type(self, one: Symbol, other: Symbol) -> bool:
        """A partial or reopened type has a definition in each of its files."""
        if one[:2] == other[:2]:
            return True
        packages = {self.index.facts(symbol.file).package for symbol in (one, other)}
        is_local = self.definition(one).scope != TOP and not self.definition(one).owner
        is_alike = not is_local and self.definition(one).qualified == self.definition(other).qualified
        return is_alike and len(packages) == 1 and languages.of(one.file).shares_package

    def _bases(self, type: Symbol) -> Sequence[Value]:
        def work_out() -> Iterator[Value]:
            definition, parts = self.definition(type), [Symbol(type.file, type.position)]
            if languages.of(type.file).open_types:
                for other in self.definitions(definition.name):
                    is_extension = self.definition(other).kind == EXTENSION
                    meant = self._self(other.file, other.position) if is_extension else [other]
                    parts += [other] * (other not in parts and any(self._is_same_type(type, each) for each in meant))
            for part in parts:
                for base in self.definition(part).bases:
                    found = self._types(self.evaluate(part.file, self.definition(part).scope, base))
                    yield from (Symbol(each.file, each.position) for each in found)

        return self._once(("bases", type[:2]), lambda: _distinct(work_out()))

    def _read(self, value: Value) -> Sequence[Value]:
        is_property = isinstance(value, Symbol) and self.definition(value).kind == "property"
        return self._results(value) if is_property else [value]

    def _results(self, value: Value) -> Sequence[Value]:
        """What an outside function returns may well be ours, so that is unknown."""
        if not isinstance(value, Symbol):
            return ()
        definition = self.definition(value)
        if definition.kind in (*TYPES, EXTENSION) and not definition.results:
            return [value._replace(is_instance=True)]
        if definition.name in languages.of(value.file).constructors:
            return [type._replace(is_instance=True) for type in self.type_of(value)]
        scope = definition.scope if definition.kind in VALUES else value.position
        results = (found for expression in definition.results for found in self.evaluate(value.file, scope, expression))
        return [result._replace(is_declared=True) for result in results if isinstance(result, Symbol)]

    def _types_named(self, file: str, scope: int, name: str) -> list[Symbol]:
        return self._types(self.evaluate(file, scope, name) if "." in name else self._lookup(file, scope, name))

    def _types(self, values: Sequence[Value]) -> list[Symbol]:
        return [value for value in values if isinstance(value, Symbol) and self.definition(value).kind in TYPES]


def _distinct(values: Iterator[Value] | Sequence[Value]) -> Sequence[Value]:
    return list(dict.fromkeys(values))[:_WIDEST]
