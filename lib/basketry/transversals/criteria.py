"""Measuring any sample of minimal transversals against them all, from Python."""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np

from basketry.core.io.sets import all_rows, read_sets
from basketry.core.model.errors import InputError
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.core.model.spelling import public
from basketry.transversals.options import Transversals
from basketry.transversals.sampling.comparison import compared
from basketry.transversals.simplify import hypergraphs


class _Baskets(Protocol):
    """What `basketry.read` returns."""

    @property
    def lake(self) -> Lake: ...


@public
def representativeness(baskets: _Baskets, sample: Any, **options: Any) -> dict[str, Any]:
    """Compare a sample, in any form that `verify` reads, with the whole. Options are those of `transversals`.

    `size`, `item` and `rank` each hold the lists `values`, `sample` and `whole` (the share of sets with each value)
    and a `distance`: the total variation, or for items the largest difference. `reference` says what the whole is:
    "exact", "estimated" from a large uniform sample, or None where neither can be had.
    """
    question, lake = Transversals.parse(options), baskets.lake
    if lake.group is not None:
        raise InputError("representativeness compares one sample with one whole, so it takes no --by")
    given, run = read_sets(sample, "the sample"), Run(question.seed)
    codes = lake.items.find(given.items.labels)
    if (codes < 0).any():
        raise InputError(f"the sample: no basket holds the item {given.items.label(int(np.argmin(codes)))!r}")
    sets = Rows.concat(all_rows(given).collect()).recode(codes)
    return compared(lake, hypergraphs(question, lake, run, canonical=True)[1], sets, run)
