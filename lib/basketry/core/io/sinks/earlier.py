"""Whether what lies at a path is an earlier result, and not a user's own data or a changed copy of a result."""

import io
import json
from itertools import islice
from typing import IO, Any

import pyarrow as pa

from basketry.core.io.locations import Location
from basketry.core.io.sinks import files
from basketry.core.io.sinks.endings import FileFormat
from basketry.core.io.stored.commits import FORMAT_VERSION
from basketry.core.io.stored.table import StoredTable
from basketry.core.model.errors import InputError

Row = dict[str, Any]

_OPENINGS = (
    "a b count support lift",
    "items size base_count against_count base_support against_support ratio q_value change rank log10_q_value",
    "items size count support",
    "items size expected_count support",
    "antecedent consequent count support confidence lift",
    "rank item score antecedent consequent count support confidence lift",
    "number items size hits_all minimal reason",
    "kind items size cycles",
    "up down size count support",
    "baskets items entries empty mean_size median_size max_size sizes size_counts commonest commonest_counts",
    "items size",
    "a b count",
)
"""How the columns of results begin, after those of the group and the basket."""
_OF_TRANSVERSALS = "method cost proven lower_bound covered witnesses"
_FURTHER = (
    "proven weakest_pair covered leverage conviction jaccard odds_ratio p_value log10_p_value improvement"
    " antecedent_count consequent_count total min_counts frequent_items"
)
_FURTHER_ENDINGS = ("_itemsets", "_exact")
_DISTINCTIVE = 4
"""An opening of fewer columns could be anyone's, and less may stand around it."""
_EXAMINED_ROWS, _LONGEST_ROW = 10_000, 1 << 24


def is_result_table(table: StoredTable) -> bool:
    """The mark survives in a user's copy of the rows, so the log must show a commit of ours too."""
    version = table.format_version
    if version and version > FORMAT_VERSION:
        raise InputError(f"{table.location.uri} has format {version}, from a newer basketry: upgrade to write to it")
    first = next((commit for commit in table.history() if commit.note or commit.creates), None) if version else None
    return version is not None and (first is None or bool(first.note))


def is_result_file(location: Location, form: FileFormat, schema: pa.Schema) -> bool:
    """`schema` is that of the result to be written. An empty file counts: that is what `mktemp` leaves."""
    info = location.info()
    if not info.is_file or not info.size:
        return bool(info.is_file)
    try:
        if form.kind == "parquet":
            return _is_marked(location)
        with location.filesystem.open_input_stream(location.path, compression=form.compression) as raw:
            stream = io.BufferedReader(raw)
            names, rows = _json_rows(stream, form) if "json" in form.kind else _delimited_rows(stream, form)
        return not names or (_has_our_columns(names, schema.names) and _has_our_values(names, rows))
    except (ValueError, TypeError, OSError, RecursionError):
        return False


def _is_marked(location: Location) -> bool:
    """Arrow carries the mark over into a user's copy, but adds its schema beside it."""
    from pyarrow import parquet

    notes = parquet.read_metadata(location.path, filesystem=location.filesystem).metadata
    return list(notes or ()) == [files.PARQUET_MARK]


def _json_rows(stream: IO[bytes], form: FileFormat) -> tuple[list[str], list[Row]]:
    if form.kind == "json" and stream.readline(2) != b"[\n":
        raise ValueError("not an array with a row on each line")
    lines = [line for line in islice(stream, _EXAMINED_ROWS) if line != b"]\n"]
    rows = [json.loads(line.removesuffix(b",\n")) for line in lines]
    names = list(rows[0]) if rows else []
    if rows and not (isinstance(rows[0], dict) and names and lines[0].partition(b'":')[2][:1].strip()):
        raise ValueError("not an object without spaces")
    return names, rows


def _delimited_rows(stream: IO[bytes], form: FileFormat) -> tuple[list[str], list[Row]]:
    from pyarrow import csv

    start, delimiter = stream.read(_LONGEST_ROW), files.DELIMITERS[form.kind]
    if len(start) < _LONGEST_ROW and not start.endswith(b"\n"):
        raise ValueError("a last line without an end")
    whole_lines = pa.BufferReader(start[: start.rfind(b"\n") + 1])
    table = csv.read_csv(
        whole_lines,
        csv.ReadOptions(use_threads=False, block_size=_LONGEST_ROW),
        csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
    )
    names = table.schema.names
    if not start.startswith(delimiter.join('"' + name.replace('"', '""') + '"' for name in names).encode() + b"\n"):
        raise ValueError("a header that is not quoted throughout")
    return names, table.slice(0, _EXAMINED_ROWS).to_pylist()


def _has_our_columns(names: list[str], coming: list[str]) -> bool:
    labels = {name + ending for name in names for ending in ("_label", "_labels")}
    for opening in map(str.split, _OPENINGS):
        start = next((at for at in range(len(names)) if names[at : at + len(opening)] == opening), None)
        if start is None:
            continue
        further = set(names[start + len(opening) :]) - labels
        if len(opening) < _DISTINCTIVE:
            if further <= set(_OF_TRANSVERSALS.split()) and names[:start] == coming[:start]:
                return True
        elif all(name.endswith(_FURTHER_ENDINGS) for name in further - {*_FURTHER.split(), *coming}):
            return True
    return names == coming


def _has_our_values(names: list[str], rows: list[Row]) -> bool:
    """Counts are numbers, a set has its size, and stored counts have a row for the total, which names no item."""
    for row in rows:
        if list(row) != names or isinstance(row.get("count"), str) or isinstance(row.get("support"), str):
            return False
        if "items" in row and "size" in row:
            items = json.loads(row["items"]) if isinstance(row["items"], str) else row["items"]
            if len(items) != row["size"] or any(isinstance(item, dict | list) for item in items):
                return False
    are_counts = {"a", "b", "count"} <= set(names) and "support" not in names and len(rows) < _EXAMINED_ROWS
    return not are_counts or any(row["a"] in (None, "") and row["b"] in (None, "") for row in rows)
