"""Row filters, run by DuckDB."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from itertools import product

import duckdb
import pyarrow as pa

from basketry.core.io.scan import Filter, Window
from basketry.core.model.errors import InputError, first_line

_PROBES = {"VARCHAR": "'x'", "DOUBLE": "1", "TIMESTAMP": "'2000-01-01'", "BOOLEAN": "true"}
_CLEAR_DATES = (
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y%m%d",
    "%d.%m.%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%b %d, %Y",
    "%B %d, %Y",
)
_MOST_CASTS = 6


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
    return cursor().from_arrow(_Stream(pa.table(table)))


@dataclass
class _Stream:
    table: pa.Table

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


def conditions(rows: Filter) -> list[str]:
    """The filter, as conditions that must all hold."""
    found = [rows.where] if rows.where else []
    if rows.window:
        found.append(f"{_day(rows.window)} BETWEEN '{rows.window.first}' AND '{rows.window.last}'")
    return found


def _day(window: Window) -> str:
    """A row's day. Without a format, text is read only if it can mean just one day."""
    if not window.in_text_file:
        return f"CAST({quote(window.column)} AS DATE)"
    cell = f"NULLIF(trim({quote(window.column)}::VARCHAR), '')"
    dated = rf"regexp_replace({cell}, '[ T]+\d+:\d.*', '')"
    formats = ", ".join(map(literal, [window.format] if window.format else _CLEAR_DATES))
    parsed = f"coalesce(try_strptime({dated}, [{formats}]), try_strptime({cell}, [{formats}]))::DATE"
    refusal = f"error('the date ' || {cell} || ' is unclear: say how it is spelt with --date-format, such as %d/%m/%Y')"
    return f"CASE WHEN {cell} IS NULL OR year({parsed}) >= 1000 THEN {parsed} ELSE {refusal} END"


def filtered(relation: duckdb.DuckDBPyRelation, rows: Filter) -> duckdb.DuckDBPyRelation:
    for condition in conditions(rows):
        relation = relation.filter(duckdb.SQLExpression(condition))
    return relation


def mentioned(rows: Filter, columns: Sequence[str]) -> list[str]:
    """The columns that the filter may need."""
    text = f"{rows.where or ''} {quote(rows.window.column) if rows.window else ''}".lower()
    return [
        name for name in columns if name and re.search(rf"(?<!\w){re.escape(quote(name.lower())[1:-1])}(?!\w)", text)
    ]


def casts_for(where: str | None, columns: Sequence[str]) -> dict[str, str]:
    """Types for the text columns that a condition compares with numbers or times.

    They come from the condition and not from the data, so that every file is read alike: the fewest casts under
    which it runs on a made-up row.
    """
    used = mentioned(Filter(where), columns)
    if not where or len(used) > _MOST_CASTS:
        return {}
    connection = cursor()
    for kinds in sorted(product(_PROBES, repeat=len(used)), key=lambda kinds: -kinds.count("VARCHAR")):
        row = ", ".join(f"{_PROBES[kind]}::{kind} AS {quote(name)}" for name, kind in zip(used, kinds, strict=True))
        try:
            connection.sql(f"SELECT {row or 1}").select(*map(duckdb.SQLExpression, _operands(where))).fetchall()
        except duckdb.Error:
            continue
        return {name: kind for name, kind in zip(used, kinds, strict=True) if kind != "VARCHAR"}
    return {}


def matching(table: pa.Table | pa.RecordBatch, rows: Filter, casts: dict[str, str] | None = None) -> pa.Array:
    """Which rows pass. With `casts`, blank text is null and those columns take their types."""
    used = table.select(mentioned(rows, table.schema.names) or table.schema.names[:1])
    cells = {
        field.name: f"NULLIF(trim({quote(field.name)}), '')::{casts.get(field.name, 'VARCHAR')}"
        if casts is not None and pa.types.is_string(field.type)
        else quote(field.name)
        for field in used.schema
    }
    with input_errors("cannot filter the rows"):
        relation = relation_of(used).select(", ".join(f"{cell} AS {quote(name)}" for name, cell in cells.items()))
        passes = duckdb.ConstantExpression(True)
        for condition in conditions(rows):
            passes &= duckdb.SQLExpression(condition)
        return relation.select(passes).to_arrow_table().column(0).combine_chunks()


def passing_partitions(partitions: pa.Table, rows: Filter, casts: dict[str, str] | None = None) -> list[int]:
    """The partitions that may hold a passing row, by those parts of the filter that need no other column."""
    import pyarrow.compute as pc

    keep = [True] * partitions.num_rows
    for condition in [part for whole in conditions(rows) for part in _operands(whole, ("CONJUNCTION_AND",))]:
        try:
            passes = pc.fill_null(matching(partitions, Filter(condition), casts), False).to_pylist()
        except InputError:
            continue
        keep = [before and now for before, now in zip(keep, passes, strict=True)]
    return [index for index, kept in enumerate(keep) if kept]


@cache
def _operands(condition: str, joiners: tuple[str, ...] = ("CONJUNCTION_AND", "CONJUNCTION_OR")) -> list[str]:
    """A condition taken apart at its ANDs and ORs."""
    connection = cursor()

    def call(function: str, argument: str) -> str:
        return str(connection.sql(f"SELECT {function}({literal(argument)})").fetchall()[0][0])

    with input_errors("--where"):
        tree = json.loads(call("json_serialize_sql", f"SELECT {duckdb.SQLExpression(condition)}"))
    select = tree["statements"][0]["node"]
    waiting, found = list(select["select_list"]), []
    while waiting:
        node = waiting.pop()
        if node["type"] in joiners:
            waiting += node["children"]
        else:
            select["select_list"] = [node]
            found.append(call("json_deserialize_sql", json.dumps(tree)).removeprefix("SELECT "))
    return found
