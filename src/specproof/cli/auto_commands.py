"""The commands for going from a request to a shipped change, with their handlers."""

from specproof.cli.grammar import Command

COMMANDS: dict[str, Command] = {}
