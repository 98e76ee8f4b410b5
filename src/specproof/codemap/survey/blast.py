"""The components that a change to one component, or to one file, can reach."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from specproof.codemap.survey.components import Place, Workspace
from specproof.codemap.survey.contracts import Offer


class Reached(NamedTuple):
    place: Place
    steps: int
    through: str


def touched(workspace: Workspace, file: str) -> set[str]:
    """The file, and those of its repository that lead to it by imports."""
    for repository in workspace.repositories:
        if path := next((path for path in repository.survey.sources.listed if repository.shown(path) == file), ""):
            return set(map(repository.shown, repository.graph.dependents([path])))
    return set()


def is_affected(offer: Offer, component: str, files: Collection[str]) -> bool:
    """With no files, the whole component changes."""
    is_own = offer.provider.component == component and (not files or offer.provider.file in files)
    return is_own or any(file in files for file in offer.definitions)


def radius(
    workspace: Workspace, contracts: Mapping[Offer, Sequence[Place]], component: str, files: Collection[str]
) -> list[Reached]:
    """Nearest first. Beyond the first step, all that a component offers counts as changed."""
    users: dict[str, list[tuple[Place, str]]] = {name: [] for name in workspace.names.values()}
    for offer, consumers in contracts.items():
        through = f"{offer.kind} {offer.name}"
        if is_affected(offer, component, files):
            users[component] += ((place, through) for place in (offer.provider, *consumers))
        if offer.provider.component != component:
            users[offer.provider.component] += ((place, through) for place in consumers)
    for link in workspace.links:
        users[link.needed].append((link.user, f"depends on {link.needed}"))
    queue, reached = [(component, 0)], {}
    for name, steps in queue:
        for place, through in users[name]:
            if place.component != component and place.component not in reached:
                reached[place.component] = Reached(place, steps + 1, through)
                queue.append((place.component, steps + 1))
    return list(reached.values())
