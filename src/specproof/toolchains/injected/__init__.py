"""Files that run inside the project's own interpreter or runner, and so use nothing else of ours."""
