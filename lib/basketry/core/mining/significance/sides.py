"""The test of a rule, from the counts of its sides and its items' counts by band.

A side of one item has its counts by band. Those of a longer side are not known, so they are taken to follow the product
of its items' shares, scaled to the side's count, and in no band above the count of one of its items. That is right
where the items are independent. It puts a real bundle in longer baskets than it may be in, which expects too much.
"""

import numpy as np

from basketry.core.mining.significance.bands import EXACT_SIZES, FIRST_SIZES, Sizes
from basketry.core.mining.significance.tails import Bands, Meetings, log_tail, meetings, summed
from basketry.core.model.rows import Rows, writable
from basketry.core.native.jit import bare, step, u

_ROUNDS = 12
_TINY = 1e-200


def rule_tails(sizes: Sizes, antecedents: Rows, consequents: Rows, both: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each rule's expected count, and the natural logarithm of its p-value.

    The sides hold places in `sizes.counts`, and their weights are their counts.
    """
    expected, log_p, width = np.empty(len(both)), np.empty(len(both)), len(sizes.totals)
    shrinks = 1 / np.maximum(FIRST_SIZES[:width], 1)
    counts, bands = writable(sizes.counts, np.int64), Bands.of(sizes.totals)
    sides = Rows.of(*antecedents), Rows.of(*consequents)
    _test(counts, bands, shrinks, *sides, writable(both, np.int64), np.empty((3, width)), expected, log_p)
    return expected, log_p


@bare
def _test(
    counts: np.ndarray,
    bands: Bands,
    shrinks: np.ndarray,
    antecedents: Rows,
    consequents: Rows,
    both: np.ndarray,
    spare: np.ndarray,
    expected: np.ndarray,
    log_p: np.ndarray,
) -> None:
    for k in range(len(both)):
        size = 0
        for place in range(2):
            sides = consequents if place else antecedents
            items = sides.items[sides.offsets[k] : sides.offsets[k + 1]]
            if not (k and _repeats(sides, k)):
                _spread(counts, bands, shrinks, items, sides.weights[k], spare[place], spare[2])
            size += len(items)
        mean, variance, least, most = meetings(spare[0], spare[1], bands, min(size, EXACT_SIZES))
        expected[k], log_p[k] = mean, log_tail(float(both[k]), Meetings(mean, variance * (size == 2), least, most))


@step
def _repeats(sides: Rows, k: int) -> bool:
    start = sides.offsets[k]
    length = start - sides.offsets[k - 1]
    if sides.weights[k] != sides.weights[k - 1] or sides.offsets[k + 1] - start != length:
        return False
    differences = 0
    for p in range(start, start + length):
        differences |= sides.items[u(p)] ^ sides.items[u(p - length)]
    return differences == 0


@step
def _spread(
    counts: np.ndarray,
    bands: Bands,
    shrinks: np.ndarray,
    items: np.ndarray,
    count: int,
    out: np.ndarray,
    shape: np.ndarray,
) -> None:
    """A side's count, over the bands."""
    for band in range(len(out)):
        out[band] = shape[band] = counts[u(items[0]), band]
    for taken in range(1, len(items)):
        for band in range(len(out)):
            own, room = float(counts[u(items[taken]), band]), 1 - taken * shrinks[band]
            product = shape[band] * own * bands.inverses[band] * room
            shape[band] = product if product > _TINY else _TINY
            out[band] = own if own < out[band] else out[band]
    if len(items) > 1:
        scale = _scale(out, shape, count)
        for band in range(len(out)):
            out[band] = scale * shape[band] if scale * shape[band] < out[band] else out[band]


@step
def _scale(caps: np.ndarray, shape: np.ndarray, count: int) -> float:
    """The multiple of the shape that adds up to the count under the caps. Newton's method reaches it from below."""
    scale = 0.0
    for _ in range(_ROUNDS):
        capped = free = 0.0
        for band in range(len(caps)):
            full = scale * shape[band] >= caps[band]
            capped, free = summed(capped, caps[band] if full else 0.0), summed(free, 0.0 if full else shape[band])
        if capped + scale * free >= count * (1 - 1e-9) or free == 0:
            return scale
        scale = (count - capped) / free
    return np.inf
