"""An Iceberg table that this process reads by itself, through pyiceberg."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pyarrow as pa
from pyiceberg.catalog import load_catalog
from pyiceberg.catalog.noop import NoopCatalog
from pyiceberg.exceptions import NoSuchNamespaceError, NoSuchTableError
from pyiceberg.io.pyarrow import ArrowScan, PyArrowFile, PyArrowFileIO, schema_to_pyarrow
from pyiceberg.serializers import FromInputFile
from pyiceberg.table import DataScan, StaticTable, Table
from pyiceberg.transforms import IdentityTransform
from pyiceberg.utils.config import Config

from basketry.core.io.columns import settled_type
from basketry.core.io.locations import Location
from basketry.core.io.stored.commits import FORMAT_KEY, IcebergSnapshot, Written, iceberg_history
from basketry.core.io.stored.iceberg_filters import row_filter
from basketry.core.io.stored.table import StoredTable
from basketry.core.io.table_names import TableName
from basketry.core.model.errors import BasketryError, InputError, first_line

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from basketry.core.engines.spark.engine import SparkEngine


class _Files(PyArrowFileIO):
    """Reaches a store as basketry does for any other path."""

    def new_input(self, location: str) -> PyArrowFile:
        place = Location.of(location)
        return PyArrowFile(location, place.path, place.filesystem)


def at_path(location: Location, metadata: Location) -> LocalIceberg:
    files = _Files()
    with _errors(location):
        content = FromInputFile.table_metadata(files.new_input(metadata.uri))
    return LocalIceberg(location, StaticTable(("table",), content, metadata.uri, files, NoopCatalog("none")))


def in_catalog(name: TableName) -> LocalIceberg | None:
    """In the catalog that the first part names, if pyiceberg knows one such, and else in its default catalog."""
    with _errors(name):
        config = Config()
        known = config.get_known_catalogs()
        named = len(name.parts) > 2 and name.parts[0].lower() in known
        if not named and config.get_default_catalog_name().lower() not in known:
            raise InputError(
                f"{name.uri}: the local engine looks for it in pyiceberg's catalogs, "
                f"and .pyiceberg.yaml has {', '.join(map(repr, known)) or 'none'}: for Spark's, leave out --engine"
            )
        try:
            return LocalIceberg(name, load_catalog(name.parts[0] if named else None).load_table(name.parts[named:]))
        except (NoSuchTableError, NoSuchNamespaceError):
            return None


class LocalIceberg(StoredTable):
    def __init__(self, location: Location, table: Table, snapshot: int | None = None) -> None:
        self.location, self._table, self._asked = location, table, snapshot

    @cached_property
    def schema(self) -> pa.Schema:
        stored = schema_to_pyarrow(self._scan(()).projection(), include_field_ids=False)
        return pa.schema([(field.name, settled_type(field.type)) for field in stored])

    @property
    def partitions(self) -> list[str]:
        names = (self._column(field) for field in self._table.spec().fields)
        return [name for name in names if name and name in self.schema.names]

    @property
    def version(self) -> int:
        return self._asked or self._table.metadata.current_snapshot_id or 0

    @property
    def version_name(self) -> str:
        metadata = self._table.metadata
        return f"snapshot {self.version} of Iceberg table {metadata.table_uuid}, schema {metadata.current_schema_id}"

    @property
    def format_version(self) -> int | None:
        return int(self._table.properties.get(FORMAT_KEY, 0)) or None

    def at(self, version: int) -> LocalIceberg:
        if not self._table.snapshot_by_id(version):
            raise InputError(f"{self.location.uri} no longer has the snapshot {version}")
        return LocalIceberg(self.location, self._table, version)

    def history(self) -> Iterator[Written]:
        snapshots = {
            own.snapshot_id: IcebergSnapshot(own.parent_snapshot_id, said.operation.value, said.additional_properties)
            for own in self._table.snapshots()
            if (said := own.summary) is not None
        }
        return iceberg_history(snapshots, self.version)

    def partition_values(self, keys: Sequence[str], tests: Sequence[str] = ()) -> list[dict[str, str | None]]:
        specs = {number: list(map(self._column, spec.fields)) for number, spec in self._table.specs().items()}
        files = [(specs[task.file.spec_id], task.file.partition) for task in self._tasks(tests)]
        found = {tuple(values[own.index(key)] if key in own else None for key in keys) for own, values in files}
        columns = [pa.array([own[at] for own in found], self.schema.field(key).type) for at, key in enumerate(keys)]
        return list(pa.table([column.cast(pa.string()) for column in columns], list(keys)).to_pylist())

    def has_files(self, day: date) -> bool:
        """Iceberg removes a snapshot before its files."""
        return True

    def count(self) -> int:
        return sum(task.file.record_count for task in self._tasks(()))

    def read(self, columns: Sequence[str], partitions: str | None, tests: Sequence[str] = ()) -> pa.RecordBatchReader:
        tests = [partitions, *tests] if partitions else tests
        scan, tasks = self._scan(tests).select(*columns), self._tasks(tests)
        stored = schema_to_pyarrow(scan.projection(), include_field_ids=False)
        schema = pa.schema([(name, stored.field(name).type) for name in columns])
        reader = ArrowScan(self._table.metadata, self._table.io, scan.projection(), scan.row_filter)

        def batches() -> Iterator[pa.RecordBatch]:
            for task in tasks:  # Given them all, pyiceberg would read ahead without bound.
                yield from (batch.select(columns).cast(schema) for batch in reader.to_record_batches([task]))

        return pa.RecordBatchReader.from_batches(schema, batches())

    def frame(self, engine: SparkEngine) -> DataFrame:
        from basketry.core.io.spark_names import hadoop_path

        reader = engine.session.read.format("iceberg")
        try:
            frame = (reader.option("versionAsOf", self._asked) if self._asked else reader).load(
                hadoop_path(Location.of(self._table.metadata_location))
            )
            _ = frame.schema
        except Exception as error:
            if "DATA_SOURCE_NOT_FOUND" not in str(error):
                raise
            raise InputError(
                f"{self.location.uri} is an Iceberg table, and this Spark session has no Iceberg: use --engine local"
            ) from error
        return frame

    def places(self) -> list[Location]:
        return [Location.of(self._table.location())]

    def _column(self, partition: Any) -> str | None:
        """The column whose own values a field of the partitioning has."""
        plain = isinstance(partition.transform, IdentityTransform)
        return self._table.schema().find_column_name(partition.source_id) if plain else None

    def _scan(self, tests: Sequence[str]) -> DataScan:
        scan = self._table.scan(snapshot_id=self._asked)
        return scan.filter(row_filter(tests, self.schema)) if tests else scan

    def _tasks(self, tests: Sequence[str]) -> list[Any]:
        with _errors(self.location):
            return list(self._scan(tests).plan_files())


@contextmanager
def _errors(table: Location) -> Iterator[None]:
    """pyiceberg's errors, and those of the catalogs' clients, have no class in common."""
    try:
        yield
    except (BasketryError, MemoryError):
        raise
    except Exception as error:
        cause = first_line(error)
        if "equality deletes" in cause:
            cause = "pyiceberg cannot apply its equality deletes. Spark can: add --engine spark"
        raise InputError(f"cannot read the Iceberg table {table.uri}: {cause}") from error
