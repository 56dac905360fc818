"""Chunks as Spark holds them: pickles in a binary column, which the JVM moves and caches without looking inside.

A pickle is cut into rows of at most 256 KB, so a chunk of any size fits Connect's messages and the JVM's heap.
"""

from __future__ import annotations

import io
import pickle
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark import cloudpickle
from pyspark.sql import types

from basketry.core.model.schemas import array

Batches = Iterator[pa.RecordBatch]

COLUMNS = types.StructType().add("key", types.LongType()).add("left", types.LongType()).add("piece", types.BinaryType())
"""A chunk's rows follow one another, and `left` counts them down to 0."""
RESULT, SPLIT, STOPPED, ASIDE, SIZE = range(5)
"""The keys of what a task yields: a result, tasks that it gives away, why it stopped early, a chunk for the driver,
and last of all the bytes of its results."""

_PIECE_BYTES = 1 << 18
"""Below half of the smallest region of the JVM's heap, from where an object takes whole regions."""
_BATCH_BYTES = 16 * _PIECE_BYTES


def pickled(chunk: Any) -> bytes:
    return cloudpickle.dumps(chunk, protocol=5)


def pack_keyed(pairs: Iterable[tuple[int, Any]]) -> Batches:
    for key, chunk in pairs:
        yield from _pieces(key, pickled(chunk))


def pack(chunks: Iterable[Any]) -> Batches:
    return pack_keyed((RESULT, chunk) for chunk in chunks)


def pack_measured(early: int, pairs: Iterable[tuple[int, Any]]) -> Batches:
    """Like `pack_keyed`, with a SIZE at the end. The first results, up to `early` bytes, are set ASIDE."""
    size = 0
    for key, chunk in pairs:
        blob = pickled(chunk)
        if key == RESULT and (early := early - len(blob)) < 0:
            size += len(blob)
            yield from _pieces(RESULT, blob)
        else:
            yield from _pieces(ASIDE if key == RESULT else key, blob)
    yield from _pieces(SIZE, pickled(size))


def pickles(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, io.BufferedReader]]:
    """Each chunk's key and pickle. One must be read to its end before the next is asked for."""
    rows = (
        row
        for batch in batches
        for row in zip(batch["key"].to_pylist(), batch["left"].to_pylist(), batch["piece"], strict=True)
    )
    for key, left, piece in rows:
        yield key, io.BufferedReader(_Joined(piece, left, rows))


def unpack_keyed(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, Any]]:
    return ((key, pickle.load(stream)) for key, stream in pickles(batches))


def unpack(batches: Iterable[pa.RecordBatch]) -> Iterator[Any]:
    return map(itemgetter(1), unpack_keyed(batches))


def _pieces(key: int, blob: bytes) -> Batches:
    whole, last = pa.py_buffer(blob), (len(blob) - 1) // _PIECE_BYTES
    for start in range(0, len(blob), _BATCH_BYTES):
        data = whole.slice(start, min(_BATCH_BYTES, len(blob) - start))
        offsets = np.array([*range(0, data.size, _PIECE_BYTES), data.size], np.int32)
        count = len(offsets) - 1
        pieces = pa.Array.from_buffers(pa.binary(), count, [None, pa.py_buffer(offsets), data])
        left = last - start // _PIECE_BYTES - np.arange(count)
        yield pa.record_batch([array(np.full(count, key, np.int64)), array(left), pieces], COLUMNS.names)


class _Joined(io.RawIOBase):
    """A chunk's pieces as a stream, from which its arrays are filled with no copy between."""

    def __init__(self, first: pa.BinaryScalar, left: int, rows: Iterator[tuple[int, int, pa.BinaryScalar]]) -> None:
        self._unread, self._left, self._rows = _view(first), left, rows

    def readable(self) -> bool:
        return True

    def readinto(self, target: Any) -> int:
        if self._left and not self._unread:
            _, self._left, piece = next(self._rows)
            self._unread = _view(piece)
        size = min(len(target), len(self._unread))
        target[:size], self._unread = self._unread[:size], self._unread[size:]
        return size


def _view(piece: pa.BinaryScalar) -> memoryview:
    return memoryview(piece.as_buffer()).cast("B")
