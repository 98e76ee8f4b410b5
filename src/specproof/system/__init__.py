"""Processes, git, files and locks. Differences between operating systems stay in here."""
