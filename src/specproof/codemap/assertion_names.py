"""What the names in a call say about it: whether it asserts, and how much."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from functools import cache

import msgspec

from specproof.system import shipped

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


class Vocabulary(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`data/assertions.toml` explains each."""

    verbs: frozenset[str]
    subjects: frozenset[str]
    impostors: frozenset[str]
    failures: frozenset[str]
    matched: frozenset[str]
    exact: frozenset[str]
    loose: frozenset[str]
    plain: frozenset[str]
    constants: frozenset[str]

    def asserts(self, names: Sequence[str]) -> bool:
        if not names or (len(names) > 1 and names[-1] in self.impostors):
            return False
        has_subject = any(name in self.subjects or words([name])[:2] == ["assert", "that"] for name in names[:-1])
        return has_subject or not self.verbs.isdisjoint(words(names[-1:])[:1])

    def is_loose(self, names: Iterable[str]) -> bool:
        return not self.loose.isdisjoint(words(names))

    def pins(self, names: Sequence[str]) -> bool:
        found = words(names)
        return not self.is_loose(names) and (not self.exact.isdisjoint(found) or found[-1:] in (["be"], ["is"]))

    def is_built_in(self, names: Iterable[str]) -> bool:
        """Only these are known to check nothing when given constants. `check_total(1, 2)` may check a great deal."""
        found = set(words(names)) - self.plain - self.loose
        return found <= self.exact and found.isdisjoint(("exception", "error", "fails", "with", "raises", "throws"))


@cache
def vocabulary() -> Vocabulary:
    return msgspec.convert(tomllib.loads(shipped.text("assertions.toml")), Vocabulary)


def words(names: Iterable[str]) -> list[str]:
    return [word.lower() for name in names for word in _WORD.findall(name)]
