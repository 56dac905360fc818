"""What every itemset miner is asked, and what it yields."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from basketry.core.mining.constraints.kernel import Constraints, satisfies
from basketry.core.model.engine import Chunks
from basketry.core.model.rows import Rows, row_sums
from basketry.core.native.jit import bare

Kind = Literal["closed", "maximal", "all", "generators", "rare"]


@dataclass(frozen=True)
class Request:
    """Items are ranks, as in a shard. Sizes, `required` and `constraints` filter what is of the kind in the data."""

    kind: Kind
    min_count: int
    min_size: int
    max_size: int
    required: tuple[int, ...] = ()
    constraints: Constraints | None = None
    count_only: bool = False
    """Yield Python integers that add up to the number of itemsets, in place of `Found`."""

    def prefixes(self, offered: range) -> range:
        """Those that can own an answer: none comes after a required item."""
        return range(offered.start, min([offered.stop, *(rank + 1 for rank in self.required)]))

    def below(self, stem: tuple[int, ...]) -> "Request":
        """The request for what an answer that begins with the stem holds besides, among the baskets with the stem."""
        if not stem:
            return self
        constraints, required = self.constraints, tuple(rank for rank in self.required if rank not in stem)
        if constraints is not None:
            spent = constraints.coefficients[:, constraints.profiles[list(stem)]].sum(axis=1)
            kept_out = constraints.overlapping(np.array(stem), np.arange(len(constraints.banned))).any(axis=0)
            constraints = constraints._replace(bounds=constraints.bounds - spent, banned=constraints.banned | kept_out)
        sizes = max(self.min_size - len(stem), 1), self.max_size - len(stem)
        return Request(self.kind, self.min_count, *sizes, required, constraints, self.count_only)

    def may_follow(self, stem: tuple[int, ...], ranks: np.ndarray) -> np.ndarray:
        """False for those of some later ranks with which no answer that begins with the stem goes on."""
        below = self.below(stem)
        allowed = (ranks < below.prefixes(range(ranks.max(initial=0) + 1)).stop) & (len(stem) < self.max_size)
        return allowed if below.constraints is None else allowed & ~below.constraints.banned[ranks]

    def admits(self, sets: Rows) -> np.ndarray:
        """Which sets of ranks meet the sizes, `required` and the constraints."""
        wanted = (sets.lengths() >= self.min_size) & (sets.lengths() <= self.max_size)
        if self.required:
            wanted &= row_sums(sets.offsets, np.isin(sets.items, self.required)) == len(self.required)
        if self.constraints is not None:
            _keep_satisfying(self.constraints, sets, wanted)
        return wanted


@bare
def _keep_satisfying(constraints: Constraints, sets: Rows, wanted: np.ndarray) -> None:
    for k in range(len(wanted)):
        wanted[k] &= satisfies(constraints, sets.items[sets.offsets[k] :], sets.offsets[k + 1] - sets.offsets[k])


class Found(NamedTuple):
    """Itemset `i` is the ranks `items[offsets[i]:offsets[i + 1]]`, in any order, and has `counts[i]`."""

    offsets: np.ndarray  # int64, from 0
    items: np.ndarray  # int32
    counts: np.ndarray  # int64

    def after(self, stem: tuple[int, ...]) -> "Found":
        """Each itemset with the ranks of the stem in front."""
        if not stem:
            return self
        items = np.insert(self.items, np.repeat(self.offsets[:-1], len(stem)), np.tile(stem, len(self.counts)))
        return Found(self.offsets + len(stem) * np.arange(len(self.offsets)), items, self.counts)


def summed(numbers: Chunks[int]) -> int:
    """The count that a miner yields in chunks. Each partition adds up its own."""
    return sum(numbers.map(lambda own: [sum(own)]).collect())
