"""Decisions as pure functions over frozen values. Nothing here reads or writes."""
