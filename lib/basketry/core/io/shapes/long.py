"""Baskets from a row for each basket and item, wherever in the input a basket's rows stand."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from basketry.core.io.raw import Raw, basket_name
from basketry.core.io.shapes.cells import Roles
from basketry.core.io.values import clean, codes_of, whole_numbers
from basketry.core.model.dictionary import or_missing
from basketry.core.model.engine import Chunks, Engine
from basketry.core.model.errors import InputError
from basketry.core.model.rows import Rows, writable
from basketry.core.model.schemas import array, numbers
from basketry.core.native.jit import bare, mix

if TYPE_CHECKING:
    from basketry.core.io.shapes.sales import Sold

_BUCKET_ROWS = 4_000_000
_ROW_BYTES = 150
_MANY_BUCKETS = 128


def assemble(engine: Engine, item: str, roles: Roles, rows: int, batches: Chunks[Any]) -> Chunks[Raw]:
    """Shuffle the rows into buckets by a hash of their key, then sort each bucket into baskets. They may be `Sold`."""
    quick = min(rows // _BUCKET_ROWS, _MANY_BUCKETS)
    buckets = 1 + max(quick, min(rows * _ROW_BYTES // engine.memory, rows // 1000))
    return batches.map(partial(_scatter, roles.keys, buckets)).group(partial(_baskets, item, roles), buckets)


def _scatter(
    keys: tuple[str, ...], buckets: int, chunks: Iterator["pa.RecordBatch | Sold"]
) -> Iterator[tuple[int, Any]]:
    for chunk in chunks:
        if buckets == 1:
            yield 0, chunk
            continue
        batch = chunk if isinstance(chunk, pa.RecordBatch) else chunk.batch
        hashes = np.zeros(len(batch), np.uint64)
        for key in keys:
            hashes = (hashes + _hashes(batch[key])) * np.uint64(0x9E3779B97F4A7C15)
        members = Rows.grouping(((hashes >> np.uint64(32)) * np.uint64(buckets)) >> np.uint64(32), buckets)
        filled = np.flatnonzero(members.lengths())
        for place, bucket in enumerate(filled):
            own = batch.take(array(members.row(bucket)))
            yield int(bucket), own if chunk is batch else chunk.some(own, with_counts=place == len(batch) % len(filled))


def _hashes(cells: pa.Array) -> np.ndarray:
    if pa.types.is_signed_integer(cells.type):
        return numbers(cells.fill_null(0) if cells.null_count else cells).astype(np.uint64)
    codes, labels = codes_of(cells)
    _, offsets, data = labels.cast(pa.large_string()).buffers()
    hashes = np.zeros(len(labels) + 1, np.uint64)
    _hash_text(np.frombuffer(offsets, np.int64).copy(), np.frombuffer(data or b"", np.uint8).copy(), hashes[:-1])
    return hashes[codes]


@bare
def _hash_text(offsets: np.ndarray, data: np.ndarray, hashes: np.ndarray) -> None:
    for label in range(len(hashes)):
        for at in range(offsets[label], offsets[label + 1]):
            hashes[label] = mix(hashes[label] + np.uint64(data[at]))


def _baskets(item: str, roles: Roles, _bucket: int, chunks: Iterable[Any]) -> Iterator[Raw]:
    parts = list(chunks)
    sold: Sold | None = None if isinstance(parts[0], pa.RecordBatch) else parts[0].concat(parts)
    batch = sold.batch if sold else pa.concat_batches(parts)
    parts.clear()
    batch, owners = _owners(item, roles, batch)
    if not len(batch) and not sold:
        return
    members = Rows.grouping(owners, int(owners.max(initial=-1)) + 1)
    firsts, order = members.items[members.offsets[:-1]], array(members.items)
    if roles.weight:
        weights = whole_numbers(batch[roles.weight])
        for row in np.flatnonzero(weights != weights[firsts][owners])[:1]:
            raise InputError(f"--weight differs within the basket {basket_name(batch.select(roles.keys), row)}")
    probabilities = batch[roles.probability].take(order) if roles.probability else None
    described = roles.of(batch.select(list(dict.fromkeys(roles.columns))).take(array(firsts)))
    noted = Counter(split_baskets=_in_several_groups(item, roles, batch.take(array(firsts))) if roles.by else 0)
    raw = Raw(members.offsets, batch[item].take(order), probabilities=probabilities, noted=noted, **described)
    yield sold.added_to(raw, batch, members.items) if sold else raw


def _in_several_groups(item: str, roles: Roles, baskets: pa.RecordBatch) -> int:
    """How many basket numbers have a basket in more than one group."""
    return int((np.bincount(_owners(item, replace(roles, by=()), baskets)[1]) > 1).sum())


def _owners(item: str, roles: Roles, batch: pa.RecordBatch) -> tuple[pa.RecordBatch, np.ndarray]:
    """The rows that are not blank, and the number of each one's basket. Each group has baskets of its own."""
    owners: np.ndarray | None = None
    for key in dict.fromkeys([*roles.keys, *roles.by]):
        codes, labels = codes_of(batch[key])
        if key in roles.keys and len(codes) and codes.min() < 0:
            lost = clean(batch[item].take(array(np.flatnonzero(codes < 0)))).drop_null()
            if len(lost):
                raise InputError(
                    f"a row with the item {lost[0].as_py()!r} has no {key!r}, so its basket is unknown: "
                    f'leave such rows out with --where "{key} IS NOT NULL"'
                )
            return _owners(item, roles, batch.take(array(np.flatnonzero(codes >= 0))))
        if owners is not None:
            codes = or_missing(array(owners.astype(np.int64) * (len(labels) + 1) + codes).dictionary_encode().indices)
        owners = codes
    assert owners is not None
    return batch, writable(owners, np.int32)
