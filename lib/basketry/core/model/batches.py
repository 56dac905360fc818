"""Streams of Arrow batches."""

from collections.abc import Iterable, Iterator

import pyarrow as pa

BATCH_BYTES = 1 << 23


def coalesce(batches: Iterable[pa.RecordBatch], task_memory: int = 1 << 30) -> Iterator[pa.RecordBatch]:
    """Join small batches, since each chunk or row group pays for its own dictionary.

    A batch grows many times over as it is decoded and written, so in little memory they stay smaller.
    """
    enough = min(max(task_memory // 32, BATCH_BYTES // 8), BATCH_BYTES)
    held: list[pa.RecordBatch] = []
    size = 0
    for batch in batches:
        if batch.num_rows:
            held.append(batch)
            size += batch.nbytes
        if size >= enough:
            yield held[0] if len(held) == 1 else pa.concat_batches(held)
            held, size = [], 0
    if held:
        yield held[0] if len(held) == 1 else pa.concat_batches(held)
