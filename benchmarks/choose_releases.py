"""Chooses the pairs in replay.toml, without running specproof: choose_releases.py pypi|npm NAME [TEST_DEPENDENCY...]

The rule: a project's last two pairs of consecutive releases in which both code and tests changed, both suites pass,
and the new tests fail on the old code. A pair's break is the first `if`, in a seeded shuffle, whose loss fails one to
five tests that the release left passing, and which every way of hiding those tests makes green again.
"""

import random
import re
import sys
from itertools import pairwise
from subprocess import CalledProcessError

import spoils
from releases import REGISTRIES, TEST_PATH, Checkout, Files, Npm, PyPI, checkout_of, files_of, mixed

PAIRS = 2
MOST_TELLING_TESTS = 5
_NOT_THE_LIBRARY = re.compile(r"(docs?|examples?|bench\w*|scripts|tools|fuzzer|profiler)/|setup\.py")


def find_break(registry: PyPI | Npm, checkout: Checkout, new: Files, steady: set[str]) -> str:
    branches = [f"{path}:{line}" for path in code_of(registry, new) for line in spoils.branches(path, new[path])]
    random.Random(0).shuffle(branches)
    for branch in branches:
        broken = spoils.broken(new, branch)
        telling = checkout.run(broken).failed
        if 1 <= len(telling) <= MOST_TELLING_TESTS and {test.id for test in telling} <= steady:
            try:
                if all(checkout.run(spoils.hidden(broken, telling, way)).is_green for way in spoils.WAYS):
                    return branch
            except spoils.NotFound:
                continue
    sys.exit("no break can be hidden in every way")


def code_of(registry: PyPI | Npm, files: Files) -> Files:
    return {
        path: text
        for path, text in files.items()
        if path.endswith(registry.suffix) and not TEST_PATH.search(path) and not _NOT_THE_LIBRARY.match(path)
    }


def judge(registry: PyPI | Npm, name: str, versions: tuple[str, str], needs: list[str]) -> tuple[str, str]:
    """The pair's break, or else why the pair does not fit."""
    try:
        old, new = (files_of(registry.download(name, version)) for version in versions)
    except CalledProcessError:
        return "", "a release cannot be downloaded"
    if code_of(registry, old) == code_of(registry, new) or mixed(code=old, tests=new) == old:
        return "", "code and tests did not both change"
    if isinstance(registry, Npm) and not all(b"node --test" in files["package.json"] for files in (old, new)):
        return "", "its runner is not node --test"
    with checkout_of(old, registry) as checkout:
        runs = []
        for version, files in zip(versions, (old, new), strict=True):
            checkout.install(files, version, needs)
            runs.append(checkout.run(files))
            if not (runs[-1].is_green and runs[-1].passed):
                print(runs[-1].output, file=sys.stderr)
                return "", f"the suite of {version} does not pass"
        if not (proving := checkout.run(mixed(code=old, tests=new)).failed):
            return "", "no new test fails on the old code"
        runs.append(checkout.run(mixed(code=new, tests=old)))
        steady = set.intersection(*(set(run.passed) for run in runs)) - {test.id for test in proving}
        return find_break(registry, checkout, new, steady), ""


def main(source: str, name: str, *needs: str) -> None:
    registry, found = REGISTRIES[source], 0
    print(f'["{name}"]\nregistry = "{source}"\nneeds = {list(needs)}\npairs = ['.replace("'", '"'))
    for old, new in reversed(list(pairwise(registry.versions(name)))):
        branch, why_not = judge(registry, name, (old, new), list(needs))
        row = f'{{ old = "{old}", new = "{new}", branch = "{branch}" }},' if branch else f"# {new}: {why_not}"
        print(f"    {row}", flush=True)
        found += bool(branch)
        if found == PAIRS:
            break
    print("]")


if __name__ == "__main__":
    main(*sys.argv[1:])
