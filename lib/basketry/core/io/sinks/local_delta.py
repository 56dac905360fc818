"""Delta commits by deltalake, from this process."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pyarrow as pa
from deltalake import CommitProperties, write_deltalake

from basketry.core.engines.local.threads import cancelled_by
from basketry.core.io import delta
from basketry.core.io.delta import Commit
from basketry.core.model.engine import Chunks
from basketry.core.model.errors import BasketryError, first_line

_FILE_BYTES = 1 << 26


def write_delta(batches: Chunks[pa.RecordBatch], commit: Commit) -> None:
    first = commit.schema.field(0).with_metadata({delta.FORMAT_KEY: str(delta.FORMAT_VERSION)})
    schema = commit.schema.set(0, first)
    failures: list[BaseException] = []
    interrupted, note = Event(), commit.note

    def rows() -> Iterator[pa.RecordBatch]:
        try:
            for batch in cancelled_by(interrupted, batches):
                yield pa.RecordBatch.from_arrays(batch.columns, schema=schema)
        except Exception as error:  # deltalake would hand it back as text.
            failures.append(error)
            raise

    # If two writers create a table at once, deltalake retries the loser as an append, and every row is there twice.
    retries = None if delta.has_table(commit.location) else 0
    # deltalake does not return to Python for a Ctrl-C, so it works in another thread while this one waits.
    with ThreadPoolExecutor(1) as pool:
        try:
            pool.submit(
                write_deltalake,
                commit.location.uri,
                pa.RecordBatchReader.from_batches(schema, rows()),
                mode="overwrite",
                schema_mode="merge" if commit.run_date else "overwrite",
                partition_by=[delta.RUN_DATE] if commit.run_date else None,
                predicate=commit.predicate,
                storage_options=delta.storage_options(commit.location),
                target_file_size=_FILE_BYTES,
                commit_properties=CommitProperties({delta.NOTE_KEY: note}, retries),
            ).result()
            if commit.note != note:
                _amend(commit)
        except KeyboardInterrupt:
            interrupted.set()
            raise
        except Exception as error:  # Some of deltalake's errors have no narrower class.
            cause = BasketryError(f"cannot write {commit.location.uri}: {first_line(error)}")
            raise next(iter(failures), cause) from None


def _amend(commit: Commit) -> None:
    """deltalake takes the note before the first row, so what was learnt since goes in a commit of no rows."""
    table = delta.open_table(commit.location)
    properties = CommitProperties({delta.NOTE_KEY: commit.note, delta.AMENDS_KEY: commit.id})
    table.create_write_transaction(
        [], "append", table.schema(), table.metadata().partition_columns, commit_properties=properties
    )
