"""What an engine is asked to read by its own means."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa

from basketry.core.io.listing import File
from basketry.core.io.stored.table import StoredTable


class Alike(NamedTuple):
    """Parquet files that have one schema."""

    files: list[File]
    schema: pa.Schema
    places: list[int | None]
    """Where each column of the scan stands in them. Without a place it comes from their folders, or is null."""
    nanoseconds: frozenset[str]
    """The columns that are stored as timestamps of that unit, which Spark reads only as integers."""


class Partitions(NamedTuple):
    table: StoredTable
    chosen: str | None
    """A condition that chooses among them."""


@dataclass(frozen=True)
class Scan:
    source: list[Alike] | Partitions | Any
    """Or else a Spark DataFrame."""
    schema: pa.Schema
    """The settled names and types of the columns that are needed."""
    conditions: list[str]
    columns: list[str]
    """Those to hand over."""
