"""Uncertain itemsets as tasks for an engine. As ever, an itemset belongs to its lowest rank."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from basketry.core.mining.constraints.kernel import Constraints
from basketry.core.mining.request import Found, Request
from basketry.core.model.engine import Plan, Split
from basketry.core.model.rows import Rows
from basketry.itemsets.uncertain import kernel
from basketry.itemsets.uncertain.baskets import Scale, Uncertain

_KINDS = {"closed": kernel.CLOSED, "maximal": kernel.MAXIMAL, "all": kernel.ALL}
_OUT_ROWS, _OUT_ITEMS = 1 << 16, 1 << 19


@dataclass(frozen=True)
class UncertainSearch:
    request: Request
    """Its threshold, like the counts that are found, is in fixed point."""
    scale: Scale
    width: int
    enough: float = np.inf
    """A task may stop once it has counted more sets than this."""

    def plan(self, baskets: Uncertain, offered: range, workers: int = 1) -> Plan:
        """A task for each worker, of every so-manyth prefix. `baskets` include all that hold one of those."""
        prefixes = self.request.prefixes(offered)
        work = partial(self._work, baskets, baskets.rows.transpose(self.width))
        return work, [prefixes[k::workers] for k in range(min(workers, len(prefixes)))]

    def _work(
        self, baskets: Uncertain, by_item: Rows, prefixes: range, should_split: Callable[[], bool]
    ) -> Iterator[Found | Split | int | None]:
        constraints, counted = self.request.constraints or Constraints.none(self.width), 0
        space = self._start(prefixes, int(by_item.lengths()[prefixes].max()))
        out = Rows(
            np.zeros(_OUT_ROWS + 1, np.int64),
            np.empty(_OUT_ITEMS + self.width, np.int32),
            np.empty(_OUT_ROWS, np.int64),
        )
        state, outcome = space.state[0], kernel.PAUSED
        while outcome != kernel.FINISHED and counted <= self.enough:
            outcome = kernel.advance(baskets, by_item, constraints, space, out)
            if outcome == kernel.CRAMPED:
                space = _enlarged(space)
            found, state["found"] = int(state["found"]), 0
            counted += found
            if self.request.count_only or not found:
                yield found or None
            else:
                yield Found(*map(np.copy, out.slice(0, found)))
            left = range(state["next"], state["stop"], state["step"])
            if len(left) + bool(state["pending"]) > 1 and counted <= self.enough and should_split():
                state["next"], state["step"] = left.start + left.step, 2 * left.step
                yield Split([left[::2]])

    def _start(self, prefixes: range, tallest: int) -> kernel.Workspace:
        request, width = self.request, self.width
        settings = _KINDS[request.kind], request.min_count, request.min_size, request.max_size, request.count_only
        state = np.array(
            [(*settings, self.scale.unit, prefixes.start, prefixes.stop, prefixes.step, 0, 0, 0)], kernel.State.dtype
        )
        return kernel.Workspace(
            state,
            np.empty(2 * width, kernel.Node.dtype),
            np.empty(2 * tallest, kernel.Occurrence.dtype),
            np.array(request.required, np.int32),
            chosen=np.empty(width + 1, np.int32),
            touched=np.empty(width + 1, np.int32),
            children=np.empty(width + 1, np.int32),
            sums=np.zeros(width, np.int64),
            heights=np.zeros(width, np.int64),
            cursors=np.zeros(width, np.int64),
            frequent=np.zeros(width // 64 + 1, np.uint64),
        )


def _enlarged(space: kernel.Workspace) -> kernel.Workspace:
    """A node has fewer children than there are ranks, so if the stack has room for those, it is not what is short."""
    name = "stack" if space.state["pending"][0] + len(space.sums) > len(space.stack) else "occurrences"
    old = getattr(space, name)
    new = np.empty(2 * len(old), old.dtype)
    new[: len(old)] = old
    return space._replace(**{name: new})
