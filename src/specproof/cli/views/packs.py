"""Showing packs."""
