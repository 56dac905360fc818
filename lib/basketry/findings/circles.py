"""Where to look for bundles, from the links alone.

The strongest links are the seeds, taken in order of excess. A seed's circle is its two items and those most strongly
linked with them: a bundle that holds the seed is looked for there. Those of the circle that are all linked to one
another are its core. A later seed whose items each belong to that core, or are linked to most of it, is an echo of the
same bundle, and gets no circle.
"""

from typing import NamedTuple

import numpy as np

from basketry.core.model.lineage import overlap
from basketry.core.model.rows import Rows, offsets_of
from basketry.core.native.jit import bare, step, u
from basketry.findings.links import Links

MAX_SIZE = 10
"""The most items in a circle, and so in a finding."""

SHARE = 0.25
"""A link matters to a seed if it reaches this share of the seed's excess."""


class _State(NamedTuple):
    lists: Rows
    """For each item its links, in order of their other items."""
    spans: np.ndarray
    waiting: np.ndarray
    """The seeds that have had no turn and are no echoes: those whose `a` is `i` are `waiting[starts[i]:ends[i]]`."""
    starts: np.ndarray
    ends: np.ndarray
    gone: np.ndarray  # bool, for each link
    strengths: np.ndarray
    """Scratch: for each item, the excesses of its links to a core, largest first."""
    touched: np.ndarray


class Circles:
    """The circles of some seeds, a few at a time."""

    def __init__(self, links: Links, seeds: np.ndarray, spans: np.ndarray) -> None:
        """`seeds` are ascending places in `links`. Items whose `spans` overlap share no circle."""
        width, ends = len(spans), np.stack([links.a, links.b], axis=1).ravel()
        lists = Rows.of(np.arange(0, len(ends) + 1, 2), ends).transpose(width)
        offsets = offsets_of(np.bincount(links.a[seeds], minlength=width))
        waiting = seeds.astype(np.int64), offsets[:-1].copy(), offsets[1:].copy(), np.zeros(len(links.a), bool)
        scratch = np.zeros((width, MAX_SIZE // 2 + 1)), np.empty(width, np.int64)
        self._links, self._state = links, _State(lists, spans, *waiting, *scratch)
        self._order = seeds[np.argsort(-links.excesses[seeds], kind="stable")].astype(np.int64)

    def take(self, most: int, least: float) -> tuple[Rows, np.ndarray]:
        """The next circles, each with its seed first, and their seeds' excesses, which are `least` or more."""
        members, seeds = np.full((most, MAX_SIZE), -1, np.int32), np.empty(most, np.int64)
        used, size = _draw(self._links, self._state, self._order, float(least), members, seeds)
        self._order, filled = self._order[used:], members[:size] >= 0
        return Rows.of(offsets_of(filled.sum(axis=1)), members[:size][filled]), self._links.excesses[seeds[:size]]


@bare
def _draw(
    links: Links, state: _State, order: np.ndarray, least: float, members: np.ndarray, seeds: np.ndarray
) -> tuple[int, int]:
    """Returns the numbers of seeds used and of circles drawn."""
    used = size = 0
    while used < len(order) and size < len(seeds) and links.excesses[order[used]] >= least:
        seed = order[used]
        used += 1
        if not state.gone[seed]:
            circle = members[size]
            length = _fill(links, state, seed, circle)
            _silence(links, state, circle, _core_first(links, state, circle, length, SHARE * links.excesses[seed]))
            seeds[size] = seed
            size += 1
    return used, size


@step
def _other(links: Links, link: int, item: int) -> int:
    return links.a[u(link)] + links.b[u(link)] - item


@step
def _fill(links: Links, state: _State, seed: int, circle: np.ndarray) -> int:
    """Each place goes to the item most strongly linked with the two rarest so far, whose links say the most."""
    a, b = links.a[seed], links.b[seed]
    circle[0], circle[1] = a, b
    for length in range(2, MAX_SIZE):
        item = _closest(links, state, a, b, SHARE * links.excesses[seed], circle[:length])
        if item < 0:
            return length
        circle[length], a, b = item, min(a, item), min(b, max(a, item))
    return MAX_SIZE


@step
def _closest(links: Links, state: _State, a: int, b: int, least: float, taken: np.ndarray) -> int:
    """The item whose lesser surprise with `a` and `b` is greatest, or -1. Both counts must be `least` or more."""
    offsets, lists = state.lists.offsets, state.lists.items
    p, q, best, most = offsets[a], offsets[b], -1, 0.0
    while p < offsets[a + 1] and q < offsets[b + 1]:
        first, second = u(lists[u(p)]), u(lists[u(q)])
        x, y = _other(links, first, a), _other(links, second, b)
        if x == y and min(links.counts[first], links.counts[second]) >= least:
            claim = min(links.surprises[first], links.surprises[second])
            for member in taken:
                claim *= not overlap(state.spans, member, x)
            if claim > most:
                best, most = x, claim
        p, q = p + (x <= y), q + (y <= x)
    return best


@step
def _excess(links: Links, lists: Rows, x: int, y: int) -> float:
    """Of the link between two items, or 0 if there is none. The first must have some link."""
    low, size = lists.offsets[x], lists.offsets[x + 1] - lists.offsets[x]
    while size > 1:
        low += size // 2 * (_other(links, lists.items[u(low + size // 2)], x) <= y)
        size -= size // 2
    return links.excesses[lists.items[low]] * (_other(links, lists.items[low], x) == y)


@step
def _core_first(links: Links, state: _State, circle: np.ndarray, length: int, least: float) -> int:
    """Move the core to the front of the circle, and return its size."""
    core = 2
    for k in range(2, length):
        weakest = least
        for member in circle[:core]:
            weakest = min(weakest, _excess(links, state.lists, member, circle[k]))
        if weakest >= least:
            circle[core], circle[k] = circle[k], circle[core]
            core += 1
    return core


@step
def _silence(links: Links, state: _State, circle: np.ndarray, core: int) -> None:
    """Strike out the echoes of a core. An item's tie to it is the excess that most of its links there reach."""
    strengths, tie, found = state.strengths, core // 2, 0
    for member in circle[:core]:
        for link in state.lists.items[state.lists.offsets[member] : state.lists.offsets[member + 1]]:
            item, excess = u(_other(links, link, member)), links.excesses[u(link)]
            if strengths[item, 0] == 0:
                state.touched[found] = item
                found += 1
            for k in range(tie + 1):
                strengths[item, k], excess = max(strengths[item, k], excess), min(strengths[item, k], excess)
    for member in circle[:core]:
        strengths[member, tie] = np.inf
    for a in state.touched[:found]:
        if strengths[a, tie] > 0:
            kept = state.starts[a]
            for seed in state.waiting[state.starts[a] : state.ends[a]]:
                weaker = min(strengths[a, tie], strengths[u(links.b[u(seed)]), tie])
                state.gone[u(seed)] = weaker >= SHARE * links.excesses[u(seed)]
                state.waiting[u(kept)] = seed
                kept += not state.gone[u(seed)]
            state.ends[a] = kept
    for a in state.touched[:found]:
        for k in range(tie + 1):
            strengths[a, k] = 0
