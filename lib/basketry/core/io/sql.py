"""DuckDB, as a private calculator over Arrow."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache

import duckdb
import pyarrow as pa

from basketry.core.model.errors import InputError, first_line


@cache
def _database(threads: int) -> duckdb.DuckDBPyConnection:
    """A private database that downloads nothing, and neither writes nor remembers any file."""
    return duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "temp_directory": "",
            "enable_external_file_cache": False,
            "threads": threads,
            "preserve_insertion_order": threads == 1,
        }
    )


def cursor(threads: int = 1) -> duckdb.DuckDBPyConnection:
    """A connection for one query, in UTC. With one thread it runs in the caller's, and keeps the rows' order."""
    connection = _database(threads).cursor()
    with suppress(duckdb.InvalidInputException):  # In Jupyter without its widgets, where the bar is off already.
        connection.execute("SET enable_progress_bar = false")
    return connection.execute("SET TimeZone = 'UTC'")


def relation_of(table: pa.Table | pa.RecordBatch) -> duckdb.DuckDBPyRelation:
    """Rows for one small query. They go as a bare stream: for a table, DuckDB would import pandas."""
    return cursor().from_arrow(_Stream(table))


def evaluate(expression: str, columns: dict[str, pa.Array]) -> pa.Array:
    """An expression's value for each row."""
    rows = relation_of(pa.Table.from_arrays(list(columns.values()), list(columns)))
    return rows.select(duckdb.SQLExpression(expression)).to_arrow_table().column(0).combine_chunks()


@dataclass
class _Stream:
    table: pa.Table | pa.RecordBatch

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.table.__arrow_c_stream__(requested_schema)


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


@contextmanager
def input_errors(context: str) -> Iterator[None]:
    try:
        yield
    except duckdb.OutOfMemoryException as error:
        raise MemoryError(first_line(error)) from error
    except (duckdb.Error, OSError, pa.ArrowInvalid) as error:
        raise InputError(f"{context}: {first_line(error)}") from error
