"""The parts of a shell command line, as the parser gives them."""

from typing import NamedTuple


class Text(NamedTuple):
    text: str
    quoted: bool


class Variable(NamedTuple):
    name: str
    quoted: bool
    operator: str = ""
    argument: "Word" = ()


class Substitution(NamedTuple):
    """`$(...)`, backticks, or `<(...)`."""

    script: "Script"
    is_file: bool = False


class Opaque(NamedTuple):
    """Arithmetic or an array: its value is not followed, but the commands inside it are."""

    inner: "Word"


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


class Compound(NamedTuple):
    kind: str
    """`subshell`, `group`, `branches`, `loop`, `for`, `function` or `test`."""
    bodies: list["Script"]
    words: list[Word]
    redirects: list[Redirect]
    name: str = ""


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
