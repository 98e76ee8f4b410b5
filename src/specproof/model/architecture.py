"""The project's architecture as a person approved it, and what it asks of a change."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from specproof.model.problems import Problem, listing
from specproof.model.scope import Scope, matches, matches_any

CONTRACTS = ("interfaces", "data", "http", "sockets")
CHANGEABLE = ("name", "signature", "file")
PACKAGE_MANIFEST = re.compile(
    r"(^|/)(package\.json|pyproject\.toml|setup\.py|manage\.py|Cargo\.toml|go\.mod|pom\.xml|build\.(gradle(\.kts)?|sbt)"
    r"|Gemfile|composer\.json|pubspec\.yaml|Package\.swift|[^/]*\.csproj)$"
)
_REQUEST_KEYS = {
    "interface": ("interface", "id", "old_name", "old", "from"),
    "name": ("new_name", "name", "new", "to"),
    "signature": ("new_signature", "signature"),
    "file": ("new_file", "file"),
    "reason": ("reason", "why"),
}


class Entry(Struct, frozen=True, omit_defaults=True):
    registry: str
    id: str
    text: str = ""
    criteria: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    uses: tuple[str, ...] = ()
    module: str = ""
    kind: str = ""
    name: str = ""
    file: str = ""
    signature: str = ""
    status: str = "locked"
    why: str = ""
    confidence: str = ""

    @property
    def is_locked(self) -> bool:
        return self.status == "locked"

    @property
    def symbol(self) -> str:
        """The name as the code map spells it."""
        return self.name.partition("(")[0].replace("::", ".").replace("#", ".").strip()

    def describe(self) -> str:
        if self.registry in CONTRACTS:
            shape = f", {self.signature}" if self.signature else ""
            facts = f"{self.kind or self.registry} `{self.name}`{shape}, in {self.file} ({self.module})"
        else:
            lists = {"": self.paths, "uses ": self.uses, "shown by ": self.criteria}
            facts = "; ".join(label + ", ".join(items) for label, items in lists.items() if items)
        confidence = self.confidence and f"confidence {self.confidence}"
        return "; ".join(filter(None, [self.text, facts, self.why and f"because {self.why}", confidence]))

    def is_in(self, content: bytes) -> bool:
        """By text alone. Frameworks spell routes in many ways, so of a route only the last fixed word is sought."""
        fixed = re.sub(r"\{[^}]*\}|<[^>]*>|(?<=/):\w+|\(.*|^[A-Z]+ +(?=/)", "", self.name)
        words = re.findall(r"[\w$]+", fixed)
        return not words or bool(re.search(rb"(?<![\w$])%b(?![\w$])" % re.escape(words[-1].encode()), content))


class Request(Struct, frozen=True, omit_defaults=True):
    """A worker asks for a contract to be changed, or for something else that only a person can allow."""

    interface: str = ""
    name: str = ""
    signature: str = ""
    file: str = ""
    reason: str = ""
    files: tuple[str, ...] = ()
    kind: str = ""
    """`clash`: it gave a sibling's name another signature. `scope`: it went beyond its ticket."""

    @classmethod
    def read(cls, given: object) -> "Request":
        """Whatever its shape, a request stops the work, so nothing of it is refused or dropped."""
        if not isinstance(given, dict):
            return cls(reason=_text(given))
        rest = dict(given)
        found = {
            field: next((_text(rest.pop(key)) for key in keys if rest.get(key)), "")
            for field, keys in _REQUEST_KEYS.items()
        }
        files = rest.pop("files", None) or []
        unplaced = [
            f"{key}: {_text(value)}" for key, value in rest.items() if value and key not in ("old_name", "slice")
        ]
        found["reason"] = "; ".join(filter(None, [found["reason"], *unplaced]))
        return cls(**found, files=tuple(map(_text, files[:50] if isinstance(files, list) else [files])))

    @property
    def changes(self) -> dict[str, str]:
        return {key: value for key in CHANGEABLE if (value := getattr(self, key))}

    def is_same(self, other: "Request") -> bool:
        same_ask = (self.interface.lower(), self.changes) == (other.interface.lower(), other.changes)
        return same_ask and (bool(self.changes) or self.reason == other.reason)

    def target(self, entries: Iterable[Entry]) -> Entry | None:
        contracts = [entry for entry in entries if entry.registry in CONTRACTS and not self.kind]
        found = [entry for entry in contracts if entry.id.lower() == self.interface.lower()]
        found = found or [entry for entry in contracts if entry.name == self.interface]
        return found[0] if len(found) == 1 else None

    def describe(self, entry: Entry | None = None) -> str:
        changes = ", ".join(
            f"{key} `{old}` -> `{new}`" if entry and (old := getattr(entry, key)) else f"{key} -> `{new}`"
            for key, new in self.changes.items()
        )
        asked = " ".join(filter(None, [entry.id if entry else self.interface, changes]))
        return ": ".join(filter(None, [asked, self.reason])) + (f" ({listing(self.files, 100)})" if self.files else "")


def scope_problems(entries: Sequence[Entry], added: Sequence[str]) -> Iterator[Problem]:
    barred, owned = (_paths(entries, registry) for registry in ("out_of_scope", "modules"))
    if outside := [path for path in added if matches_any(path, barred)]:
        message = f"the architecture puts this out of scope: {listing(outside)}"
        yield Problem("scope.outside", message, "leave it out, or have a person approve another architecture")
    packages = [p for p in added if "/" in p and PACKAGE_MANIFEST.search(p) and not re.search(r"(^|/)tests?/", p)]
    if owned and (strays := [path for path in packages if not _overlaps([path.rpartition("/")[0]], owned)]):
        message = f"this starts a package where the architecture has no module: {listing(strays)}"
        yield Problem("scope.outside", message, "use the paths of the architecture's modules")


def bearing_on(entries: Sequence[Entry], scopes: Sequence[Scope]) -> list[Entry]:
    """What a worker with these paths needs: its modules, the contracts of those and of what they use, the rules."""
    modules = [entry for entry in entries if entry.registry == "modules"]
    own = [m for m in modules if all(not scope.paths or _overlaps(scope.paths, m.paths) for scope in scopes)]
    near = {id for module in own for id in (module.id, *module.uses)}
    return [
        entry
        for entry in entries
        if entry.registry != "requirements"
        and (entry.module or (entry.id if entry.registry == "modules" else "")) in (near | {""})
    ]


def _paths(entries: Iterable[Entry], registry: str) -> list[str]:
    return [path for entry in entries if entry.registry == registry for path in entry.paths]


def _overlaps(some: Iterable[str], others: Sequence[str]) -> bool:
    stems = [(re.split(r"[*?\[]", a)[0].rstrip("/") or ".", b.rstrip("/")) for a in some for b in others]
    return any(matches(a, b) or matches(b, a) for a, b in stems)


def _text(value: object) -> str:
    return " ".join((value if isinstance(value, str) else json.dumps(value)).split())[:1000]
