"""Which new dependencies must be left out for the graph to have no cycle, and no chain that is too long."""

from collections import Counter
from collections.abc import Collection, Mapping

from specproof.model.card import Card
from specproof.model.graph import MAX_CHAIN, MAY_START, waits_for

Link = tuple[str, str]
"""A ticket, and one that it depends on."""
_Edges = Mapping[str, list[tuple[str, Link | None]]]


def cuts(cards: Mapping[str, Card], removable: Collection[Link]) -> dict[Link, str]:
    """Each with its reason. Given only these again, it cuts them all, so a second import changes nothing."""

    def link(node: str, target: str) -> Link | None:
        # A parent waits for its child whatever it depends on.
        return None if target not in cards or cards[target].parent == node else (node.lstrip(MAY_START), target)

    waits = sorted(waits_for(cards).items())
    edges = {node: [(target, link(node, target)) for target in sorted(targets)] for node, targets in waits}
    while (cut := _one_walk(edges, removable)) and len(cut) < len(removable):
        removable = cut
    return cut


def _one_walk(all_edges: _Edges, removable: Collection[Link]) -> dict[Link, str]:
    edges = {node: list(targets) for node, targets in all_edges.items()}
    above, below = _fixed_chains_above(edges, removable), dict.fromkeys(edges, 0)
    cut: dict[Link, str] = {}
    done: set[str] = set()
    for first in edges:
        path, places = [first], {first: 0}
        while first not in done:
            node = path[-1]
            if not edges[node]:
                done.add(node)
                del places[path.pop()]
                continue
            target, link = edges[node][-1]
            if link and link in removable and target in done and above[node] + below[target] + 2 > MAX_CHAIN:
                cut.setdefault(link, f"a chain may hold {MAX_CHAIN:,} tickets")
            if link in cut or target in done:
                below[node] = max(below[node], 0 if link in cut else below[target] + 1)
                edges[node].pop()
            elif target not in places:
                places[target] = len(path)
                path.append(target)
            else:
                for place in reversed(range(places[target], len(path))):
                    if (link := edges[path[place]][-1][1]) and link in removable:
                        cut[link] = "they would wait for each other"
                        while len(path) > place + 1:
                            del places[path.pop()]
                        break
                else:
                    edges[node].pop()
    return cut


def _fixed_chains_above(edges: _Edges, removable: Collection[Link]) -> dict[str, int]:
    """The length of the longest chain that waits for each node and cannot be cut."""
    fixed = {node: [target for target, link in targets if link not in removable] for node, targets in edges.items()}
    waiters = Counter(target for targets in fixed.values() for target in targets)
    above, queue = dict.fromkeys(edges, 0), [node for node in edges if not waiters[node]]
    for node in queue:
        for target in fixed[node]:
            above[target] = max(above[target], above[node] + 1)
            waiters[target] -= 1
            if not waiters[target]:
                queue.append(target)
    return above
