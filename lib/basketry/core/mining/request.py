"""What every itemset miner is asked, and what it yields."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from basketry.core.mining.constraints.kernel import Constraints
from basketry.core.model.engine import Chunks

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


class Found(NamedTuple):
    """Itemset `i` is the ranks `items[offsets[i]:offsets[i + 1]]`, in any order, and has `counts[i]`."""

    offsets: np.ndarray  # int64, from 0
    items: np.ndarray  # int32
    counts: np.ndarray  # int64


def summed(numbers: Chunks[int]) -> int:
    """The count that a miner yields in chunks. Each partition adds up its own."""
    return sum(numbers.map(lambda own: [sum(own)]).collect())
