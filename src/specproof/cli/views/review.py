"""Showing review."""
