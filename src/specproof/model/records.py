"""Records: one small immutable JSON file for each decision and each result that must outlive a clone."""

from msgspec import Struct

from specproof.model.card import CHANGED_TESTS, Fact
from specproof.model.claim import Usage
from specproof.model.proof import Proof
from specproof.model.regression import Concern
from specproof.model.results import function_of
from specproof.model.roster import Roster, RosterChange

FORMAT = 1


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="kind", tag=str.lower):
    format: int = 0
    id: str = ""
    at: str = ""
    by: str = ""
    ticket: str = ""

    def fact(self) -> Fact:
        return Fact(self.id, type(self).__name__.lower(), self.at, self.ticket)


class Approval(Record, frozen=True, kw_only=True):
    """A person approved this text of a ticket."""

    spec: str
    text: str

    def fact(self) -> Fact:
        return super().fact()._replace(about=self.spec)


class Policy(Record, frozen=True, kw_only=True):
    """A person approved these settings."""

    settings: dict[str, str | list[str]]


class Receipt(Record, frozen=True, kw_only=True):
    """This change passed then. It names content, so it survives a squash or a rebase."""

    title: str
    summary: str = ""
    worker: str = ""
    tries: int = 0
    usage: Usage = Usage()
    files: tuple[str, ...] = ()
    base: str = ""
    """The commit that the work began on. Only a hint, since history gets rewritten."""
    old_source: str = ""
    new_source: str = ""
    checked_by: str = "nothing"
    counts: dict[str, int] = {}
    proofs: tuple[Proof, ...] = ()
    concerns: tuple[Concern, ...] = ()
    roster: RosterChange = RosterChange()
    rests_on: tuple[str, ...] = ()
    """The receipts of its children."""
    inherited: tuple[str, ...] = ()
    """The keys of the criteria that those prove."""
    notes: tuple[str, ...] = ()

    def apply_to(self, roster: Roster) -> None:
        # What was broken before the ticket did not block it, but the ticket does not excuse it at ship either.
        self.roster.excusing_nothing(roster, {function_of(concern.test) for concern in self.concerns}).apply(roster)

    def fact(self) -> Fact:
        manual = [proof.criterion.key for proof in self.proofs if proof.strength == "manual"]
        awaits = [CHANGED_TESTS, *manual] if self.concerns else manual
        proves = [*(proof.criterion.key for proof in self.proofs), *self.inherited]
        return super().fact()._replace(about=self.title, refs=self.rests_on, proves=proves, awaits=awaits)


class Attestation(Record, frozen=True, kw_only=True):
    """A person signed off a receipt's changed tests, or one of its manual criteria."""

    receipt: str
    what: str

    def fact(self) -> Fact:
        return super().fact()._replace(about=self.what, refs=[self.receipt])


class Drop(Record, frozen=True, kw_only=True):
    reason: str = ""


class Revocation(Record, frozen=True, kw_only=True):
    revokes: tuple[str, ...]
    reason: str = ""

    def fact(self) -> Fact:
        return super().fact()._replace(refs=self.revokes)


class Baseline(Record, frozen=True, kw_only=True):
    """The tests as `init` found them, or as a person accepted them after changes outside any ticket."""

    roster: RosterChange
    fails_outside_tests: bool = False

    def apply_to(self, roster: Roster) -> None:
        self.roster.apply(roster)


class Ship(Record, frozen=True, kw_only=True):
    receipts: tuple[str, ...]
    tickets: tuple[str, ...]
    source: str
    counts: dict[str, int] = {}
    roster: RosterChange = RosterChange()
    fails_outside_tests: bool = False

    def apply_to(self, roster: Roster) -> None:
        self.roster.apply(roster)

    def fact(self) -> Fact:
        return super().fact()._replace(refs=self.receipts)


AnyRecord = Approval | Policy | Receipt | Attestation | Drop | Revocation | Baseline | Ship
