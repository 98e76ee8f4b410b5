"""The commands for chat windows, with their handlers."""

from specproof.cli.grammar import Command

COMMANDS: dict[str, Command] = {}
