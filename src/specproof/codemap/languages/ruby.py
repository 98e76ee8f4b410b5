"""Ruby. Every constant is in one package, since any loaded file can use it."""

from __future__ import annotations

import posixpath
import re
from collections import ChainMap
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from specproof.codemap import expressions
from specproof.codemap.facts import TOP, TYPES, UNKNOWN, Definition, Import
from specproof.codemap.files import folders_up_from
from specproof.codemap.language import Language, text_of
from specproof.codemap.languages.syntax import (
    Match,
    Variables,
    around,
    call_of_type,
    child,
    enclosing,
    field,
    implied,
    match,
    nested,
    stranded_calls,
    with_roles,
)

if TYPE_CHECKING:
    from tree_sitter import Node

    from specproof.codemap.files import Files

_ROOT = "__root"
"""Stands for the `::` before a constant of the top level."""
_STEP = re.compile(r"(?<![\w@$])((?!self\b|__root\b)[a-z_]\w*[?!]?)(?![\w?!(])")
_FRESH_SCOPES = ("method", "singleton_method", "class", "module", "singleton_class")
_BLOCKS = ("block", "do_block", "lambda")
_BINDERS = ("_parameters", "left_assignment_list", "destructured_parameter", "exception_variable", "rest_assignment")
_REBINDS_SELF = ("instance_eval", "instance_exec", "class_eval", "class_exec", "module_eval", "new", "define")
_VISIBILITIES = ("private", "protected", "public")


class Ruby(Language):
    name = "Ruby"
    grammar = ("tree_sitter_ruby", "language")
    queries = ("ruby",)
    self_names = ("self",)
    constructors = ("initialize",)
    implicit_self = True
    shares_package = True
    private_to_file = True
    open_types = True

    def imports(self, statement: Node) -> Iterable[Import]:
        written = child(child(statement, "argument_list"), "string")
        if not written or [part.type for part in written.named_children] != ["string_content"]:
            return ()
        is_relative = field(statement, "method") == "require_relative"
        return [Import("", "./" * is_relative + text_of(written.named_children[0]))]

    def locate(self, module: str, importer: str, files: Files) -> Sequence[str]:
        if module == _ROOT:
            return files.in_package(importer, "")
        path = module.removesuffix(".rb") + ".rb"
        if module.startswith("./"):
            return [found] if (found := posixpath.normpath(folders_up_from(importer)[0] + path)) in files else []
        # The folders that are usually on the load path.
        ending = files.ending_with(f"/{path}")
        return [each for each in ending if f"/{each}".removesuffix(path).endswith(("/lib/", "/test/", "/spec/"))][:1]

    def submodule(self, module: str, name: str) -> str:
        return ""

    def unbound(self, name: str) -> Import | None:
        return Import(name, _ROOT) if name == _ROOT else None

    def offered(self, definitions: Sequence[Definition]) -> Iterable[str]:
        """Not a module that only wraps others, as most files of a gem have the same one."""
        filled = {each.scope for each in definitions if each.kind == "method"}
        wrappers = {each.scope for each in definitions} - filled
        named = (each for position, each in enumerate(definitions) if position not in wrappers or each.bases)
        return (each.name for each in named if each.kind in TYPES or (each.scope == TOP and each.is_exported))

    def matches(self, root: Node) -> Iterator[Match]:
        """A bare name is a call unless a variable of that name has been assigned before it."""
        yield from stranded_calls(root)
        pending: list[tuple[Node, str, str | None, Variables]] = [(root, "", None, ChainMap())]
        while pending:
            node, outer, role, variables = pending.pop()
            type = node.type
            if type == "identifier":
                is_named = role == "name" and outer.endswith("_parameter")
                if is_named or outer.endswith(_BINDERS) or role == "pattern" or (role == "left" and outer != "binary"):
                    variables[text_of(node)] = None
                    yield from [match(variable=node)] * (outer not in ("assignment", "operator_assignment"))
                elif role not in ("name", "method", "alias") and text_of(node) not in variables:
                    yield match(call=node, name=node)
                continue
            if type == "method" and len(variables.maps) > 1:
                # In a block, such as a test's `describe`, it belongs to whatever the block is run on.
                yield match(definition_function=node, name=node.child_by_field_name("name") or node, private=node)
            if type in _FRESH_SCOPES:
                variables = ChainMap()
                yield from _last_value(node) if type.endswith("method") else _private_methods(node)
            elif type in _BLOCKS:
                variables = nested(variables)
            pending += reversed([(each, type, its_role, variables) for each, its_role in with_roles(node)])

    def calls(self, node: Node, name: str, receiver: str) -> Iterable[tuple[str, str]]:
        if node.type == "super":
            return [(field(enclosing(node, ("method", "singleton_method")), "name") or name, "super")]
        if node.type == "simple_symbol":
            return [(name[1:], UNKNOWN)]
        if not receiver or receiver == "self":
            receiver = _meaning_of_self(node) or receiver
        if name == "new":
            is_constant = receiver.rpartition(".")[2][:1].isupper() and not receiver.endswith(")")
            own = field(enclosing(node, ("class",)), "name") if receiver.partition(".")[0] == "self" else ""
            made = implied("initialize", call_of_type(receiver if is_constant else own))
            return [(name, receiver), *(made or [("initialize", UNKNOWN)])]
        call, outer = node.parent, next(islice(around(node), 1, 2), node)
        is_left = outer.type.endswith("assignment") and outer.child_by_field_name("left") == call
        if is_left or outer.type == "left_assignment_list":
            return [(f"{name}=", receiver), *[(name, receiver)] * (outer.type == "operator_assignment")]
        return [(name, receiver)]

    def respelled(self, text: str) -> str:
        """Every method gets its brackets, and `A.new` becomes `A()`."""
        text = re.sub(r"^(< *)?::", _ROOT + ".", text)
        if text.startswith("<"):
            return text
        chain = _STEP.sub(r"\1()", expressions.of_value(text)).replace(".class()", "")
        return re.sub(r"^new\(\)", "self()", chain).replace(".new()", "()")

    def is_exported(self, node: Node, name: str, signature: str) -> bool:
        """Those that are private are captured so."""
        return True


def _meaning_of_self(node: Node) -> str:
    """Methods are not looked for in the modules around a class, as constants are. Some blocks change `self`."""
    for outer in around(node):
        if outer.type in _BLOCKS and field(outer.parent, "method") in _REBINDS_SELF:
            return UNKNOWN
        if outer.type in ("class", "module"):
            return "self"
    return ""


def _last_value(method: Node) -> Iterator[Match]:
    last = method.child_by_field_name("body")
    if last and last.type == "body_statement":
        last = next((each for each in reversed(last.named_children) if each.type != "comment"), None)
    if last and last.type.endswith("assignment"):
        last = last.child_by_field_name("right")
    if last and last.type != "return":
        yield match(returned=last)


def _private_methods(type: Node) -> Iterator[Match]:
    """Those after a bare `private`, and those that it is given, whole or by name."""
    body = type.child_by_field_name("body")
    is_private, listed, methods = False, set(), []
    for statement in body.named_children if body else ():
        if statement.type == "identifier" and text_of(statement) in _VISIBILITIES:
            is_private = text_of(statement) == "private"
        elif field(statement, "method") == "private" and (arguments := child(statement, "argument_list")):
            listed |= {text_of(each)[1:] for each in arguments.named_children if each.type == "simple_symbol"}
            methods += [(each, True) for each in arguments.named_children if each.type == "method"]
        elif statement.type == "method":
            methods.append((statement, is_private))
    for method, is_hidden in methods:
        if (name := method.child_by_field_name("name")) and (is_hidden or text_of(name) in listed):
            yield match(definition_function=method, name=name, private=method)


LANGUAGE = Ruby()
