"""What every kind of table offers: its columns, and chosen rows of them as Arrow batches."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import pyarrow as pa

from basketry.core.io.columns import Names, check_type
from basketry.core.io.filters.filter import Filter
from basketry.core.io.formats import partitions
from basketry.core.io.listing import File
from basketry.core.io.options import Reading
from basketry.core.io.written.cells import Spelling
from basketry.core.model.engine import Chunks, Engine
from basketry.core.model.errors import InputError, suggestion
from basketry.core.model.schemas import flags

if TYPE_CHECKING:
    from basketry.core.io.filters.condition import Condition

T = TypeVar("T")


@dataclass(frozen=True)
class Request:
    """The `wanted` columns of the rows that meet all conditions. A file may lack the `optional` ones."""

    schema: pa.Schema
    """The wanted columns, and then the others that the conditions need."""
    wanted: list[str]
    conditions: list[Condition]
    optional: Collection[str] = ()

    def select(self, spelling: Spelling, trim: bool, batch: pa.RecordBatch) -> pa.RecordBatch:
        for condition in self.conditions:
            batch = batch.filter(condition.passes(batch, spelling, trim))
        return batch.select(range(len(self.wanted)))


class Table(ABC):
    """Its columns and their types are settled when it is opened, before any engine reads a row."""

    schema: pa.Schema
    version: str | None = None
    """Changes whenever the content may have."""
    partitions: Sequence[str] = ()
    """The columns that come from folder names."""
    indexes: Sequence[str] = ()
    """The columns that were a data frame's index."""
    ragged = False
    one_object = False
    is_text = False
    """Whether all cells are text as people write it. A row of blank cells is then a blank line, and so no basket."""

    def __init__(self, engine: Engine, reading: Reading) -> None:
        self.engine, self._reading = engine, reading
        self.spelling = Spelling(reading.decimal, reading.date_format)

    @abstractmethod
    def batches(self, columns: Sequence[str], rows: Filter, optional: Collection[str] = ()) -> Chunks[pa.RecordBatch]:
        """A file that lacks a column is an error, unless it is `optional`: then its cells are null."""

    def derived(self, make: Callable[[Spelling, pa.RecordBatch], T], columns: Sequence[str], rows: Filter) -> Chunks[T]:
        """What a function makes of each batch, given how the batch's own file spells numbers and dates."""
        return self.batches(columns, rows).each(partial(make, self.spelling))

    @abstractmethod
    def estimate_rows(self, rows: Filter) -> int: ...

    def check_path(self, path: str) -> None:  # noqa: B027
        """Refuse a file whose records lack the field at a path such as `lines.sku`."""

    @cached_property
    def names(self) -> Names:
        return Names(self.schema.names)

    def column(self, name: str, option: str) -> str:
        """A column's own name, from one that may differ in letter case."""
        found = self.names.places(name)
        if not found:
            raise InputError(f"{option}: no column {name!r}{suggestion(name, self.names.names)}; {self.names.listed()}")
        if len(found) > 1:
            raise InputError(f"{option}: {len(found)} columns are named {name!r}")
        check_type(self.schema.field(found[0]))
        return self.names.names[found[0]]

    def _conditions(self, rows: Filter, schema: pa.Schema) -> list[Condition]:
        if not rows:
            return []
        from basketry.core.io.filters.condition import Condition

        places = Names(schema.names).places(rows.window.column)[:1] if rows.window else []
        found = [Condition.of(rows.window, schema.field(place), self.spelling) for place in places if rows.window]
        if rows.where:
            from basketry.core.io.filters.where import conditions_of

            found += conditions_of(rows.where, schema)
        return found

    def _request(self, columns: Sequence[str], conditions: list[Condition], optional: Collection[str]) -> Request:
        tested = [self.column(name, "--where") for condition in conditions for name in condition.columns]
        fields = [self.schema.field(self.names.places(name)[0]) for name in dict.fromkeys([*columns, *tested])]
        return Request(pa.schema(fields), list(columns), conditions, set(optional).difference(tested))

    def _passing(self, values: pa.RecordBatch, conditions: list[Condition]) -> tuple[np.ndarray, list[Condition]]:
        """Which partitions, given their `values`, pass the conditions that need no other column; and the others."""
        own = [one for one in conditions if one.columns and set(one.columns) <= set(values.schema.names)]
        kept = np.arange(len(values))
        for condition in own:
            passes = condition.passes(values, self.spelling, self.is_text)
            values, kept = values.filter(passes), kept[flags(passes)]
        return kept, [condition for condition in conditions if condition not in own]

    def _pruned(self, files: Sequence[File], keys: pa.Schema, rows: Filter) -> tuple[list[File], list[Condition]]:
        """The files whose folders pass the filter, and the conditions that their rows must still meet."""
        conditions = self._conditions(rows, self.schema)
        tested = [field for field in keys if any(field.name in condition.columns for condition in conditions)]
        if not tested:
            return list(files), conditions
        check_folders(files, [field.name for field in tested])
        values = pa.RecordBatch.from_arrays([partitions.column(files, key) for key in tested], schema=pa.schema(tested))
        kept, others = self._passing(values, conditions)
        return [files[at] for at in kept], others


def check_folders(files: Sequence[File], keys: Sequence[str]) -> None:
    for file, key in ((file, key) for key in keys for file in files):
        if key.casefold() not in partitions.of_file(file):
            raise InputError(f"{file.name} has no column {key!r}: the other files lie in folders named {key}=VALUE")
