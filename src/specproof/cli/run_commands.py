"""The commands for following and steering runs, with their handlers."""

from specproof.cli.grammar import Command

COMMANDS: dict[str, Command] = {}
