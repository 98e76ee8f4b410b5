"""What a file puts before the names in it, such as the paths of its routers and of those that they are mounted on."""

from bisect import bisect_left
from operator import attrgetter
from typing import NamedTuple

from specproof.codemap.survey import catalogue
from specproof.codemap.survey.sources import CODE, Source

_DEEPEST = 10
_POSITION = attrgetter("position")


class _Step(NamedTuple):
    position: int = -1
    name: str = ""
    parent: str = ""
    overrides: bool = False


class Prefixes:
    def __init__(self, source: Source, prefix: str, mount: str) -> None:
        self._made, self._mounted = _steps(source, prefix), _steps(source, mount)

    def of(self, owner: str, position: int) -> str:
        """For the variable `owner`, as it is at that position."""
        names: list[str] = []
        for _ in range(_DEEPEST):
            lives, mounts = self._made.get(owner, []), self._mounted.get(owner, [])
            following = bisect_left(lives, position, key=_POSITION)
            step = lives[following - 1] if following else _Step()
            names.append(step.name)
            first = bisect_left(mounts, step.position, key=_POSITION)
            if first < len(mounts) and (following == len(lives) or mounts[first].position < lives[following].position):
                step = mounts[first]
                names[-1:] = [step.name] if step.overrides and step.name else [names[-1], step.name]
            owner, position = step.parent, step.position
            if not owner:
                break
        return "/".join(filter(None, reversed(names)))


def _steps(source: Source, pattern: str) -> dict[str, list[_Step]]:
    """By the variable that holds each, where the framework has one."""
    steps: dict[str, list[_Step]] = {}
    for found in catalogue.compiled(pattern).finditer(source.text) if pattern else ():
        if source.part_at(found.start()) == CODE:
            groups = found.groupdict("")
            step = _Step(found.start(), groups["name"], groups.get("parent", ""), bool(groups.get("overrides")))
            steps.setdefault(groups.get("owner", ""), []).append(step)
    return steps
