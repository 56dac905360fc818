"""For each basket, the best offer of each item that it lacks.

The basket walks the trie of antecedents, entering only the nodes whose item it holds. Offers are numbered best first,
so the smaller of two is the better. Once `k` items have offers, the worst of those is a bound: no list of offers and no
branch that starts past it is read.
"""

from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import Rows
from basketry.core.native.jit import bare, step, u
from basketry.recommend.trie import RuleTrie
from basketry.related.matching import Matcher, Suggestions

_ROWS = 1 << 16
_NODES_PER_PAUSE = 10_000_000
_IN_BASKET = -1
"""Better than any offer, so that none is taken for an item that the basket holds."""
_BARRED = -2
"""Takes no offer either, but meets no antecedent."""
_NO_OFFER = 0x7FFFFFFF


class Picks(NamedTuple):
    """Recommendations, by basket and then by rank, which starts at 1."""

    baskets: np.ndarray
    ranks: np.ndarray
    offers: np.ndarray


class _Candidates(NamedTuple):
    """The items on offer to one basket. Between baskets, every item has `_NO_OFFER`."""

    offer: np.ndarray
    """For each item: its best offer so far, `_IN_BASKET` or `_NO_OFFER`."""
    items: np.ndarray
    """Those that have an offer, in the first `count` places. When all `2 * k` are taken, the worse half goes."""
    k: int


class RuleModel(NamedTuple):
    trie: RuleTrie
    scores: np.ndarray
    """Of each rule."""

    def matcher(self, k: int) -> Matcher:
        return _Walking(self, k)


class _Walking(Matcher):
    FREE, BARRED = _NO_OFFER, _BARRED

    def __init__(self, model: RuleModel, k: int) -> None:
        width = len(model.trie.nodes.roots)
        k = min(k, width)
        self._model, self.marks = model, np.full(width, _NO_OFFER, np.int32)
        self._candidates = _Candidates(self.marks, np.empty(2 * k, np.int32), k)
        self._out = Picks(*(np.empty(_ROWS + k, np.int32) for _ in Picks._fields))

    def advance(self, carts: Rows, row: int) -> tuple[int, Suggestions]:
        (trie, scores), out = self._model, self._out
        row, size = _match(trie, carts, row, self._candidates, out)
        offers = out.offers[:size]
        rules = trie.rules.take(offers)
        return row, Suggestions(out.baskets[:size], out.ranks[:size], trie.offered.take(offers), scores[rules], rules)


@bare
def _match(trie: RuleTrie, baskets: Rows, row: int, candidates: _Candidates, out: Picks) -> tuple[int, int]:
    """From `row` on, until `out` is full or it is time to pause. Returns the next row, and the number of picks."""
    size, visited = 0, 0
    while row < len(baskets.weights) and size < _ROWS and visited < _NODES_PER_PAUSE:
        _mark(baskets, row, candidates, _IN_BASKET)
        count, nodes = _walk(trie, baskets, row, candidates)
        for place in range(_keep_best(candidates, count)):
            out.baskets[u(size)], out.ranks[u(size)] = row, place + 1
            out.offers[u(size)] = _offer_at(candidates, place)
            _forget(candidates, place)
            size += 1
        _mark(baskets, row, candidates, _NO_OFFER)
        row, visited = row + 1, visited + nodes
    return row, size


@step
def _walk(trie: RuleTrie, baskets: Rows, row: int, candidates: _Candidates) -> tuple[int, int]:
    """Take the offers of each antecedent within the basket. Returns the numbers of candidates and of nodes visited."""
    nodes, visited = trie.nodes, 0
    count, bound = _take_offers(trie, 0, candidates, 0, len(trie.offered))
    for p in range(baskets.offsets[row], baskets.offsets[row + 1]):
        node = nodes.roots[u(baskets.items[u(p)])]
        end = nodes.after[u(node)] if node else 0
        while node < end:
            visited += 1
            if candidates.offer[u(nodes.items[u(node)])] == _IN_BASKET and nodes.best[u(node)] < bound:
                count, bound = _take_offers(trie, node, candidates, count, bound)
                node += 1
            else:
                node = nodes.after[u(node)]
    return count, visited


@step
def _take_offers(trie: RuleTrie, node: int, candidates: _Candidates, count: int, bound: int) -> tuple[int, int]:
    for p in range(trie.offers.offsets[u(node)], trie.offers.offsets[u(node + 1)]):
        offer = trie.offers.items[u(p)]
        if offer >= bound:
            break
        item = u(trie.offered[u(offer)])
        if offer < candidates.offer[item]:
            candidates.items[u(count)] = item  # It stays there only if the item is new, which spares a branch.
            count += candidates.offer[item] == _NO_OFFER
            candidates.offer[item] = offer
            if count == 2 * candidates.k:
                count = _keep_best(candidates, count)
                bound = _offer_at(candidates, count - 1)
    return count, bound


@step
def _keep_best(candidates: _Candidates, count: int) -> int:
    """Shell-sort the candidates by their offers, and forget all but `k`. Returns how many are left."""
    items, gap = candidates.items, 1
    while 9 * gap < count:
        gap = 3 * gap + 1
    while gap:
        for place in range(gap, count):
            item, offer, at = items[u(place)], _offer_at(candidates, place), place
            while at >= gap and _offer_at(candidates, at - gap) > offer:
                items[u(at)] = items[u(at - gap)]
                at -= gap
            items[u(at)] = item
        gap //= 3
    for place in range(candidates.k, count):
        _forget(candidates, place)
    return min(count, candidates.k)


@step
def _mark(baskets: Rows, row: int, candidates: _Candidates, state: int) -> None:
    for p in range(baskets.offsets[row], baskets.offsets[row + 1]):
        candidates.offer[u(baskets.items[u(p)])] = state


@step
def _offer_at(candidates: _Candidates, place: int) -> int:
    return candidates.offer[u(candidates.items[u(place)])]


@step
def _forget(candidates: _Candidates, place: int) -> None:
    candidates.offer[u(candidates.items[u(place)])] = _NO_OFFER
