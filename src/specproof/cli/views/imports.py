"""Showing an import."""
