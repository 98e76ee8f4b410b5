"""Which tests exist, and what happened to them between two runs.

Functions are compared before cases, because parameter ids change freely and a function's id rarely does.
"""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from msgspec import Struct

from specproof.model.results import FAILING, SKIPPING, Report, function_of


class Tally(Struct, frozen=True, omit_defaults=True):
    """One test function. A case is named by what follows the function's id."""

    cases: int = 1
    """Zero for a module that was not loaded."""
    skipped: tuple[str, ...] = ()
    failing: tuple[str, ...] = ()
    body: str = ""
    """A digest of its code without its name, where the runner says where that is."""


Roster = dict[str, Tally]
Fingerprint = Callable[[str], str]


class RosterChange(Struct, frozen=True, omit_defaults=True):
    """Records hold changes rather than whole rosters, so that they stay small and merge across branches."""

    set: Roster = {}
    gone: tuple[str, ...] = ()
    renamed: dict[str, str] = {}

    def apply(self, roster: Roster) -> None:
        for function in self.gone:
            roster.pop(function, None)
        roster.update(self.set)

    def excusing_nothing(self, roster: Roster, skips: Collection[str]) -> "RosterChange":
        """The same change, less the failures and skips that `roster` does not know of, but for `skips`."""
        former = {new: old for old, new in self.renamed.items()}

        def limited(function: str, tally: Tally) -> Tally:
            known = roster.get(former.get(function, function))
            may_skip = known is None or function in skips or len(tally.skipped) <= len(known.skipped)
            failing = tuple(case for case in tally.failing if known and case in known.failing)
            return Tally(tally.cases, tally.skipped if may_skip or not known else known.skipped, failing, tally.body)

        return RosterChange({f: limited(f, tally) for f, tally in self.set.items()}, self.gone, self.renamed)


class Comparison(NamedTuple):
    removed: list[str]
    skipped: list[str]
    renamed: dict[str, str]
    new_failures: list[str]
    old_failures: list[str]


def roster_of(report: Report) -> Roster:
    cases: dict[str, dict[str, str]] = {}
    named = report.everything()
    for suite in report.whole_suites:
        del named[suite]
    for test, result in named.items():
        function = function_of(test)
        cases.setdefault(function, {})[test[len(function) :]] = result.verdict
    return dict.fromkeys(report.files, Tally()) | {
        function: Tally(
            0 if function in report.modules else len(verdicts),
            tuple(sorted(case for case, verdict in verdicts.items() if verdict in SKIPPING)),
            tuple(sorted(case for case, verdict in verdicts.items() if verdict in FAILING)),
        )
        for function, verdicts in cases.items()
    }


def compare(old: Roster, new: Report, old_body: Fingerprint, new_body: Fingerprint) -> Comparison:
    now = roster_of(new)
    vanished = [function for function, tally in old.items() if tally.cases and function not in now]
    added = [function for function, tally in now.items() if tally.cases and function not in old]
    renamed = _renames([f for f in vanished if new.result_of(f) is None], added, old_body, new_body)
    before = {renamed.get(function, function): tally for function, tally in old.items()}
    comparison = Comparison([], [], renamed, [], [])
    for function in vanished:
        # Tests in a module that no longer loads are reported once, as that module's failure.
        verdict = new.verdict_of(function)
        if verdict is None and function not in renamed:
            comparison.removed.append(function)
        elif verdict in SKIPPING and len(old[function].skipped) < old[function].cases:
            comparison.skipped.append(function)
    unloaded = [function for function, tally in old.items() if not tally.cases and tally.failing]
    for module in unloaded:
        # Nobody knows what it held, so all that can be asked is that something of it is left.
        if new.verdict_of(module) in SKIPPING:
            comparison.skipped.append(module)
        elif not any(function == module or function.startswith((f"{module}::", f"{module}/")) for function in now):
            comparison.removed.extend([module] if module else [])
    for function, tally in now.items():
        was = before.get(function, Tally(0))
        if 0 < tally.cases < was.cases:
            comparison.removed.append(function)
        if was.cases:
            comparison.skipped.extend(function + case for case in _grown(was.skipped, tally.skipped))
        known = set(was.failing)
        for case in tally.failing:
            (comparison.old_failures if case in known else comparison.new_failures).append(function + case)
    return comparison


def change_between(old: Roster, new: Roster, renamed: Mapping[str, str], body: Fingerprint) -> RosterChange:
    def outline(tally: Tally) -> tuple[object, ...]:
        return tally.cases, tally.skipped, tally.failing

    changed = {f: tally for f, tally in new.items() if f not in old or outline(old[f]) != outline(tally)}
    return RosterChange(
        {f: Tally(tally.cases, tally.skipped, tally.failing, body(f)) for f, tally in changed.items()},
        tuple(function for function in old if function not in new),
        dict(renamed),
    )


def follow(test: str, renamed: Mapping[str, str]) -> str:
    function = function_of(test)
    return renamed.get(function, function) + test[len(function) :]


def _grown(before: tuple[str, ...], after: tuple[str, ...]) -> list[str]:
    """The cases that joined a list. One that only took another's place had its id changed."""
    known = set(before)
    return [case for case in after if case not in known] if len(after) > len(before) else []


def _renames(vanished: list[str], added: list[str], old_body: Fingerprint, new_body: Fingerprint) -> dict[str, str]:
    if not vanished:
        return {}
    by_body: dict[str, list[str]] = {}
    for function in added:
        by_body.setdefault(new_body(function), []).append(function)
    renamed = {}
    for function in vanished:
        body = old_body(function)
        if body and (twins := by_body.get(body)):
            name = function.rpartition("::")[2]
            renamed[function] = next((twin for twin in twins if twin.endswith(f"::{name}")), twins[0])
            twins.remove(renamed[function])
    return renamed
