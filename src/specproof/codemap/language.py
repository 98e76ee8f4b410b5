"""What the map needs to know of a language, besides its query in `data/queries/`.

A query speaks through these captures. Several patterns may match one definition, and are added together.

    @definition.KIND  with @name, and any of @body (where the signature ends), @owner, @bases, @returns, @private
    @call             with @name, and @receiver unless the name is bare
    @callee           the same in one node, `receiver.name`, which is quicker. Not with `has_blocks` or `calls`
    @variable         with @type, @value, @items (what a loop goes through), @entered (what `with` is given) or none.
                      Also @variable.parameter, and @variable.field for a field of the enclosing type
    @returned         an expression that the enclosing function returns
    @import           a statement, which `Language.imports` reads
    @package          the file's package or namespace

A language that `has_blocks` has these too:

    @block            a region whose variables are its own, as a function's always are. Also @block.closure, and
                      @block.selfless for a closure in which `self_names` no longer mean the enclosing type
    @variable.assigned  a new value for a variable that is declared elsewhere
    @variable.type    a type parameter, with its bound as @value
    @calls            a flat run of tokens, which `Language.calls_in` reads

Nothing here or in `languages/` imports tree-sitter, which a query of an unchanged index never loads.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from specproof.codemap.facts import TOP, Definition, Import

if TYPE_CHECKING:
    from tree_sitter import Node

    from specproof.codemap.files import Files


class Language:
    name: str
    grammar: tuple[str, str]
    """The wheel's module, and the function in it."""
    queries: Sequence[str]
    family: str = ""
    """Shared by languages that can import each other. The default is the name."""
    self_names: Sequence[str] = ("this",)
    super_names: Sequence[str] = ("super",)
    constructors: Sequence[str] = ()
    package_file = ""
    """The file that is run first, whichever other in its folder is imported."""
    implicit_self = False
    """A bare name may be a member of the enclosing type."""
    shares_package = False
    """A file sees the rest of its package without importing it."""
    private_to_file = False
    """What is not exported is hidden from the rest of the package too."""
    reexports = False
    """What a file imports can be imported from it."""
    open_types = False
    """Members may be added to a type outside its definition."""
    overloads = True
    """Functions of one name may be told apart by their arguments."""
    structural_types = False
    """A type may satisfy an interface without naming it."""
    has_blocks = False
    """Variables belong to blocks and closures. Unless `implicit_self`, a type's body does not see its members."""
    hoists = False
    """A variable is visible in the whole of its block, not only after its declaration."""
    explicit_exports = False
    """Importers see only exported definitions, and imports whose scope is `EXPORTED`."""
    imports_through_names = False
    """An import's path may lead through whatever has a name: an enum, an inline module, another import."""

    def imports(self, statement: Node) -> Iterable[Import]:
        return ()

    def matches(self, root: Node) -> Iterable[dict[str, list[Node]]]:
        """More of them, where a query cannot tell or would be slow to compile."""
        return ()

    def calls(self, node: Node, name: str, receiver: str) -> Iterable[tuple[str, str]]:
        """The names and receivers that a captured name calls: `super(...)` calls the base."""
        return ((name, receiver),)

    def respelled(self, text: str) -> str:
        """A value or a type, in the form that `expressions` reads."""
        return text

    def declared_package(self, node: Node) -> str:
        """From the first `@package`."""
        return text_of(node)

    def offered(self, definitions: Sequence[Definition]) -> Iterable[str]:
        """The names whose mention makes another file depend on this one."""
        return (definition.name for definition in definitions if definition.scope == TOP)

    def locate(self, module: str, importer: str, files: Files) -> Sequence[str]:
        """The files that make up a module, or none if it is not the project's."""
        return files.in_package(importer, module)

    def may_be_ours(self, module: str, importer: str, files: Files) -> bool:
        """Whether a module that `locate` did not find may still be the project's, so that calls of it count by name."""
        return False

    def own_name(self, module: str, importer: str, files: Files) -> str:
        """What `OWN_NAME` stands for."""
        return module

    def submodule(self, module: str, name: str) -> str:
        """Empty if modules do not nest."""
        return f"{module}.{name}"

    def package(self, path: str, declared: str) -> str:
        return declared

    def visible_packages(self, package: str) -> Sequence[str]:
        """Those that `shares_package` means, nearest first."""
        return (package,)

    def unbound(self, name: str) -> Import | None:
        """What a name that nothing binds may stand for, such as the start of a fully qualified one."""
        return None

    def providers(self, path: str, files: Files) -> Sequence[str]:
        """The files whose definitions of kind `fixture` supply a parameter of the same name."""
        return ()

    def kind(self, node: Node, captured: str) -> str:
        """Reading a `property` gives its result, without a call."""
        return captured

    def is_exported(self, node: Node, name: str, signature: str) -> bool:
        return "private" not in signature.partition(name)[0].split()

    def calls_in(self, tokens: Node) -> Iterable[tuple[Node, str]]:
        """The name and the receiver's text of each call in a @calls."""
        return ()

    def written_type(self, node: Node) -> str:
        """With `has_blocks`: a @type or @returns in the spelling that `expressions` reads. Empty if there is none."""
        return text_of(node)

    def written_value(self, node: Node) -> str:
        """The same for a @value, @items, @receiver or @returned."""
        return text_of(node)


def text_of(node: Node | None) -> str:
    return node.text.decode("utf-8", "replace") if node and node.text else ""
