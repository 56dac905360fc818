"""A table with one more column: each row's day."""

from collections.abc import Collection, Sequence
from functools import partial

import pyarrow as pa

from basketry.core.io.filters.filter import Filter
from basketry.core.io.formats.table import Table
from basketry.core.io.written.cells import Spelling
from basketry.core.io.written.dates import days
from basketry.core.model.engine import Chunks


class Dated(Table):
    """The column `name` has the days of the table's `column`, in the time zone `zone`."""

    def __init__(self, table: Table, column: str, name: str, zone: str) -> None:
        self._table, self._column, self._name, self._zone = table, table.column(column, "--date-column"), name, zone
        self.schema = pa.schema([*(field for field in table.schema if field.name != name), (name, pa.date32())])
        self.engine = table.engine
        self.version, self.spelling, self.partitions = table.version, table.spelling, [*table.partitions, self._column]

    def batches(self, columns: Sequence[str], rows: Filter, optional: Collection[str] = ()) -> Chunks[pa.RecordBatch]:
        own = [name for name in columns if name != self._name]
        batches = self._table.batches(list(dict.fromkeys([*own, self._column])), rows, optional)
        return batches.each(partial(_with_day, own, self._column, self._name, self.spelling, self._zone))

    def estimate_rows(self, rows: Filter) -> int:
        return self._table.estimate_rows(rows)


def _with_day(
    own: list[str], column: str, name: str, spelling: Spelling, zone: str, batch: pa.RecordBatch
) -> pa.RecordBatch:
    return batch.select(own).append_column(name, days(batch[column], spelling, column, zone))
