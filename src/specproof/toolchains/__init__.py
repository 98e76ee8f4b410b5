"""Finding and running a project's tests."""
