"""Role files: the project's own come before ours."""

from specproof.model.role import Role
from specproof.store.layout import Layout
from specproof.system import shipped


def named(layout: Layout, name: str) -> Role:
    return Role(name, shipped.text(f"roles/{name}.md"), tools=("read",))
