"""Chunks that pass through the driver: on their way from it, or because the executors may not keep them."""

from __future__ import annotations

import io
import pickle
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from basketry.core.engines.spark.packing import Batches
from basketry.core.engines.spark.shipping import Parcel, parcel

_PARCEL_BYTES = 1 << 25


class Hand:
    """The pickles of one partition's chunks. The driver sends them on as they come, so it holds few."""

    def __init__(self, session: SparkSession) -> None:
        self._session, self._unsent = session, bytearray()
        self._parcels: list[Parcel] = []
        self.size = 0

    def add(self, blob: bytes) -> None:
        self._unsent += blob
        self.size += len(blob)
        if len(self._unsent) >= _PARCEL_BYTES:
            self.parcels()

    def parcels(self) -> list[Parcel]:
        if self._unsent:
            self._parcels.append(parcel(self._session, memoryview(self._unsent).toreadonly()))
            self._unsent = bytearray()
        return self._parcels


def opened(hands: Iterator[list[Parcel]]) -> Iterator[Any]:
    """The chunks that were added to the hands."""
    for sent in (sent for hand in hands for sent in hand):
        data = sent.value
        stream = io.BytesIO(data)
        while stream.tell() < len(data):
            yield pickle.load(stream)


def streamed(frame: DataFrame) -> Batches:
    """The frame's rows in order, of which the driver holds a partition at most."""
    return (pa.RecordBatch.from_pylist([row.asDict()]) for row in frame.toLocalIterator())
