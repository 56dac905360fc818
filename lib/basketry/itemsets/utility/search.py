"""Sets of high value as tasks for an engine. As ever, an itemset belongs to its lowest rank."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from basketry.core.mining.constraints.kernel import Constraints
from basketry.core.mining.memory import Room
from basketry.core.mining.request import Request
from basketry.core.model.engine import Plan, Split
from basketry.itemsets.utility.kernel import tree
from basketry.itemsets.utility.kernel.state import Demands, Table
from basketry.itemsets.utility.walker import Branch, Walker

_QUANTUM = 2_000_000
"""The work between two chances to split."""
_QUANTA_PER_PAUSE = 16
_SMALL = 5_000

Harvest = Callable[[Walker, np.ndarray], Any]
"""Empties a walker, given each rank's code, and returns the task's next result, or None."""


def take_all(walker: Walker, codes: np.ndarray) -> Any:
    if walker.counting:
        return walker.take_count() or None
    found = walker.take_sets(codes)
    return found if found.sets.size else None


@dataclass(frozen=True)
class ValueSearch:
    request: Request
    floor: int
    """The least value, in the lake's units."""
    codes: np.ndarray
    """Of each rank."""
    spans: np.ndarray
    room: Room
    in_order: bool
    harvest: Callable[[], Harvest] = lambda: take_all
    """Called once for each task."""
    eager: bool = False
    """For a floor that rises: to harvest at every chance, and to begin with the commonest items.

    Other searches begin with the rarest, where a listing that is too long soonest shows it.
    """

    def plan(self, root: Table, offered: range, workers: int, shares: int) -> Plan:
        """So many `shares`, each of every so-manyth prefix. The table has all the baskets that hold one of those."""
        prefixes = self.request.prefixes(offered)
        whole = Branch(prefixes[::-1] if self.eager else prefixes, self.floor, self.request.count_only, self.in_order)
        return partial(self._work, root, workers), _dealt(whole, 1 if len(root.values) < _SMALL else shares)

    def _work(self, root: Table, workers: int, branch: Branch, should_split: Callable[[], bool]) -> Iterator[Any]:
        required = np.zeros(len(self.codes), np.bool_)
        required[list(self.request.required)] = True
        demands = Demands(self.request.constraints or Constraints.none(len(required)), required, self.spans.copy())
        walker, harvest = Walker(root, branch, self.request, demands, self.room), self.harvest()
        # A new task first reads the baskets of its stem. Working on alone for that long is never much worse.
        patience, waited = len(root.values) // _QUANTUM, 0
        for quantum in count(1):
            outcome = walker.advance(_QUANTUM)
            due = quantum % _QUANTA_PER_PAUSE == 0
            found = harvest(walker, self.codes) if due or self.eager or outcome != tree.PAUSED else None
            if due or found is not None:
                yield found
            if outcome == tree.FINISHED:
                return
            waited += should_split()
            if waited > patience and (given := walker.give_away()):
                waited = 0
                yield Split(_dealt(given, max(workers, 2)))


def _dealt(branch: Branch, hands: int) -> list[Branch]:
    return [branch._replace(children=branch.children[k::hands]) for k in range(min(hands, len(branch.children)))]
