"""Parquet, stored tables and DataFrames, read by Spark under the settled names and types."""

import re
from functools import reduce
from itertools import takewhile

import pyarrow as pa
from pyspark.sql import Column, DataFrame, types
from pyspark.sql import functions as sf

from basketry.core.engines.spark.actions import action
from basketry.core.engines.spark.engine import SparkEngine
from basketry.core.engines.spark.versions import spark_type, to_arrow
from basketry.core.io.columns import Names, settled_type
from basketry.core.io.filesystems.spark_readers import readable
from basketry.core.io.filters.where import for_spark
from basketry.core.io.formats import partitions
from basketry.core.io.formats.scan import Alike, Partitions, Scan
from basketry.core.io.listing import File
from basketry.core.io.locations import Location
from basketry.core.io.spark_names import column, hadoop_path
from basketry.core.io.values import is_list
from basketry.core.model.engine import Chunks
from basketry.core.model.errors import InputError

_PLAIN_FOLDER = re.compile(r"[^\W_][\w.-]*=([^%=]|%[0-7][0-9A-Fa-f])+")
"""One that Spark reads as we do. It takes each escaped byte for a character, which is right only for ASCII."""


def columns(frame: DataFrame) -> pa.Schema:
    with action(frame.sparkSession, "learn the columns"):
        return to_arrow(frame.limit(0)).schema


def batches(scan: Scan, engine: SparkEngine) -> Chunks[pa.RecordBatch]:
    with action(engine.session, "list the files"):
        return engine.rows_of(_filtered(scan, engine).select(*map(column, scan.columns)))


def count_rows(scan: Scan, engine: SparkEngine) -> int:
    with action(engine.session, "count the rows"):
        return _filtered(scan, engine).count()


def _filtered(scan: Scan, engine: SparkEngine) -> DataFrame:
    source, conditions = scan.source, scan.conditions
    if isinstance(source, Partitions):
        frame = source.table.frame(engine)
        conditions = [source.chosen, *conditions] if source.chosen else conditions
    elif isinstance(source, list):
        frame = reduce(
            lambda a, b: a.union(b), (own for alike in source for own in _frames(alike, scan.schema, engine))
        )
    else:
        frame = source
    return reduce(lambda rows, condition: rows.where(for_spark(condition)), conditions, frame)


def _frames(alike: Alike, schema: pa.Schema, engine: SparkEngine) -> list[DataFrame]:
    """Spark's partition columns need folders of one layout below one base, so other layouts are read apart."""
    if (place := alike.files[0].location).scheme and not place.spark:
        raise InputError(f"this Spark session has no connector for {place.uri}: add its jar, as docs/storage.md shows")
    stored = {
        field.name: alike.schema.field(place)
        for field, place in zip(schema, alike.places, strict=True)
        if place is not None and not _is_null(alike.schema.field(place).type)
    }
    keys = [
        name for name in schema.names if name not in stored and name.casefold() in partitions.of_file(alike.files[0])
    ]
    layouts: dict[tuple[Location | None, tuple[str, ...], tuple[str | None, ...]], list[File]] = {}
    own = Names(alike.schema.names)
    for file in alike.files:
        inner = _inner_keys(file, own) if keys else ()
        base = file.location.at(file.location.path.rsplit("/", len(inner) + 1)[0]) if inner else None
        outer = [None if Names(inner).places(key) else partitions.of_file(file)[key.casefold()] for key in keys]
        layouts.setdefault((base, inner, tuple(outer)), []).append(file)
    if any(field.name in alike.nanoseconds for field in stored.values()):
        engine.session.conf.set("spark.sql.legacy.parquet.nanosAsLong", "true")
    read = [
        types.StructField(field.name, _as_stored(alike, field, schema.field(name))) for name, field in stored.items()
    ]
    frames = []
    for (base, inner, values), files in layouts.items():
        folders = [types.StructField(key, types.StringType()) for key in inner]
        reader = engine.session.read.schema(types.StructType([*read, *folders]))
        reader = reader.option("basePath", hadoop_path(base)) if base else reader.option("recursiveFileLookup", True)
        frame = reader.parquet(*readable(hadoop_path(file.location) for file in files))
        cells = {key: sf.lit(value) for key, value in zip(keys, values, strict=True)}
        cells |= {key: column(inner[at]) for key in keys for at in Names(inner).places(key)}
        cells |= {name: _cell(alike, field) for name, field in stored.items()}
        frames.append(
            frame.select(*(cells.get(f.name, sf.lit(None)).cast(_type(f.type)).alias(f.name) for f in schema))
        )
    return frames


def _inner_keys(file: File, own: Names) -> tuple[str, ...]:
    """The keys of the folders nearest to the file, as far as Spark can be left to read them."""
    plain = takewhile(_PLAIN_FOLDER.fullmatch, reversed(file.folders))
    keys = takewhile(lambda key: not own.places(key), (folder.partition("=")[0] for folder in plain))
    return tuple(keys)[::-1]


def _as_stored(alike: Alike, field: pa.Field, settled: pa.Field) -> types.DataType:
    """A record's fields are read by name and cast by position, so those are asked for as settled."""
    if field.name in alike.nanoseconds:
        return types.LongType()
    return _type(settled.type if "struct" in str(field.type) else settled_type(field.type))


def _cell(alike: Alike, field: pa.Field) -> Column:
    if field.name not in alike.nanoseconds:
        return column(field.name)
    micros = sf.call_function("div", column(field.name), sf.lit(1000))
    if field.type.tz:
        return sf.timestamp_micros(micros)
    return sf.expr("TIMESTAMP_NTZ '1970-01-01'") + sf.expr("INTERVAL 1 MICROSECOND") * micros


def _type(kind: pa.DataType) -> types.DataType:
    if is_list(kind):
        return types.ArrayType(_type(kind.value_type))
    return types.DecimalType(20, 0) if kind == pa.uint64() else spark_type(kind)


def _is_null(kind: pa.DataType) -> bool:
    return _is_null(kind.value_type) if is_list(kind) else bool(kind == pa.null())
