"""A rule's measures. Each is one division of exact integers: x/0 is infinite, and 0/0 is null."""

import numpy as np
import pyarrow as pa

from basketry.core.model import schemas
from basketry.core.model.options import Share
from basketry.core.model.ordering import Order
from basketry.core.model.ratios import Factors, meets, ratio
from basketry.rules.fisher import p_values
from basketry.rules.kernel import Found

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
    ]
)


def measured(total: int, found: Found) -> pa.RecordBatch:
    antecedents, consequents, _ = found
    counts = found.both, antecedents.weights, consequents.weights
    kind = object if total >> 31 else np.int64 if total >> 26 else np.float64  # It holds any product of two exactly.
    both, left, right = (own.astype(kind) for own in counts)
    misses = left - both
    measures = (
        ratio([found.both], [total]),
        ratio([found.both], [antecedents.weights]),
        ratio(*_lift(total, found)),
        _quotient(both * total - left * right, total * total),
        _quotient(left * (total - right), misses * total),
        _quotient(both, misses + right),
        _quotient(both * (total - misses - right), misses * (right - both)),
        p_values(*counts, total),
    )
    sides = (schemas.lists(side.offsets, side.items) for side in (antecedents, consequents))
    return schemas.batch(SCHEMA, *sides, found.both, *map(_nullable, measures), *counts[1:], np.full(len(both), total))


def with_lift(total: int, min_lift: Share | None, found: Found) -> Found:
    return found.take(np.flatnonzero(meets(*_lift(total, found), min_lift))) if min_lift else found


def _lift(total: int, found: Found) -> tuple[Factors, Factors]:
    return [found.both, total], [found.antecedents.weights, found.consequents.weights]


def ranking(measure: str) -> Order:
    """Sort keys that put the better rule first, and of two equal ones the commoner."""
    return tuple({measure: "ascending" if measure == "p_value" else "descending", "count": "descending"}.items())


def _quotient(above: np.ndarray, below: np.ndarray | int) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.divide(np.asarray(above, np.float64), np.asarray(below, np.float64))


def _nullable(values: np.ndarray) -> pa.Array:
    known = ~np.isnan(values)
    validity = None if known.all() else pa.py_buffer(np.packbits(known, bitorder="little"))
    return pa.Array.from_buffers(pa.float64(), len(values), [validity, pa.py_buffer(values)])
