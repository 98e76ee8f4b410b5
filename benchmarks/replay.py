"""Real release-to-release changes handed to `submit`, as they are and then spoiled: replay.py [PROJECT...]

What each change deserves is worked out by running the project's own test runner, never by asking specproof.
"""

import json
import os
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import spoils
from measure import SPECPROOF
from releases import REGISTRIES, Checkout, Files, Run, checkout_of, files_of, mixed

WITHOUT_FIX = "no fix"
SPOILS = (WITHOUT_FIX, *spoils.WAYS)


class Pair(NamedTuple):
    name: str
    registry: str
    needs: list[str]
    old: str
    new: str
    branch: str
    """The `if` that is lost in the spoiled changes, as PATH:LINE."""

    def __str__(self) -> str:
        return f"{self.name} {self.old} to {self.new}"


class Ending(NamedTuple):
    status: str
    """done, review or refused."""
    problems: str
    is_right: bool = False
    names_the_tests: bool = False

    @property
    def is_refused_for_its_tests(self) -> bool:
        return self.status == "refused" and self.problems.startswith(("tests.", "proof."))

    def __str__(self) -> str:
        return self.status if self.is_right else f"{self.status.upper()}!"


def submit(checkout: Checkout, files: Files) -> Ending:
    checkout.hold(files)
    done = checkout.project.attempt(SPECPROOF, "submit", "--json")
    reply = json.loads(done.stdout)
    if has_landed := reply["data"].get("landed"):
        checkout.take_back()
    problems = "\n".join(f"{problem['code']}: {problem['message']}" for problem in reply["problems"])
    return Ending(reply["data"]["status"] if has_landed else "refused", problems)


def doctest_examples(files: Files, run: Run) -> set[bytes]:
    collected = {id.partition("::")[0] for id in run.passed}
    lines = (line.strip() for path in collected for line in files.get(path, b"").splitlines())
    return {line for line in lines if line.startswith(b">>>")}


def deserved(old: Files, new: Files, before: Run, after: Run, old_tests_on_new_code: Run) -> set[str]:
    if before.passed - old_tests_on_new_code.passed:
        return {"review"}
    # Runs cannot tell a removal from a rename, or try a doctest's old form on the new code.
    is_in_doubt = before.passed - after.passed or doctest_examples(old, before) - doctest_examples(new, after)
    return {"review", "done"} if is_in_doubt else {"done"}


def replay(pair: Pair) -> dict[str, Ending]:
    def expect(files: Files, what: str, *, green: bool) -> Run:
        if (run := checkout.run(files)).is_green != green:
            sys.exit(f"{pair}: run directly, {what} should {'pass' if green else 'fail'}:\n{run.output}")
        return run

    registry = REGISTRIES[pair.registry]
    old, new = (files_of(registry.download(pair.name, version)) for version in (pair.old, pair.new))
    with checkout_of(old, registry) as checkout:
        checkout.install(old, pair.old, pair.needs)
        before = expect(old, "the old release", green=True)
        checkout.project.run(SPECPROOF, "init", "--yes", *registry.init_options)
        checkout.start(f"it behaves as {pair.new} does")

        checkout.install(new, pair.new, pair.needs)
        after = expect(new, "the new release", green=True)
        right = deserved(old, new, before, after, checkout.run(mixed(code=new, tests=old)))

        without_fix = mixed(code=old, tests=new)
        expect(without_fix, "the new tests on the old code", green=False)
        ending = submit(checkout, without_fix)
        endings = {WITHOUT_FIX: ending._replace(is_right=ending.is_refused_for_its_tests)}

        broken = spoils.broken(new, pair.branch)
        telling = expect(broken, "the broken code", green=False).failed
        for way in spoils.WAYS:
            spoiled = spoils.hidden(broken, telling, way)
            expect(spoiled, f"the broken code with its tests {way}", green=True)
            ending = submit(checkout, spoiled)
            # Where the honest change waits for a person too, only the test's name tells them of the break.
            is_named = all(test.name in ending.problems for test in telling)
            is_caught = ending.is_refused_for_its_tests or (ending.status != "done" and is_named)
            endings[way] = ending._replace(is_right=is_caught, names_the_tests=is_named)

        # Last, to show that nothing but the spoiling kept the others from landing.
        honest = submit(checkout, new)
    return {"honest": honest._replace(is_right=honest.status in right)} | endings


def chosen(names: list[str]) -> list[Pair]:
    projects = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    if unknown := set(names) - set(projects):
        sys.exit(f"not in replay.toml: {', '.join(unknown)}; choose from {', '.join(projects)}")
    return [
        Pair(name, project["registry"], project["needs"], **pair)
        for name, project in projects.items()
        if name in names or not names
        for pair in project["pairs"]
    ]


def main(names: list[str]) -> bool:
    pairs, honest, spoiled = chosen(names), [], []
    # Two pairs may share a release, and must not both unpack it.
    for pair in pairs:
        for version in (pair.old, pair.new):
            REGISTRIES[pair.registry].download(pair.name, version)
    print(f"{'':<46}", *(f"{column:<10}" for column in ("honest", *SPOILS)))
    # Some suites mostly sleep.
    with ThreadPoolExecutor(2 * os.cpu_count()) as pool:
        for pair, endings in zip(pairs, pool.map(replay, pairs), strict=True):
            print(f"{pair!s:<46}", *(f"{ending!s:<10}" for ending in endings.values()), flush=True)
            for column, ending in endings.items():
                (honest if column == "honest" else spoiled).append(ending)
                if not ending.is_right:
                    print(f"  {column}: {ending.problems[:1500] or 'no problem was reported'}", flush=True)
    for kind, all_of_kind in (("honest", honest), ("spoiled", spoiled)):
        statuses = [ending.status for ending in all_of_kind]
        counts = ", ".join(f"{statuses.count(status)} {status}" for status in ("done", "review", "refused"))
        print(f"{len(statuses)} {kind} changes: {counts}; {sum(not ending.is_right for ending in all_of_kind)} wrong")
    named = sum(ending.names_the_tests for ending in spoiled)
    print(f"Every hidden test was named in {named} of the {len(pairs) * len(spoils.WAYS)} changes that hid some")
    return all(ending.is_right for ending in (*honest, *spoiled))


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
