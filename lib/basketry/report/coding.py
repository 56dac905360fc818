"""One pass over a section's table, in the form that the report works on: product numbers, floats and a key."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from basketry.core.model import grouping, schemas
from basketry.pipeline.census import Group
from basketry.report.catalogue import Catalogue
from basketry.report.kinds import Kind
from basketry.report.selection import KEY
from basketry.report.subject import Section

_ODD = np.uint64(0x9E3779B97F4A7C15)


def coded(
    section: Section, kind: Kind, groups: Sequence[Group], catalogue: Catalogue
) -> Iterator[tuple[Group, pa.RecordBatch]]:
    """The rows of each of the groups, batch by batch. An undefined measure is NaN."""
    present = set(section.columns())
    labels = [name + end for name in kind.items for end in ("_label", "_labels") if name + end in present]
    for batch in section.scan(list(dict.fromkeys([*section.by, *kind.items, *labels, *kind.figures]))):
        for group, rows in split(batch, section.by, groups):
            columns = {name: catalogue.lists(rows, name) for name in kind.items}
            keys = keys_of(list(columns.values()), catalogue, len(rows), sided="antecedent" in columns)
            yield group, pa.record_batch(columns | {name: _figure(rows[name]) for name in kind.figures} | {KEY: keys})


def split(
    batch: pa.RecordBatch, by: Sequence[str], groups: Sequence[Group] | None = None
) -> Iterator[tuple[Group, pa.RecordBatch]]:
    """The rows of each of the groups that has some, or of every group."""
    if not by:
        yield from [((), batch)] if len(batch) else ()
        return
    codes, values = grouping.numbered(grouping.joined([batch[name] for name in by], by))
    in_order, ends = np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))
    for group, rows in zip(grouping.as_texts(values), np.split(in_order, ends), strict=False):
        if groups is None or group in groups:
            yield group, batch.take(rows)


def keys_of(columns: Sequence[pa.Array], catalogue: Catalogue, rows: int, sided: bool = False) -> np.ndarray:
    """A hash of each row's products. If it is `sided`, it matters in which column they stand."""
    keys = np.zeros(rows, np.uint64)
    for column in columns:
        offsets, products = schemas.flat(column)
        sums = np.append(np.uint64(0), np.cumsum(catalogue.hashes[products]))
        keys = (keys * _ODD if sided else keys) + np.diff(sums[offsets])
    return keys


def _figure(column: pa.Array) -> pa.Array:
    if not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
        return column
    floats = column.cast(pa.float64(), safe=False)
    return floats.fill_null(np.nan) if floats.null_count else floats
