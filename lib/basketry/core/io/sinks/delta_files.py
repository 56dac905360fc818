"""A whole Delta table on a local disk, from Parquet files that the engine's threads encode. deltalake commits them.

Its own writer is several times slower, but knows dated partitions, other stores and the table features.
"""

import json
import math
import uuid
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
from deltalake import CommitProperties, DeltaTable, Schema
from deltalake.transaction import AddAction, create_table_with_add_actions
from pyarrow import parquet

from basketry.core.io.sinks.local_delta import FILE_BYTES, UNWRITABLE, failure, marked
from basketry.core.io.sinks.parquet import row_groups
from basketry.core.io.sinks.parquet.row_groups import RowGroup
from basketry.core.io.stored.commits import NOTE_KEY, Commit
from basketry.core.io.stored.delta import has_table
from basketry.core.model.batches import coalesce
from basketry.core.model.decoder import Decoder
from basketry.core.model.engine import Chunks

_BOUNDED = pa.string(), pa.int32(), pa.int64(), pa.float64()


def suits(commit: Commit) -> bool:
    """Whether no value needs converting, and no earlier table asks anything of its writers."""
    place = commit.location
    if commit.run_date or commit.append or place.scheme or UNWRITABLE.search(place.path):
        return False
    names = commit.schema.names
    if not all(map(_is_plain, commit.schema.types)) or len({name.lower() for name in names}) < len(names):
        return False
    if not has_table(place):
        return True
    table = DeltaTable(place.uri)
    protocol, metadata = table.protocol(), table.metadata()
    return protocol.min_writer_version <= 2 and not (metadata.configuration or metadata.partition_columns)


def write(coded: Chunks[pa.RecordBatch], decoder: Decoder, commit: Commit, task_memory: int) -> None:
    decode, paths = decoder.for_parquet(), list[Path]()
    groups = iter(coded.map(partial(coalesce, task_memory=task_memory)).each(decode).each(row_groups.encode))
    table = DeltaTable(commit.location.uri) if has_table(commit.location) else None
    try:
        for first in groups:
            paths.append(Path(commit.location.path, f"part-{len(paths):05}-{uuid.uuid4()}-c000.snappy.parquet"))
            with paths[-1].open("xb") as file:
                row_groups.write(_filling_a_file(chain([first], groups)), decode.schema, {}, file)
    except BaseException as error:
        for path in paths:
            path.unlink(missing_ok=True)
        if isinstance(error, OSError):
            raise failure(commit, error) from error
        raise
    try:
        _commit(table, paths, commit)
    except Exception as error:  # Some of deltalake's errors have no narrower class.
        raise failure(commit, error) from None


def _is_plain(kind: pa.DataType) -> bool:
    return _is_plain(kind.value_type) if pa.types.is_list(kind) else kind in (*_BOUNDED, pa.bool_())


def _filling_a_file(groups: Iterator[RowGroup]) -> Iterator[RowGroup]:
    size = 0
    while size < FILE_BYTES and (group := next(groups, None)):
        size += group.nbytes
        yield group


def _commit(table: DeltaTable | None, paths: list[Path], commit: Commit) -> None:
    """There is no second try: after another writer's commit, it would leave that one's rows beside these."""
    schema, facts = Schema.from_arrow(marked(commit.schema)), [_statistics(path, commit.schema) for path in paths]
    added: list[Any] = [
        AddAction(path.name, path.stat().st_size, {}, int(1000 * path.stat().st_mtime), True, json.dumps(own))
        for path, own in zip(paths, facts, strict=True)
    ]
    metrics = {"num_added_files": len(added), "num_added_rows": sum(own["numRecords"] for own in facts)}
    properties = CommitProperties({NOTE_KEY: commit.note, "operationMetrics": metrics}, max_commit_retries=0)
    if table:
        table.create_write_transaction(added, "overwrite", schema, [], commit_properties=properties)
    else:
        create_table_with_add_actions(commit.location.uri, schema, added, commit_properties=properties)


def _statistics(path: Path, schema: pa.Schema) -> dict[str, Any]:
    """The bounds by which readers skip a file. JSON has no infinity."""
    with path.open("rb") as file:
        footer = parquet.read_metadata(file)
    places = {footer.schema.column(k).path: k for k in range(footer.num_columns)}
    lows, highs, nulls = {}, {}, {}
    for name in (field.name for field in schema if field.type in _BOUNDED):
        found = [footer.row_group(k).column(places[name]).statistics for k in range(footer.num_row_groups)]
        if all(own and own.has_null_count for own in found):
            nulls[name] = sum(own.null_count for own in found)
        if all(own and own.has_min_max for own in found):
            low, high = min(own.min for own in found), max(own.max for own in found)
            if low != -math.inf and high != math.inf:
                lows[name], highs[name] = low, high
    return {"numRecords": footer.num_rows, "minValues": lows, "maxValues": highs, "nullCount": nulls}
