"""A rule's measures. Each is one division of exact integers: x/0 is infinite, and 0/0 is null."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.model import schemas
from basketry.core.model.options import Share
from basketry.core.model.ordering import Order
from basketry.core.model.ratios import Factors, meets, ratio
from basketry.rules.fisher import log_p_values
from basketry.rules.kernel import Found
from basketry.rules.strata import Strata

SCHEMA = pa.schema(
    [
        schemas.items("antecedent"),
        schemas.items("consequent"),
        schemas.COUNT,
        schemas.SUPPORT,
        ("confidence", pa.float64()),
        schemas.LIFT,
        *((name, pa.float64()) for name in ("leverage", "conviction", "jaccard", "odds_ratio", "p_value")),
        *((name, pa.int64()) for name in ("antecedent_count", "consequent_count", "total")),
        *((name, pa.float64()) for name in ("log10_p_value", "improvement")),
    ]
)
"""The last column is there only if it was asked for."""

_WITHOUT_IMPROVEMENT = SCHEMA.remove(len(SCHEMA) - 1)


class Kept(NamedTuple):
    """Rules that meet every option."""

    rules: Found
    improvement: np.ndarray | None = None

    @property
    def size(self) -> int:
        return len(self.rules.both)


def schema_of(with_improvement: bool) -> pa.Schema:
    return SCHEMA if with_improvement else _WITHOUT_IMPROVEMENT


def measured(total: int, strata: Strata | None, kept: Kept) -> pa.RecordBatch:
    """Without `strata`, the test is Fisher's among all the baskets."""
    found, further = kept.rules, [] if kept.improvement is None else [kept.improvement]
    antecedents, consequents, _ = found
    counts = found.both, antecedents.weights, consequents.weights
    kind = object if total >> 31 else np.int64 if total >> 26 else np.float64  # It holds any product of two exactly.
    both, left, right = (own.astype(kind) for own in counts)
    misses, totals = left - both, np.full(len(both), total)
    log_p = log_p_values(*counts, strata.effective_totals(antecedents, consequents) if strata else totals)
    measures = (
        ratio([found.both], [total]),
        ratio([found.both], [antecedents.weights]),
        ratio(*_lift(total, found)),
        _quotient(both * total - left * right, total * total),
        _quotient(left * (total - right), misses * total),
        _quotient(both, misses + right),
        _quotient(both * (total - misses - right), misses * (right - both)),
        np.exp(log_p),
    )
    sides = (schemas.lists(side.offsets, side.items) for side in (antecedents, consequents))
    columns = (
        *sides,
        found.both,
        *map(_nullable, measures),
        *counts[1:],
        totals,
        _nullable(log_p / math.log(10)),
        *further,
    )
    return schemas.batch(schema_of(bool(further)), *columns)


def with_lift(total: int, min_lift: Share | None, max_lift: Share | None, found: Found) -> Found:
    if min_lift:
        found = found.take(np.flatnonzero(meets(*_lift(total, found), min_lift)))
    return found if max_lift is None else found.take(np.flatnonzero(under_lift(total, max_lift, found)))


def under_lift(total: int, max_lift: Share, found: Found) -> np.ndarray:
    """Whether each rule's lift is at most this. A float is kept to by every ratio that rounds to it."""
    above, below = _lift(total, found)
    return meets(below, above, 1 / max_lift) if isinstance(max_lift, Fraction) else ratio(above, below) <= max_lift


def _lift(total: int, found: Found) -> tuple[Factors, Factors]:
    return [found.both, total], [found.antecedents.weights, found.consequents.weights]


def ranking(measure: str) -> Order:
    """Sort keys that put the better rule first, and of two equal ones the commoner."""
    direction = "ascending" if measure.endswith("p_value") else "descending"
    return tuple({measure: direction, "count": "descending"}.items())


def _quotient(above: np.ndarray, below: np.ndarray | int) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.divide(np.asarray(above, np.float64), np.asarray(below, np.float64))


def _nullable(values: np.ndarray) -> pa.Array:
    known = ~np.isnan(values)
    validity = None if known.all() else pa.py_buffer(np.packbits(known, bitorder="little"))
    return pa.Array.from_buffers(pa.float64(), len(values), [validity, pa.py_buffer(values)])
