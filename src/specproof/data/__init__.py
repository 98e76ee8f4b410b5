"""Texts and tables that ship with the package."""
