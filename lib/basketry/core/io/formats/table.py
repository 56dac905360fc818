"""What every kind of table offers: its columns, and chosen rows of them as Arrow batches."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

import pyarrow as pa

from basketry.core.io.locations import File
from basketry.core.io.scan import Filter
from basketry.core.model.engine import Chunks
from basketry.core.model.errors import InputError, suggestion


class Table(ABC):
    schema: pa.Schema
    version: str | None = None
    """Changes whenever the content may have."""
    partitions: tuple[str, ...] = ()
    """The columns that come from folder names."""
    ragged = False
    is_text = False
    """Whether a row of blank cells is a blank line, and so no basket."""

    @abstractmethod
    def batches(self, columns: Sequence[str], rows: Filter) -> Chunks[pa.RecordBatch]: ...

    @abstractmethod
    def estimate_rows(self, rows: Filter) -> int: ...

    def check_files(self, column: str, rows: Filter) -> None:  # noqa: B027
        """Refuse a file that lacks the column, if reading it would give nulls in place of an error."""

    def column(self, name: str, option: str) -> str:
        """A column's own name, from one that may differ in letter case."""
        names = self.schema.names
        found = places_of(name, names)
        if not found:
            raise InputError(f"{option}: no column {name!r}{suggestion(name, names)}; {self.listed()}")
        if len(found) > 1:
            raise InputError(f"{option}: {len(found)} columns are named {name!r}")
        return str(names[found[0]])

    def listed(self) -> str:
        names = self.schema.names
        return f"the columns are {', '.join(names[:30])}" + (f" and {len(names) - 30} more" if names[30:] else "")


def places_of(name: str, names: Sequence[str]) -> list[int]:
    """Where a column stands, in its own letter case or failing that in another."""
    exact = [place for place, own in enumerate(names) if own == name]
    return exact or [place for place, own in enumerate(names) if own.casefold() == name.strip().casefold()]


def passing_files(files: Sequence[File], rows: Filter, casts: dict[str, str] | None) -> Sequence[File]:
    """The files whose folders' names allow a row that passes."""
    if not rows or not files[0].partition:
        return files
    from basketry.core.io import sql

    values = pa.Table.from_pylist([file.partition for file in files])
    return [files[at] for at in sql.passing_partitions(values, rows, casts)]
