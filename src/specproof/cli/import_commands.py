"""The command that brings specs over from other tools, with its handler."""

from specproof.cli.grammar import Command

COMMANDS: dict[str, Command] = {}
