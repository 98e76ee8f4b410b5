"""Files that are copied out and run in the project's own interpreter: standard library and pytest only."""
