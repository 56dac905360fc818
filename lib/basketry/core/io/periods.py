"""Questions about an earlier and a later period. Nothing here may import a heavy library."""

from __future__ import annotations

from datetime import date as Date
from datetime import timedelta
from typing import Annotated, NamedTuple

import msgspec

from basketry.core.io.filters.filter import Window, today
from basketry.core.io.options import Reading
from basketry.core.model.errors import InputError
from basketry.core.model.options import Question, about

_EARLIEST, _LATEST = Date(1900, 1, 1), Date(2199, 12, 31)


class Periods(NamedTuple):
    earlier: Window
    later: Window

    @staticmethod
    def of(reading: Reading, column: str | None, last: Date | None, split: Date | int) -> Periods:
        """Split at a day, or so many days before the end. Only `--date` and `--window-days` leave any days out."""
        column, last = column or reading.date_column, last or reading.date
        if not column:
            raise InputError("a split by date needs --date-column")
        last = last or (today() if reading.window_days or isinstance(split, int) else _LATEST)
        first = _days_up_to(last, reading.window_days) if reading.window_days else _EARLIEST
        split = _days_up_to(last, split) if isinstance(split, int) else split
        if split > last:
            raise InputError(f"the split on {split} comes after the last day that is read, {last}")
        if split <= first:
            cure = ": raise --window-days" if reading.window_days else ""
            raise InputError(
                f"the split on {split} leaves no earlier day, since the first that is read is {first}{cure}"
            )
        return Periods(Window(column, first, split - timedelta(1)), Window(column, split, last))

    def readings(self, reading: Reading) -> list[Reading]:
        return [
            msgspec.structs.replace(reading, date_column=column, date=last, window_days=(last - first).days + 1)
            for column, first, last in ((own.column, own.first, own.last) for own in self)
        ]

    def describe(self, later: bool) -> str:
        first, last = self.earlier.first, self.later.last
        if later:
            return f"from {self.later.first} " + ("on" if last == _LATEST else f"to {last}")
        return f"before {self.later.first}" if first == _EARLIEST else f"from {first} to {self.earlier.last}"


def _days_up_to(last: Date, days: int) -> Date:
    return last - timedelta(min(last.toordinal(), days) - 1)


class Splitting(Question, frozen=True, kw_only=True):
    """A question that reads two periods of the input by itself. Its lake tells them apart: see `split_source`."""

    date_column: Annotated[str | None, about("The column that dates the baskets.", "COLUMN")] = None
    date: Annotated[Date | None, about("Leave out the days after this one.", "YYYY-MM-DD")] = None

    def periods(self, reading: Reading) -> Periods:
        raise NotImplementedError
