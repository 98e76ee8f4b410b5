"""The parts of a shell command line, as the parser gives them."""

from typing import NamedTuple


class Text(NamedTuple):
    text: str
    quoted: bool


# The recursive parts are plain classes: a forward reference in a NamedTuple starts Python's compiler, at a cost of
# several milliseconds on every tool call.
class Variable:
    def __init__(self, name: str, quoted: bool, operator: str = "", argument: "Word" = ()) -> None:
        self.name, self.quoted, self.operator, self.argument = name, quoted, operator, argument


class Substitution:
    """`$(...)`, backticks, or `<(...)`."""

    def __init__(self, script: "Script", is_file: bool = False) -> None:
        self.script, self.is_file = script, is_file


class Opaque:
    """Arithmetic or an array: its value is not followed, but the commands inside it are."""

    def __init__(self, inner: "Word") -> None:
        self.inner = inner


Word = tuple[Text | Variable | Substitution | Opaque, ...]


class Redirect:
    def __init__(self, operator: str, target: Word) -> None:
        self.operator = operator
        self.target = target
        """For a here-document, its body, which the parser reaches only at the end of the line."""


class Simple(NamedTuple):
    assignments: list[tuple[str, Word]]
    words: list[Word]
    redirects: list[Redirect]


class Compound:
    """`kind` is subshell, group, branches, loop, for, function or test."""

    def __init__(self, kind: str, bodies: list["Script"], words: list[Word], name: str = "") -> None:
        self.kind, self.bodies, self.words, self.name = kind, bodies, words, name
        self.redirects: list[Redirect] = []


class Step(NamedTuple):
    pipeline: list[Simple | Compound]
    after: str
    """How it follows the step before: `;`, `&&` or `||`."""
    in_background: bool = False


Script = list[Step]


def literal(word: Word) -> str | None:
    """The word's text, if it has no expansion."""
    texts = [part.text for part in word if isinstance(part, Text)]
    return "".join(texts) if len(texts) == len(word) else None
