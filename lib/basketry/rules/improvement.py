"""How much more confident a rule is than every simpler one (Bayardo, Agrawal and Gunopulos).

A simpler rule has the same consequent and a proper subset of the antecedent. The empty one counts, and its confidence
is the consequent's support.
"""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from basketry.core.model.options import Share
from basketry.core.model.ratios import meets, ratio
from basketry.core.native.jit import bare, step, u
from basketry.rules.index import Index, count_of
from basketry.rules.kernel import Found
from basketry.rules.measures import Kept
from basketry.rules.shorter import merge

_SUBSETS_PER_PAUSE = 200_000
_ROUNDING = 1e-12


class _Rivals(NamedTuple):
    """For each rule, the counts of the most confident of the simpler rules that have been tried."""

    both: np.ndarray
    left: np.ndarray


def improving(subsets: Index, total: int, least: Share, rules: Found) -> Generator[None, None, Kept]:
    """The rules whose improvement is at least `least`. It yields to pause."""
    size, row, left_out = len(rules.both), 0, 1
    rivals = _Rivals(rules.consequents.weights.copy(), np.full(size, total))
    spare = np.empty((5, (rules.antecedents.lengths() + rules.consequents.lengths()).max(initial=0)), np.int32)
    while row < size:
        row, left_out = _advance(subsets, rules, float(least) - _ROUNDING, row, left_out, rivals, spare)
        yield None
    kind = object if total >> 31 else np.int64
    gain = rules.both.astype(kind) * rivals.left - rivals.both.astype(kind) * rules.antecedents.weights
    kept = np.flatnonzero(meets([gain], [rules.antecedents.weights, rivals.left], least))
    return Kept(rules.take(kept), ratio([gain[kept]], [rules.antecedents.weights[kept], rivals.left[kept]]))


@bare
def _advance(
    index: Index, rules: Found, least: float, row: int, left_out: int, rivals: _Rivals, spare: np.ndarray
) -> tuple[int, int]:
    """The bits of `left_out` are the places of the antecedent that the next subset lacks.

    A rule is given up once a simpler one is too close to it.
    """
    (left, right, both), part, whole = rules, spare[3], spare[4]
    for _ in range(_SUBSETS_PER_PAUSE):
        start, size = left.offsets[row], left.offsets[row + 1] - left.offsets[row]
        if left_out == (1 << size) - 1 or both[row] / left.weights[row] - rivals.both[row] / rivals.left[row] < least:
            row, left_out = row + 1, 1
            if row == len(both):
                break
            continue
        length = 0
        for place in range(size):
            part[length] = left.items[u(start + place)]
            length += left_out >> place & 1 == 0
        own = count_of(index, part, 0, length, left.weights[row], spare)
        length = merge(part[:length], right.items[right.offsets[row] : right.offsets[row + 1]], whole)
        met = count_of(index, whole, 0, length, both[row], spare)
        if _exceeds(met, own, rivals.both[row], rivals.left[row]):
            rivals.both[row], rivals.left[row] = met, own
        left_out += 1
    return row, left_out


@step
def _exceeds(a: int, b: int, c: int, d: int) -> bool:
    """Whether a/b > c/d. Where the products could overflow, it compares their continued fractions."""
    while (a | b | c | d) >> 31:
        if a // b != c // d:
            return a // b > c // d
        a, c = a % b, c % d
        if a == 0 or c == 0:
            return a > c
        a, b, c, d = d, c, b, a
    return a * d > c * b
