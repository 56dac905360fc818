"""Reading a list of sets that someone gives us to examine."""

from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.core.engines import is_spark_frame
from basketry.core.engines.local.engine import LocalEngine
from basketry.core.engines.spark.versions import to_arrow
from basketry.core.io.listing import Listing
from basketry.core.io.named import NamedTable
from basketry.core.io.options import Reading
from basketry.core.io.registry import STORED
from basketry.core.io.source import Source
from basketry.core.io.tables import is_empty_json
from basketry.core.model.engine import Chunks
from basketry.core.model.errors import InputError
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows


def read_sets(source: Any, option: str, by: tuple[str, ...] = ()) -> Lake:
    """The sets as baskets, in their order: a result of ours in any form, a table's only list column, or lines.

    They have groups if there are the columns `by`.
    """
    source = to_arrow(source) if is_spark_frame(source) else source
    source = source.to_arrow() if hasattr(type(source), "to_arrow") else source  # A result is computed once.
    try:
        return _open(NamedTable.of(source).found(), by).load()
    except InputError as error:
        raise InputError(f"{option}: {error}") from error


def _open(source: Any, by: tuple[str, ...]) -> Source:
    if is_empty_json(source):
        source = pa.table({"items": pa.array([], pa.list_(pa.string()))})
    kind = source.format if isinstance(source, Listing) else None
    if kind in STORED:
        from basketry.core.io.finished import at_last_date

        source = at_last_date(source)
    shapes: list[dict[str, Any]] = [{}] if kind == "dat" else [{"items": ("items",)}, {"lines": kind == "csv"}]
    *likelier, last = (Reading(**shape, by=columns) for columns in dict.fromkeys([by, ()]) for shape in shapes)
    engine = LocalEngine(threads=1)
    for reading in likelier:
        with suppress(InputError):
            return Source(engine, source, reading)
    return Source(engine, source, last)


def all_rows(sets: Lake) -> Chunks[Rows]:
    """Every set, empty ones too, in the codes of its own dictionary."""
    return sets.rows(np.arange(len(sets.items)), min_length=0)
