"""The `compare` question: emerging patterns (Dong and Li), of a `sided` lake."""

import math

import numpy as np
import pyarrow as pa

from basketry.compare import search
from basketry.compare.chance import Chance
from basketry.compare.evidence import Evidence
from basketry.compare.options import Compare
from basketry.compare.paired import Paired, apart
from basketry.compare.selection import Change, Selector, rows_of
from basketry.compare.sides import only
from basketry.core.mining.significance.bands import Sizes
from basketry.core.mining.significance.correction import log_groups
from basketry.core.mining.worth import values_of
from basketry.core.model import schemas
from basketry.core.model.answer import Answer
from basketry.core.model.engine import Chunks
from basketry.core.model.lake import Lake
from basketry.core.model.run import Run
from basketry.core.model.valued import as_floats

SCHEMA = pa.schema(
    [
        schemas.items(),
        schemas.SIZE,
        *((name, pa.int64()) for name in ("base_count", "against_count")),
        *((name, pa.float64()) for name in ("base_support", "against_support", "ratio", "q_value")),
        ("change", pa.string()),
        ("rank", pa.int32()),
        ("log10_q_value", pa.float64()),
    ]
)
_VALUES = [schemas.VALUE, *(pa.field(name, pa.float64()) for name in ("base_value", "against_value"))]
_CHANGES = ("sold less", "sold more"), ("less attached", "more attached")
_CONTENDERS, _CONTENDERS_PER_ROW = 5000, 5


def answer(options: Compare, lake: Lake, run: Run) -> Answer:
    schema, paired = pa.schema([*SCHEMA, *(() if lake.value_scale is None else _VALUES)]), Paired.of(lake)
    totals = apart(np.array([paired.lake.total]), paired.unit)
    run.details.update(base_baskets=int(totals[0, 0]), against_baskets=int(totals[1, 0]))

    def rows() -> Chunks[pa.RecordBatch]:
        if not totals.all() or not paired.lake.items.counts.any():
            return lake.engine.of([])
        with run.unlimited() as whole:
            evidence = _evidence(options, paired, totals)
            contenders = _CONTENDERS + _CONTENDERS_PER_ROW * options.k
            found = search.changes(paired, evidence, options.max_size, contenders, whole)
            chosen = Selector(evidence, options.fdr, paired.recount, whole).chosen(found, options.min_size, options.k)
        return lake.engine.of([_measured(schema, chosen, totals, lake)] if chosen else [])

    return Answer(schema, rows, order=(("rank", "ascending"),))


def _evidence(options: Compare, paired: Paired, totals: np.ndarray) -> Evidence:
    lake, counts = paired.lake, apart(paired.lake.items.counts, paired.unit)
    evidence = Evidence.of(totals, counts, max(options.max_size, 2), log_groups(lake), options.fdr * options.k)
    if not (least := evidence.least_count(2)):
        return evidence
    codes, sized = lake.items.frequent(least * paired.unit), counts.any(axis=0)
    if lake.lineage is not None:
        sized[lake.lineage.parents[lake.lineage.parents >= 0]] = False
    bands = apart(Sizes.of(lake, codes[:0]).totals, paired.unit)
    return evidence._replace(chance=Chance.of(bands, counts, sized, codes))


def _measured(schema: pa.Schema, chosen: list[Change], totals: np.ndarray, lake: Lake) -> pa.RecordBatch:
    sets, counts = rows_of([own.items for own in chosen]), np.array([own.counts for own in chosen]).T
    log_q = np.minimum([own.log_p for own in chosen], 0)
    (base, against), (base_total, against_total) = counts.tolist(), totals[:, 0].tolist()
    ratios = [y * base_total / (x * against_total) if x else math.inf for x, y in zip(base, against, strict=True)]
    kinds = schemas.texts([_CHANGES[len(own.items) > 1][own.rose] for own in chosen])
    columns = [schemas.lists(sets.offsets, sets.items), sets.lengths(), *counts, *counts / totals, np.array(ratios)]
    columns += [np.exp(log_q), kinds, np.arange(1, len(chosen) + 1), log_q / math.log(10)]
    if lake.value_scale is not None:
        units = [values_of(only(side, lake), sets) for side in range(2)]
        columns += [as_floats(own, lake.value_scale) for own in (units[0] + units[1], *units)]
    return schemas.batch(schema, *columns)
