"""Keep a table of daily counts up to date with a growing source.

Each micro-batch's counts are appended, under the stream's name and the batch's number. Delta skips a number that it
has seen, so a batch that is repeated after a crash is not counted twice.
"""

import json
from collections.abc import Callable
from typing import Any

import msgspec

from basketry.baskets import Baskets
from basketry.core.engines import as_spark, open_engine
from basketry.core.io.formats.dated import Dated
from basketry.core.io.listing import list_input
from basketry.core.io.locations import Location
from basketry.core.io.options import Reading
from basketry.core.io.sinks.targets import Target, with_sources
from basketry.core.io.source import Source
from basketry.core.io.stored.commits import RUN_DATE
from basketry.core.io.stored.opening import find
from basketry.core.io.stored.table import StoredTable
from basketry.core.io.table_names import is_table_name
from basketry.core.io.tables import open_table
from basketry.core.model.errors import InputError
from basketry.core.model.options import Setup, flag_of
from basketry.counts.options import Counts

_STREAMED = {
    "items",
    "basket",
    "one_hot",
    "categorical",
    "separator",
    "where",
    "weight",
    "date_column",
    "date_format",
    "format",
}


def follow(
    path: str, out: str, reading: Reading, setup: Setup, every: float | None, report: Callable[[int, int], None]
) -> None:
    """Count what has arrived, and then every `every` seconds what is new; with None, stop once caught up."""
    _check(reading)
    if is_table_name(out):
        raise InputError(f"a stream keeps its checkpoint in its table's folder, so --out must be a path, not {out}")
    engine = as_spark(open_engine(msgspec.structs.replace(setup, engine="spark"), None, (path, out)))
    from basketry.pipeline import spark_stream

    listing = list_input(path, reading.format, engine)
    if not spark_stream.can_follow(listing):
        raise InputError("a stream follows a Delta table or a folder of Parquet files")
    target = Target.of(out, *with_sources([listing]), engine=engine)
    if target.file:
        raise InputError("a stream writes a Delta table, not a file")
    checkpoint = target.location / "_checkpoint"
    if not checkpoint.exists() and not target.is_free():
        raise InputError(f"{out} exists and holds no stream's checkpoint: write somewhere else")
    Source(engine, listing, reading)  # Wrong options are refused before the stream starts.
    by_day = msgspec.structs.replace(reading, by=(RUN_DATE,), date_column=None, date_format=None, format=None)
    zone = engine.session.conf.get("spark.sql.session.timeZone") or "UTC"

    def count(arrived: Any, number: int) -> None:
        table = open_table(engine, arrived, msgspec.structs.replace(reading, date_column=None))
        dated = Dated(table, reading.date_column or "", RUN_DATE, zone)
        baskets = Baskets(dated, by_day, setup)
        baskets.ask(Counts()).append(target.location, _stream_name(checkpoint, target.location), number)
        report(number, baskets.lake.total)

    spark_stream.follow(engine, listing, checkpoint, every, count)


def _check(reading: Reading) -> None:
    if reading.item:
        raise InputError(
            "a stream needs a row for each basket: with --item, one that arrives in two batches would count as two"
        )
    for name in reading.given().keys() - _STREAMED:
        raise InputError(f"a stream takes no {flag_of(name)}")
    if not reading.date_column:
        raise InputError("a stream keeps counts by day, so it needs --date-column")


def _stream_name(checkpoint: Location, table: Location) -> str:
    """The name that Spark gave the checkpoint. Under a new one, all the input would be counted again."""
    with checkpoint.filesystem.open_input_stream((checkpoint / "metadata").path) as file:
        name = f"basketry-{json.loads(file.read())['id']}"
    if (stored := find(table)) and not _filled_by(stored, name):
        raise InputError(f"{table.uri} was filled under another checkpoint: count afresh into a new table")
    return name


def _filled_by(table: StoredTable, stream: str) -> bool:
    """Spark does not show a table's transactions, so the notes name the stream. Those of 0.1.0 do not."""
    note = next((commit.note for commit in table.history() if commit.note), {})
    if "stream" in note:
        return bool(note["stream"] == stream)
    from basketry.core.io.stored.delta import LocalDelta

    return LocalDelta(table.location).has_stream(stream)
