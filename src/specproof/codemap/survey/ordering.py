"""Cycles and order in a graph of what needs what. Every walk is iterative and linear."""

from collections.abc import Collection, Mapping

Needs = Mapping[str, Collection[str]]


def groups(needs: Needs) -> list[list[str]]:
    """The nodes that all lead to each other, with each group after those that it needs. Kosaraju's two passes."""
    users: dict[str, list[str]] = {node: [] for node in needs}
    for node, needed in needs.items():
        for other in needed:
            users[other].append(node)
    finished: list[str] = []
    seen: set[str] = set()
    pending = [(node, False) for node in needs]
    while pending:
        node, is_finished = pending.pop()
        if is_finished:
            finished.append(node)
        elif node not in seen:
            seen.add(node)
            pending += [(node, True), *((user, False) for user in users[node])]
    found = []
    for first in reversed(finished):
        group = [first] if first in seen else []
        seen.discard(first)
        for node in group:
            fresh = seen.intersection(needs[node])
            seen -= fresh
            group += fresh
        found += [sorted(group)] if group else []
    return found


def cycles(needs: Needs) -> list[list[str]]:
    return sorted(group for group in groups(needs) if len(group) > 1)


def waves(needs: Needs) -> list[list[str]]:
    """Each needs only earlier ones. The members of a cycle share a wave."""
    depths: dict[str, int] = {}
    found: dict[int, list[str]] = {}
    for group in groups(needs):
        depth = 1 + max((depths.get(other, 0) for node in group for other in needs[node]), default=0)
        depths |= dict.fromkeys(group, depth)
        found.setdefault(depth, []).extend(group)
    return [sorted(found[depth]) for depth in sorted(found)]
