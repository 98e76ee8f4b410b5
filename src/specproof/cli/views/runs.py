"""Showing runs."""
