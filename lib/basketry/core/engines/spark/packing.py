"""Chunks as Spark holds them: pickles in a binary column, which the JVM moves and caches without looking inside."""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Any

import pyarrow as pa
from pyspark import cloudpickle

Batches = Iterator[pa.RecordBatch]

COLUMNS = "key long, chunk binary"
RESULT, SPLIT, STOPPED = range(3)
"""The keys of what a task yields: a result, tasks that it gives away, or why it stopped early."""


def pack_keyed(pairs: Iterable[tuple[int, Any]]) -> Batches:
    for key, chunk in pairs:
        blob = pa.array([cloudpickle.dumps(chunk, protocol=5)], pa.binary())
        yield pa.record_batch([pa.array([key], pa.int64()), blob], ["key", "chunk"])


def pack(chunks: Iterable[Any]) -> Batches:
    return pack_keyed((RESULT, chunk) for chunk in chunks)


def unpack_keyed(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, Any]]:
    for batch in batches:
        for key, blob in zip(batch["key"].to_pylist(), batch["chunk"], strict=True):
            yield key, pickle.loads(blob.as_buffer())


def unpack(batches: Iterable[pa.RecordBatch]) -> Iterator[Any]:
    return map(itemgetter(1), unpack_keyed(batches))
