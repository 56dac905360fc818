"""Tables with types of their own, which the engine reads by its own means: here Delta tables and DataFrames."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from basketry.core.io.columns import conform, settled_type
from basketry.core.io.filters.filter import Filter
from basketry.core.io.formats.scan import DeltaVersion, Scan
from basketry.core.io.formats.table import Request, Table
from basketry.core.io.listing import Listing
from basketry.core.io.options import Reading
from basketry.core.model.batches import coalesce
from basketry.core.model.engine import Chunks, Engine
from basketry.core.model.schemas import texts


class EngineTable(Table):
    """The engine tests the conditions that it can. Those that read numbers or dates from text are tested after it."""

    @property
    def _reader(self) -> Any:
        if self.engine.name == "spark":
            from basketry.core.io.formats import spark_scan

            return spark_scan
        from basketry.core.io.formats import local_scan

        return local_scan

    def _read(self, source: Any, request: Request) -> Chunks[pa.RecordBatch]:
        left = [condition for condition in request.conditions if condition.recasts]
        names = list(dict.fromkeys([*request.wanted, *(name for condition in left for name in condition.columns)]))
        schema = pa.schema(map(request.schema.field, names))
        batches = self._reader.batches(_scan(source, request, names), self.engine)
        select = partial(Request(schema, request.wanted, left).select, self.spelling, False)
        return batches.each(partial(conform, schema)).map(coalesce).each(select)

    def _count(self, source: Any, rows: Filter) -> int:
        request = self._request([], self._conditions(replace(rows, where=None), self.schema), ())
        return int(self._reader.count_rows(_scan(source, request, []), self.engine))


def _scan(source: Any, request: Request, columns: list[str]) -> Scan:
    tests = [condition.loose if condition.recasts else condition.sql for condition in request.conditions]
    return Scan(source, request.schema, list(filter(None, tests)), columns)


def _settled(schema: pa.Schema) -> pa.Schema:
    return pa.schema([(field.name, settled_type(field.type)) for field in schema])


class FrameTable(EngineTable):
    def __init__(self, engine: Engine, frame: Any, reading: Reading) -> None:
        super().__init__(engine, reading)
        self._frame = frame
        self.schema = _settled(self._reader.columns(frame))

    def batches(self, columns: Sequence[str], rows: Filter, optional: Collection[str] = ()) -> Chunks[pa.RecordBatch]:
        return self._read(self._frame, self._request(columns, self._conditions(rows, self.schema), optional))

    def estimate_rows(self, rows: Filter) -> int:
        return self._count(self._frame, rows)


class DeltaInput(EngineTable):
    def __init__(self, engine: Engine, listing: Listing, reading: Reading) -> None:
        from basketry.core.io import delta

        super().__init__(engine, reading)
        self._root, self._table = listing.root, delta.open_table(listing.root, listing.version)
        self.version, self.partitions = delta.version_name(self._table), self._table.metadata().partition_columns
        self.schema = _settled(pa.schema(self._table.schema().to_arrow()))

    def batches(self, columns: Sequence[str], rows: Filter, optional: Collection[str] = ()) -> Chunks[pa.RecordBatch]:
        request = self._request(columns, self._conditions(rows, self.schema), optional)
        return self._read(DeltaVersion(self._root, self._table.version(), self._chosen(request)), request)

    def estimate_rows(self, rows: Filter) -> int:
        return self._count(DeltaVersion(self._root, self._table.version(), None), rows)

    def _chosen(self, request: Request) -> str | None:
        """The partitions that may pass, by their values alone, since deltalake has an SQL of its own."""
        from basketry.core.io.sql import literal, quote

        tested = {name for condition in request.conditions for name in condition.columns}
        keys = [self.schema.field(name) for name in self.partitions if name in tested]
        keys = [key for key in keys if str(key.type).startswith(("int", "string", "date"))]
        found = self._table.partitions() if keys else []
        if not found:
            return None
        spelt = [[partition.get(key.name) or None for partition in found] for key in keys]
        values = [texts(own).cast(key.type) for key, own in zip(keys, spelt, strict=True)]
        kept, _ = self._passing(pa.RecordBatch.from_arrays(values, schema=pa.schema(keys)), request.conditions)
        tests = []
        for key, own in zip(keys, spelt, strict=True):
            spell = str if pa.types.is_integer(key.type) else literal
            listed = ", ".join(sorted({spell(value) for at in kept if (value := own[at])}))
            among = f"{quote(key.name)} IN ({listed}) OR " if listed else ""
            tests.append(f"({among}{quote(key.name)} IS NULL)")
        return " AND ".join(tests)
