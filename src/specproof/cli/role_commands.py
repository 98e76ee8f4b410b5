"""The commands for roles and workflows, with their handlers."""

from specproof.cli.grammar import Command

COMMANDS: dict[str, Command] = {}
