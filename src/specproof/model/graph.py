"""Faults in the shape of the ticket graph. Every walk is iterative and linear."""

from collections.abc import Iterator, Mapping

from specproof.model.card import Card, criterion_id
from specproof.model.problems import Problem, listing

MAX_NESTING = 50
MAX_CHAIN = 2000

# A child may not start before its parent may. That moment is a node of its own, since the parent's
# end comes after the child's.
_MAY_START = "^"


def faults(cards: Mapping[str, Card]) -> list[Problem]:
    return [*_dangling(cards), *_order_faults(cards)]


def _dangling(cards: Mapping[str, Card]) -> Iterator[Problem]:
    for card in cards.values():
        for dep in card.deps:
            if dep not in cards:
                kept = ",".join(other for other in card.deps if other in cards)
                yield _missing(card, f"depends on {dep}", f"deps={kept}")
        if card.parent and card.parent not in cards:
            yield _missing(card, f"has the parent {card.parent}", "parent=")
        elif card.covers:
            parent = cards.get(card.parent)
            known = {*map(criterion_id, parent.criteria), *parent.covers} if parent else set()
            if unknown := [id for id in card.covers if id not in known]:
                kept = ",".join(id for id in card.covers if id in known)
                yield _missing(card, f"covers {listing(unknown)} of its parent", f"covers={kept}")


def _missing(card: Card, what: str, mend: str) -> Problem:
    return Problem("graph.dangling", f"{card.id} {what}, which does not exist", f"specproof set {card.id} {mend}")


def _waits_for(cards: Mapping[str, Card]) -> dict[str, list[str]]:
    edges = {id: [dep for dep in card.deps if dep in cards] if card.deps else [] for id, card in cards.items()}
    for card in cards.values():
        if card.parent in cards:
            parent = cards[card.parent]
            edges[parent.id].append(card.id)
            edges[card.id].append(_MAY_START + parent.id)
            if _MAY_START + parent.id not in edges:
                above = [_MAY_START + parent.parent] if parent.parent in cards else []
                edges[_MAY_START + parent.id] = [dep for dep in parent.deps if dep in cards] + above
    return edges


def _order_faults(cards: Mapping[str, Card]) -> Iterator[Problem]:
    edges = _waits_for(cards)
    unmet = {node: len(targets) for node, targets in edges.items() if targets}
    waiters: dict[str, list[str]] = {}
    for node in unmet:
        for target in edges[node]:
            waiters.setdefault(target, []).append(node)
    wave, depth = [node for node in waiters if node not in unmet], 0
    while wave:
        depth += 1
        if depth == MAX_CHAIN + 1:
            yield _too_deep(wave[0].lstrip(_MAY_START), f"ends a chain of more than {MAX_CHAIN:,} tickets", "deps=")
        freed = []
        for node in wave:
            for waiter in waiters.get(node, ()):
                unmet[waiter] -= 1
                if not unmet[waiter]:
                    del unmet[waiter]
                    freed.append(waiter)
        wave = freed
    if unmet:
        yield from _cycles({node: [target for target in edges[node] if target in unmet] for node in unmet}, cards)
    else:
        yield from _overnested(cards)


def _cycles(edges: Mapping[str, list[str]], cards: Mapping[str, Card]) -> Iterator[Problem]:
    """Every node given leads to a cycle. Reports each set of tickets once."""
    seen: set[str] = set()
    reported: set[str] = set()
    for node in sorted(edges):
        path: dict[str, int] = {}
        while node not in seen:
            seen.add(node)
            path[node] = len(path)
            node = edges[node][0]
        if node not in path:
            continue
        ids = list(dict.fromkeys(step.lstrip(_MAY_START) for step in list(path)[path[node] :]))
        if reported.isdisjoint(ids):
            reported.update(ids)
            culprit = next((cards[id] for id in ids if set(cards[id].deps) & set(ids)), None)
            mend = f"{ids[0]} parent="
            if culprit:
                mend = f"{culprit.id} deps={','.join(dep for dep in culprit.deps if dep not in ids)}"
            yield Problem("graph.cycle", f"these tickets wait for each other: {listing(ids)}", f"specproof set {mend}")


def _overnested(cards: Mapping[str, Card]) -> Iterator[Problem]:
    level = {card.parent for card in cards.values() if card.parent in cards}
    for _ in range(MAX_NESTING - 1):
        level = {cards[id].parent for id in level if cards[id].parent in cards}
    if level:
        top = min(level)
        child = next(card.id for card in cards.values() if card.parent == top)
        yield _too_deep(child, f"is part of a family nested more than {MAX_NESTING} deep", "parent=")


def _too_deep(id: str, what: str, mend: str) -> Problem:
    return Problem("graph.too_deep", f"{id} {what}, which is the limit", f"specproof set {id} {mend}")
