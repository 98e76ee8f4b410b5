"""Role files: the project's own come before ours."""

import difflib
from pathlib import Path

from specproof.model import role_text, ticket_text
from specproof.model.problems import Malformed, Refusal, listing, refuse
from specproof.model.role import ALIASES, Role
from specproof.store import text
from specproof.store.layout import FOLDER, Layout
from specproof.system import shipped

ROLES = f"{FOLDER}/roles"
_SUFFIXES = (".md", ".yaml", ".yml")


def named(layout: Layout, name: str) -> Role:
    return Catalog(layout).named(name)


def parse(file_name: str, content: str) -> Role:
    """Raises Malformed."""
    path = Path(file_name)
    name, replaces = ticket_text.role_name(path.stem), None
    meant = {role_text.comparable(alias): role for alias, role in ALIASES.items()}.get(role_text.comparable(name), name)
    for built_in in _files(shipped.FOLDER / "roles").get(role_text.comparable(meant), ()):
        replaces = role_text.parse(name, built_in.read_text("utf-8"), is_yaml=False)
    return role_text.parse(name, content, is_yaml=path.suffix.lower() != ".md", replaces=replaces)


class Catalog:
    """The folders are listed once, and each file is read at most once."""

    def __init__(self, layout: Layout) -> None:
        self._own = _files(layout.root / ROLES)
        self._files = _files(shipped.FOLDER / "roles") | self._own
        self.aliases = {alias: name for alias, name in ALIASES.items() if role_text.comparable(alias) not in self._own}
        self._read: dict[str, Role | Refusal] = {}

    @property
    def names(self) -> list[str]:
        return sorted(ticket_text.role_name(paths[0].stem) for paths in self._files.values())

    @property
    def own_names(self) -> list[str]:
        return [name for name in self.names if role_text.comparable(name) in self._own]

    def named(self, name: str) -> Role:
        if name not in self._read:
            try:
                self._read[name] = self._load(ticket_text.role_name(name))
            except Refusal as refusal:
                self._read[name] = refusal
        if isinstance(found := self._read[name], Refusal):
            raise Refusal(*found.problems)
        return found

    def _load(self, name: str) -> Role:
        meant = {role_text.comparable(alias): role for alias, role in self.aliases.items()}
        key = meant.get(role_text.comparable(name)) or role_text.comparable(name)
        if key not in self._files:
            known = sorted([*self.names, *self.aliases])
            close = [other for other in known if name and name in other] or difflib.get_close_matches(name, known, 1)
            hint = f"did you mean {close[0]}?" if close else f"there are: {listing(known, 30)}"
            raise refuse("role.unknown", f"there is no role {name[:80]!r}; {hint}", "specproof roles")
        path, *copies = self._files[key]
        file = f"{ROLES}/{path.name}"
        try:
            if copies:
                raise Malformed(1, f"{copies[0].name} names the same role; keep one")
            content = text.read(path, ticket_text.MAX_BYTES)
            role = parse(path.name, content)
        except Malformed as fault:
            raise fault.refusal("role", file) from None
        return role._replace(file=file * (key in self._own))


def _files(folder: Path) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for path in sorted(folder.glob("[!.]*")):
        if path.suffix.lower() in _SUFFIXES and path.stem.lower() != "readme":
            found.setdefault(role_text.comparable(ticket_text.role_name(path.stem)), []).append(path)
    return found
