"""Telling a program's options from its operands."""

from collections.abc import Collection, Sequence
from typing import NamedTuple


class Arguments(NamedTuple):
    flags: dict[str, list[str]]
    """Each option as `-f` or `--force`, with the values given for it."""
    operands: list[str]
    after_dashes: list[str] | None

    def has(self, *names: str) -> bool:
        """A long option may be cut short, as getopt and git allow."""
        return any(flag == name or (len(flag) > 4 and name.startswith(flag)) for flag in self.flags for name in names)

    def values(self, *names: str) -> list[str]:
        return [value for name in names for value in self.flags.get(name, ())]

    @property
    def all_operands(self) -> list[str]:
        return self.operands + (self.after_dashes or [])


def split(words: Sequence[str], takes_value: Collection[str] = (), *, stop_at_operand: bool = False) -> Arguments:
    flags: dict[str, list[str]] = {}
    operands: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            return Arguments(flags, list(rest), None) if stop_at_operand else Arguments(flags, operands, list(rest))
        if word.startswith("--"):
            name, equals, value = word.partition("=")
            flags.setdefault(name, []).append(next(rest, "") if name in takes_value and not equals else value)
        elif word.startswith("-") and word != "-":
            for index, letter in enumerate(word[1:], 2):
                values = flags.setdefault(f"-{letter}", [])
                if f"-{letter}" in takes_value:
                    values.append(word[index:] or next(rest, ""))
                    break
        elif stop_at_operand:
            return Arguments(flags, [word, *rest], None)
        else:
            operands.append(word)
    return Arguments(flags, operands, None)
