"""Other tools' specs and tasks. A format is one module with a `read` function, and one line in `FORMATS`.

`read(path)` is given a project, a folder or a file. It returns the sources of its format there, or none.
"""

FORMATS = {
    "spec_kit": "Spec Kit",
    "openspec": "OpenSpec",
    "kiro": "Kiro",
    "task_master": "Task Master",
    "beads": "beads",
    "backlog": "Backlog.md",
    "document": "a requirements document",
}
