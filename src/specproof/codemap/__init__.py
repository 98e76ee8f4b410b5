"""What the code defines, imports and calls, in twelve languages, kept current in SQLite."""
