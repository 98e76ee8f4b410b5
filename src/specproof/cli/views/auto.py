"""Showing auto."""
