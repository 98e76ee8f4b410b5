"""The commands for reviewing a change, with their handlers."""

from specproof.cli.grammar import Command

COMMANDS: dict[str, Command] = {}
