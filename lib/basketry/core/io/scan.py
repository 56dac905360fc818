"""A request for some of a table's rows and columns."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any

from basketry.core.io.locations import Listing
from basketry.core.io.options import Reading
from basketry.core.model.errors import InputError


@dataclass(frozen=True)
class Window:
    """The days from `first` to `last`, both included."""

    column: str
    first: date
    last: date
    in_text_file: bool = False
    format: str | None = None

    @staticmethod
    def of(reading: Reading, column: str) -> Window:
        last = reading.date or today()
        first = last - timedelta(min(last.toordinal(), reading.window_days or 1) - 1)
        in_text_file = reading.format in ("csv", "excel", "jsonl")
        if reading.date_format and not in_text_file:
            raise InputError("--date-format is for text files: in a typed table, the column must be a date")
        return Window(column, first, last, in_text_file, reading.date_format)


@dataclass(frozen=True)
class Filter:
    where: str | None = None
    window: Window | None = None

    def __bool__(self) -> bool:
        return bool(self.where or self.window)


@dataclass(frozen=True)
class Scan:
    """Parquet files, one version of a Delta table, or a DataFrame of the engine's own."""

    listing: Listing | None = None
    version: int | None = None
    frame: Any = None
    columns: tuple[str, ...] = ()
    filter: Filter = Filter()


def today() -> date:
    return datetime.now(UTC).date()
