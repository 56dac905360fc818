"""Which rows of a table are wanted."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from basketry.core.io.options import Reading


@dataclass(frozen=True)
class Window:
    """The days from `first` to `last`, both included."""

    column: str
    first: date
    last: date

    def days(self) -> list[date]:
        return [self.first + timedelta(n) for n in range((self.last - self.first).days + 1)]


@dataclass(frozen=True)
class Filter:
    where: str | None = None
    window: Window | None = None

    @staticmethod
    def of(reading: Reading, date_column: str | None) -> Filter:
        last = reading.date or today()
        first = last - timedelta(min(last.toordinal(), reading.window_days or 1) - 1)
        return Filter(reading.where, Window(date_column, first, last) if date_column else None)

    def __bool__(self) -> bool:
        return bool(self.where or self.window)


def today() -> date:
    return datetime.now(UTC).date()
