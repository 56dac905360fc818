"""The `findings` question."""

import math

import numpy as np
import pyarrow as pa

from basketry.core.mining.significance.correction import log_q_values
from basketry.core.mining.worth import values_of
from basketry.core.model import schemas
from basketry.core.model.answer import Answer
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows, offsets_of
from basketry.core.model.run import Run
from basketry.core.model.valued import as_floats
from basketry.findings.avoiding import shortfalls
from basketry.findings.options import Findings
from basketry.findings.search import bundles
from basketry.findings.shortlist import Finding, admits

Ranked = tuple[list[Finding], np.ndarray | None]
"""Findings, best first, and with `--value` the value of their excesses."""


def answer(options: Findings, lake: Lake, run: Run) -> Answer:
    valued = lake.value_scale is not None
    measures = ["expected", "ratio", "q_value", *["value", "excess_value"] * valued, "excess", "log10_q_value"]
    schema = pa.schema([schemas.items(), schemas.SIZE, schemas.COUNT, *((name, pa.float64()) for name in measures)])

    with run.unlimited() as whole:
        rows = _measured(schema, lake, *(_avoiding if options.negative else _attracting)(options, lake, whole))
    order = "excess_value" if valued else "excess", "ascending" if options.negative else "descending"
    return Answer(schema, lambda: lake.engine.of([rows]), order=(order,))


def _attracting(options: Findings, lake: Lake, run: Run) -> Ranked:
    """An excess basket is worth the mean of those that hold the set."""
    findings, worth = sorted(bundles(options, lake, run), key=lambda own: (-own.excess, own.items)), None
    if lake.value_scale is not None:
        worth = _values(lake, _sets(findings)) * [own.excess / own.baskets for own in findings]
    best = np.arange(len(findings)) if worth is None else np.argsort(-worth, kind="stable")
    return [findings[k] for k in best[: options.k]], None if worth is None else worth[best[: options.k]]


def _avoiding(options: Findings, lake: Lake, run: Run) -> Ranked:
    """A missing basket is worth the sum of the two items' mean values."""
    pairs = shortfalls(lake, math.log(options.fdr * options.k), run)
    scores = pairs.counts - pairs.expected
    if lake.value_scale is not None:
        codes, places = np.unique([pairs.a, pairs.b], return_inverse=True)
        means = _values(lake, Rows.of(np.arange(len(codes) + 1), codes)) / lake.items.counts[codes]
        scores *= means[places].reshape(2, -1).sum(axis=0)
    best: list[int] = []
    for k in np.lexsort((pairs.b, pairs.a, scores)):
        if len(best) < options.k and admits(pairs.corrected[k], len(best) + 1, options.k, options.fdr):
            best.append(k)
    columns = zip(*(column[best].tolist() for column in pairs), strict=True)
    return [Finding((a, b), *numbers) for a, b, *numbers in columns], None if lake.value_scale is None else scores[best]


def _sets(findings: list[Finding]) -> Rows:
    lengths = np.array([len(own.items) for own in findings], np.int64)
    return Rows.of(offsets_of(lengths), np.array([item for own in findings for item in own.items], np.int32))


def _values(lake: Lake, sets: Rows) -> np.ndarray:
    return as_floats(values_of(lake, sets), lake.value_scale or 0) if sets.size else np.empty(0)


def _measured(schema: pa.Schema, lake: Lake, findings: list[Finding], worth: np.ndarray | None) -> pa.RecordBatch:
    sets, counts = _sets(findings), np.array([own.baskets for own in findings], np.int64)
    expected, log_q = (
        np.array([own.expected for own in findings]),
        log_q_values(np.array([own.corrected for own in findings])),
    )
    money = () if worth is None else (_values(lake, sets), worth)
    measures = expected, counts / expected, np.exp(log_q), *money, counts - expected, log_q / math.log(10)
    return schemas.batch(schema, schemas.lists(sets.offsets, sets.items), sets.lengths(), counts, *measures)
