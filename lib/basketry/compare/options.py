from __future__ import annotations

import re
from calendar import monthrange
from datetime import date, timedelta
from typing import Annotated, Any, ClassVar, NamedTuple

import msgspec

from basketry.core.io.filters.filter import Filter
from basketry.core.io.options import ByDay, Reading
from basketry.core.model.errors import InputError
from basketry.core.model.options import Question, about

_DAY_OR_MONTH = r"\d{4}-\d\d(?:-\d\d)?"


class Days(NamedTuple):
    """From `first` to `last`, both included."""

    first: date
    last: date

    @staticmethod
    def of(side: Any) -> Days | None:
        """From a day, a month or a range of them. None for anything else."""
        if not (match := re.fullmatch(rf"({_DAY_OR_MONTH})(?: *\.\. *({_DAY_OR_MONTH}))?", str(side).strip())):
            return None
        first, last = ([int(part) for part in end.split("-")] for end in (match[1], match[2] or match[1]))
        try:
            return Days(date(*[*first, 1][:3]), date(*[*last, monthrange(*last[:2])[1]][:3]))
        except ValueError:  # A season such as 2025-26 names a group like any other text.
            return None

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first}..{self.last}"


class Compare(Question, frozen=True, kw_only=True):
    """Find what sells more or less, or is more or less attached, in one period, store or segment than in another.

    >>> sales = {"store": ["north"] * 30 + ["south"] * 30, "items": [["tea"]] * 30 + [["tea", "jam"]] * 30}
    >>> changes = basketry.read(sales, by="store").compare(base="north", against="south").to_arrow()
    >>> changes.select(["items", "base_count", "against_count", "change"]).to_pylist()
    [{'items': ['jam'], 'base_count': 0, 'against_count': 30, 'change': 'sold more'}]
    """

    name: ClassVar[str] = "compare"
    summed: ClassVar[tuple[str, ...]] = ("base_baskets", "against_baskets")

    base: Annotated[
        Any, about("The group to start from: a value of the first --by column, or a month or days A..B.", "VALUE")
    ] = None
    against: Annotated[Any, about("The group in which to look for changes, named likewise.", "VALUE")] = None
    previous: Annotated[bool, about("In place of those, compare the window of --date-column with the one before.")] = (
        False
    )
    k: Annotated[int, about("How many changes to give at most.", "K", flag="-k", ge=1, le=100_000)] = 20
    fdr: Annotated[float, about("The share of the changes that may be false.", "F", gt=0, le=1)] = 0.05
    min_size: Annotated[int, about("Give only sets of at least N items.", "N", ge=1)] = 1
    max_size: Annotated[int, about("Look at sets of at most N items.", "N", ge=1, le=8)] = 5

    @property
    def takes_levels(self) -> bool:
        return True

    def check(self) -> None:
        if self.previous and (self.base is not None or self.against is not None):
            raise InputError("give either --previous, or --base and --against")
        if not self.previous and (self.base is None or self.against is None):
            raise InputError("give --base and --against, or --previous")
        if self.min_size > self.max_size:
            raise InputError(f"--min-size {self.min_size} is above --max-size {self.max_size}")
        for flag, days in (("--base", Days.of(self.base)), ("--against", Days.of(self.against))):
            if days and days.last < days.first:
                raise InputError(f"{flag} {days} ends before it begins")

    def sides(self, reading: Reading) -> tuple[Any, Any]:
        """The names of the base and of the other side."""
        if not self.previous:
            return self.base, self.against
        if not (window := Filter.of(reading, reading.date_column).window):
            raise InputError("--previous needs --date-column, with --window-days and --date for the later window")
        if window.first.toordinal() <= (length := len(window.days())):
            raise InputError(f"no window comes before the one that ends on {window.last}")
        earlier = Days(window.first - timedelta(length), window.first - timedelta(1))
        return str(earlier), str(Days(window.first, window.last))

    def reading(self, given: Reading) -> Reading:
        """How to read the input, so that the first column of `by` tells the sides apart."""
        base, against = map(Days.of, self.sides(given))
        if not (self.previous or given.by):
            raise InputError("compare needs --by, with the column whose values --base and --against name")
        if not (base and against):
            return given
        options = msgspec.structs.asdict(given)
        if self.previous:
            days = (against.last - base.first).days + 1
            options |= {"by": (given.date_column, *given.by), "date": against.last, "window_days": days}
        return ByDay(**options)
