"""Delta commits by deltalake, from this process."""

import os
import re
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import pyarrow as pa
from deltalake import CommitProperties, DeltaTable, write_deltalake

from basketry.core.engines.local.threads import cancelled_by
from basketry.core.io.locations import Location
from basketry.core.io.stored.commits import AMENDS_KEY, FORMAT_KEY, FORMAT_VERSION, NOTE_KEY, RUN_DATE, Commit
from basketry.core.io.stored.delta import address_of, has_table
from basketry.core.model.engine import Chunks
from basketry.core.model.errors import BasketryError, InputError, first_line

FILE_BYTES = 1 << 26
UNWRITABLE = re.compile(r"[][^|]")
"""deltalake's writer makes a host name of the table's path, and panics at these."""


def marked(schema: pa.Schema) -> pa.Schema:
    return schema.set(0, schema.field(0).with_metadata({FORMAT_KEY: str(FORMAT_VERSION)}))


def failure(commit: Commit, error: Exception) -> BasketryError:
    return BasketryError(f"cannot write {commit.location.uri}: {first_line(error)}")


def write_delta(batches: Chunks[pa.RecordBatch], commit: Commit) -> None:
    schema = marked(commit.schema)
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
    retries = None if has_table(commit.location) else 0
    # deltalake does not return to Python for a Ctrl-C, so it works in another thread while this one waits.
    with _writable(commit.location) as uri, ThreadPoolExecutor(1) as pool:
        try:
            pool.submit(
                write_deltalake,
                uri,
                pa.RecordBatchReader.from_batches(schema, rows()),
                mode="overwrite",
                schema_mode="merge" if commit.run_date else "overwrite",
                partition_by=[RUN_DATE] if commit.run_date else None,
                predicate=commit.predicate,
                storage_options=commit.location.storage_options,
                target_file_size=FILE_BYTES,
                commit_properties=CommitProperties({NOTE_KEY: note}, retries),
            ).result()
            if commit.note != note:
                _amend(commit, uri)
        except KeyboardInterrupt:
            interrupted.set()
            raise
        except Exception as error:  # Some of deltalake's errors have no narrower class.
            raise next(iter(failures), failure(commit, error)) from None


def _amend(commit: Commit, uri: str) -> None:
    """deltalake takes the note before the first row, so what was learnt since goes in a commit of no rows."""
    table = DeltaTable(uri, storage_options=commit.location.storage_options)
    properties = CommitProperties({NOTE_KEY: commit.note, AMENDS_KEY: commit.id})
    table.create_write_transaction(
        [], "append", table.schema(), table.metadata().partition_columns, commit_properties=properties
    )


@contextmanager
def _writable(location: Location) -> Iterator[str]:
    """The table's path or, if deltalake cannot write there, that of a folder of links to the table's files."""
    if not (sign := UNWRITABLE.search(location.path)):
        yield address_of(location)
        return
    if location.scheme:
        raise InputError(f"deltalake cannot write to {location.uri}: choose a name without {sign[0]}")
    with TemporaryDirectory() as mirror:
        shutil.copytree(location.path, mirror, copy_function=os.symlink, dirs_exist_ok=True)
        yield mirror
        try:
            _adopt(Path(mirror), Path(location.path))
        except OSError as error:
            raise BasketryError(f"cannot write {location.uri}: {first_line(error)}") from error


def _adopt(mirror: Path, table: Path) -> None:
    """Bring the new files over: the rows, then the commit, which fails if another writer made one, then checkpoints."""
    made = [path.relative_to(mirror) for path in mirror.rglob("*") if path.is_file() and not path.is_symlink()]
    with TemporaryDirectory(dir=table / "_delta_log", prefix=".") as drafts:
        for path in sorted(made, key=lambda path: (path.parts[0] == "_delta_log", path.suffix != ".json", path)):
            (table / path).parent.mkdir(exist_ok=True)
            draft = shutil.move(mirror / path, Path(drafts, path.name))
            (os.link if path.suffix == ".json" else os.replace)(draft, table / path)
