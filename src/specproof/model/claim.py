"""The stored state machine that every kind of worker goes through.

    claim -> out --hand in--> in --accept--> landed (the claim ends)
              ^               |
              +--- repair ----+--- no tries left, or gave up --> blocked
              +--- amendment -+
              +--- ruling ----+--- a contract request ---------> asking

`out` and `in` both survive any wait or crash: a person or a chat may answer days later, and work that is `in`
is judged without being paid for again. A host error, an amendment and a person's ruling spend no try.
"""

from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from specproof.model.problems import Problem
from specproof.model.terms import Terms


class Answer(Struct, frozen=True):
    """What a worker says about its work. It is a note: the diff and our own test run are the facts."""

    outcome: Literal["done", "blocked", "question"] = "done"
    summary: str = ""
    proves: dict[str, list[str] | str] = {}
    changed_tests: dict[str, str] = {}
    contract_requests: list[Any] = []
    deviations: list[Any] = []
    notes: list[Any] | str = []


class Usage(Struct, frozen=True, omit_defaults=True):
    """What the host reported, never an estimate."""

    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.cached_tokens + other.cached_tokens,
            self.output_tokens + other.output_tokens,
            round(self.cost_usd + other.cost_usd, 6),
        )


class Origin(Struct, frozen=True):
    """The old code at the claim, and the marks from which pulls and landings since then are counted."""

    tree: str
    operation: int
    commit: str = ""
    branch: str = ""
    branch_tips: tuple[str, ...] = ()


class HandEdit(Struct, frozen=True):
    """Work that a person began in the checkout, and that a worker is to finish."""

    old: str
    tree: str
    changed_tests: tuple[str, ...] = ()
    """Those that the person removed, skipped or bent, which the worker need not explain."""


class Claim(Struct, frozen=True):
    terms: Terms
    worker: str
    checkout: str
    origin: Origin
    at: str
    stamp: str = ""
    """Sums up the tickets that the terms came from. While it is the same, they need no second reading."""
    basis: dict[str, tuple[str, tuple[str, ...]]] = {}
    """The spec and `covers` of each of those tickets, which tell an approved amendment from any other edit."""
    state: Literal["out", "in", "blocked", "asking"] = "out"
    tries: int = 0
    spared: int = 0
    """Those of the tries that do not count against the limit."""
    work: str = ""
    """The tree that the worker last handed in, or left when it was interrupted."""
    answer: Answer = Answer()
    problems: tuple[Problem, ...] = ()
    conflicts: tuple[str, ...] = ()
    """Files that were handed back with conflict markers in them."""
    ignored: tuple[str, ...] = ()
    """Some of the files that the last try made but git ignores, which are no part of its work."""
    by_hand: HandEdit | None = None
    usage: Usage = Usage()
    format: int = 1

    @property
    def began_on(self) -> str:
        """The checkout as the worker found it."""
        return self.by_hand.tree if self.by_hand else self.origin.tree

    def handed_in(self, work: str, answer: Answer, problems: tuple[Problem, ...]) -> "Claim":
        return replace(self, state="in", tries=self.tries + 1, work=work, answer=answer, problems=problems)

    def refused(self, problems: tuple[Problem, ...], repairs: int) -> "Claim":
        gave_up = self.answer.outcome != "done"
        return replace(
            self, state="blocked" if gave_up or self.tries - self.spared > repairs else "out", problems=problems
        )

    def ruled_on(self, news: Problem) -> "Claim":
        others = tuple(problem for problem in self.problems if not problem.code.startswith("contract."))
        return replace(self, problems=others).sent_back(news)

    def sent_back(self, news: Problem) -> "Claim":
        """For a reason that is not the worker's fault."""
        return replace(self, state="out", spared=min(self.spared + 1, self.tries), problems=(*self.problems, news))
