"""Showing roles."""
