"""Each language's row of `data/dialects.toml`: what its grammar calls things, and how it says "nothing"."""

import tomllib
from functools import cache
from typing import Any

import msgspec
from msgspec import Struct

from specproof.codemap import languages
from specproof.system import shipped

Names = frozenset[str]


class Emptying(Struct, frozen=True, forbid_unknown_fields=True):
    """In the templates, `$value` is the empty value and `$old` the code that was there."""

    statement: str = "return $value;"
    guard: str = "$statement"
    """Goes before the old statements, which stay so that imports are still used and inferred types hold."""
    expression: str = "$value"
    no_expression: str = ""
    """The expression body of a function that returns nothing."""
    header: str = ""
    """A first line that silences the compiler."""
    untyped: str = "?"
    """The value where no type is written. As in `values`, "" is no value at all and "?" means that none will do."""
    otherwise: str = "?"
    nullable: str = "?"
    generator: str = "return;"
    values: dict[str, str] = {}
    """By the last names of types, with spaces between. `$type` is the type and `$inner` its first argument's value."""
    by_name: dict[str, str] = {}
    """Whole statements, for functions that the language itself calls."""
    awaited: Names = frozenset()
    """Types that an `async` function wraps its value in."""


class Asserting(Struct, frozen=True, forbid_unknown_fields=True):
    """What the language adds to `data/assertions.toml`."""

    names: Names = frozenset()
    """A call that starts with one of these asserts, if the rest of it has only the frameworks' own words."""
    methods: Names = frozenset()
    """These assert whether they are imported by name or called on a test's handle, whatever that is called."""
    subjects: Names = frozenset()
    failures: Names = frozenset()
    """Methods of the test's handle that fail it."""
    handles: Names = frozenset()
    """What a test calls the value through which it fails. A helper that is given it can fail the test."""
    catch_all: Names = frozenset()
    """The types whose handler catches a failed assertion. "" is a handler without a type."""
    needs_matcher: bool = False
    """`expect(a)` alone checks nothing."""


class Dialect(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    functions: Names
    calls: Names
    emptying: Emptying
    lambdas: Names = frozenset()
    bindings: dict[str, str] = {}
    """What gives a lambda a name, and the field that has it. Without a field it is the first word."""
    see_through: Names = frozenset()
    """What may stand between a lambda and its binding: kinds of node, and names of calls."""
    owners: Names = frozenset()
    result_field: str = "return_type"
    constructors: Names = frozenset()
    """Names, or kinds of node."""
    run_at_load: Names = frozenset()
    main_guards: tuple[str, ...] = ()
    """Words in the condition of code that runs only when the file is the program."""
    has_docstrings: bool = False
    has_bare_calls: bool = False
    asserting: Asserting = Asserting()
    negation: str = "!($old)"
    no_statement: str = "{}"


def of(path: str) -> Dialect:
    return _load(languages.MODULES[languages.suffix_of(path)])


@cache
def _load(name: str) -> Dialect:
    return msgspec.convert({"name": name} | _row(name), Dialect)


def _row(name: str) -> dict[str, Any]:
    row = dict(_rows()[name])
    return _row(row.pop("like")) | row if "like" in row else row


@cache
def _rows() -> dict[str, dict[str, Any]]:
    return tomllib.loads(shipped.text("dialects.toml"))
