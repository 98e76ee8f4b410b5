"""TypeScript with JSX, which has a grammar of its own."""

from specproof.codemap.languages.typescript import TypeScript


class Tsx(TypeScript):
    grammar = ("tree_sitter_typescript", "language_tsx")
    queries = ("ecmascript", "typescript", "jsx")


LANGUAGE = Tsx()
