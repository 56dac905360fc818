"""Tables with types of their own, which the engine reads by its own means: here stored tables and DataFrames."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from basketry.core.io.columns import conform, settled_type
from basketry.core.io.filters.filter import Filter
from basketry.core.io.formats.scan import Partitions, Scan
from basketry.core.io.formats.table import Request, Table
from basketry.core.io.listing import Listing
from basketry.core.io.options import Reading
from basketry.core.io.stored.opening import open_stored
from basketry.core.model.batches import coalesce
from basketry.core.model.engine import Chunks, Engine
from basketry.core.model.schemas import texts

if TYPE_CHECKING:
    from basketry.core.io.filters.condition import Condition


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
    return Scan(source, request.schema, _tests(request), columns)


def _tests(request: Request) -> list[str]:
    return list(filter(None, (one.loose if one.recasts else one.sql for one in request.conditions)))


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


class StoredInput(EngineTable):
    """A Delta or Iceberg table, or anything in a catalog."""

    def __init__(self, engine: Engine, listing: Listing, reading: Reading) -> None:
        super().__init__(engine, reading)
        self._table = open_stored(listing.root, listing.version, engine)
        self.version, self.partitions = self._table.version_name, self._table.partitions
        self.schema = _settled(self._table.schema)
        self._choices: dict[tuple[Condition, ...], str | None] = {}

    def batches(self, columns: Sequence[str], rows: Filter, optional: Collection[str] = ()) -> Chunks[pa.RecordBatch]:
        request = self._request(columns, self._conditions(rows, self.schema), optional)
        return self._read(self._partitions(request), request)

    def estimate_rows(self, rows: Filter) -> int:
        request = self._request([], self._conditions(rows, self.schema), ())
        return self._count(self._partitions(request), rows)

    def _partitions(self, request: Request) -> Partitions:
        """Those that may pass, by their values alone: no reader can skip files by a date that is spelt as 20260128."""
        key = tuple(request.conditions)
        if key not in self._choices:
            whole = self._table.lists_all_partitions
            tested = {name for one in request.conditions if whole or one.recasts for name in one.columns}
            keys = [self.schema.field(name) for name in self.partitions if name in tested]
            keys = [own for own in keys if str(own.type).startswith(("int", "string", "date"))]
            groups = [keys] if whole and keys else [[own] for own in keys]
            self._choices[key] = " AND ".join(test for own in groups for test in self._choose(own, request)) or None
        return Partitions(self._table, self._choices[key])

    def _choose(self, keys: list[pa.Field], request: Request) -> Iterator[str]:
        """Where the list of values may lack some, it can only rule out those that it has."""
        from basketry.core.io.sql import literal, quote

        names = [key.name for key in keys]
        own_tests = replace(request, conditions=[one for one in request.conditions if set(one.columns) <= set(names)])
        found = self._table.partition_values(names, _tests(own_tests))
        if not found:
            return
        spelt = [[partition[name] or None for partition in found] for name in names]
        values = [texts(own).cast(key.type) for key, own in zip(keys, spelt, strict=True)]
        kept, _ = self._passing(pa.RecordBatch.from_arrays(values, schema=pa.schema(keys)), request.conditions)
        whole = self._table.lists_all_partitions
        for key, own in zip(keys, spelt, strict=True):
            spell = str if pa.types.is_integer(key.type) else literal
            passing, name = {own[at] for at in kept}, quote(key.name)
            listed = ", ".join(sorted(map(spell, filter(None, passing if whole else set(own) - passing))))
            if listed:
                yield f"({name} {'IN' if whole else 'NOT IN'} ({listed}) OR {name} IS NULL)"
            elif whole:
                yield f"({name} IS NULL)"
