"""The findings so far: bundles that are significant, and no near-copy of an earlier one."""

import heapq
import math
from collections import defaultdict
from itertools import combinations
from typing import NamedTuple

from basketry.core.model.lineage import Lineage

_FAR_STRONGER = 2


class Finding(NamedTuple):
    items: tuple[int, ...]
    """Ascending codes."""
    baskets: int
    expected: float
    corrected: float
    """The logarithm of the p-value, corrected for all the sets that there are."""

    @property
    def excess(self) -> float:
        return self.baskets - self.expected


def admits(corrected: float, rank: int, k: int, fdr: float) -> bool:
    """Whether a set may be the finding of that rank, from 1. The best `k` of those have q-values within `fdr`."""
    return corrected <= math.log(fdr * min(rank, k))


class Shortlist:
    def __init__(self, k: int, fdr: float, lineage: Lineage | None) -> None:
        self.findings: list[Finding] = []
        self._k, self._fdr, self._parents = k, fdr, None if lineage is None else lineage.parents
        self._best: list[float] = []
        self._holders: dict[tuple[int, ...], list[Finding]] = defaultdict(list)

    @property
    def bar(self) -> float:
        """The excess of the last of the best `k`, or 0 while there are fewer."""
        return self._best[0] if len(self._best) == self._k else 0.0

    def offer(self, finding: Finding) -> None:
        if not admits(finding.corrected, len(self.findings) + 1, self._k, self._fdr):
            return
        pairs = set(combinations(sorted(self._line(item)[-1] for item in finding.items), 2))
        if any(self._repeats(finding, earlier) for pair in pairs for earlier in self._holders.get(pair, ())):
            return
        for pair in pairs:
            self._holders[pair].append(finding)
        self.findings.append(finding)
        (heapq.heappush if len(self._best) < self._k else heapq.heappushpop)(self._best, finding.excess)

    def _line(self, item: int) -> list[int]:
        """The item and its ancestors."""
        line = [item]
        while self._parents is not None and self._parents[line[-1]] >= 0:
            line.append(int(self._parents[line[-1]]))
        return line

    def _repeats(self, finding: Finding, earlier: Finding) -> bool:
        """Whether they share most of the smaller. An item stands for its category, unless its bond is far stronger."""
        half = min(len(finding.items), len(earlier.items)) / 2
        if len({*finding.items} & {*earlier.items}) > half:
            return True
        if (
            self._parents is None
            or finding.baskets * earlier.expected >= _FAR_STRONGER * earlier.baskets * finding.expected
        ):
            return False
        kin = [(x, y) for x in finding.items for y in earlier.items if x in self._line(y) or y in self._line(x)]
        return min(len({x for x, _ in kin}), len({y for _, y in kin})) > half
