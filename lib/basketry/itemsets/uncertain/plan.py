"""The `itemsets` question, for baskets with probabilities."""

from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np
import pyarrow as pa

from basketry.core.mining.request import Found, summed
from basketry.core.model import schemas
from basketry.core.model.answer import Answer
from basketry.core.model.engine import Chunks
from basketry.core.model.lake import Lake
from basketry.core.model.run import Run
from basketry.core.model.thresholds import least_ratio
from basketry.itemsets.direct import Asked
from basketry.itemsets.estimate import too_long
from basketry.itemsets.options import Itemsets
from basketry.itemsets.search import coded
from basketry.itemsets.uncertain.baskets import Scale, with_expected_counts
from basketry.itemsets.uncertain.search import UncertainSearch
from basketry.itemsets.uncertain.shards import explore

SCHEMA = pa.schema([schemas.items(), schemas.SIZE, pa.field("expected_count", pa.float64()), schemas.SUPPORT])


def answer(options: Itemsets, lake: Lake, run: Run) -> Answer:
    threshold = max(Fraction(options.min_count or 0), least_ratio(options.min_support or 0.0) * lake.total)
    written = Fraction(str(options.min_support or 0)) * lake.total
    run.details["min_expected_count"] = float(max(Fraction(options.min_count or 0), written))
    scale = Scale.of(lake.total)
    request, codes = Asked(options, with_expected_counts(lake, scale)).at(scale.floor(threshold))

    def count(enough: float = np.inf) -> int:
        search = UncertainSearch(replace(request, count_only=True), scale, len(codes), enough)
        return summed(explore(search, lake, codes, run))

    def rows() -> Chunks[pa.RecordBatch]:
        most = options.row_bound(run)
        if most and len(codes) >= most.bit_length() and count(most) > most:
            raise too_long(options.kind, most)
        found = explore(UncertainSearch(request, scale, len(codes)), lake, codes, run)
        return found.each(partial(_measured, codes, scale, lake.total))

    return Answer(SCHEMA, rows, count, (("expected_count", "descending"),))


def _measured(codes: np.ndarray, scale: Scale, total: int, found: Found) -> pa.RecordBatch:
    sets = coded(codes, found)
    counts = scale.counts(sets.weights)
    return schemas.batch(SCHEMA, schemas.lists(sets.offsets, sets.items), sets.lengths(), counts, counts / total)
