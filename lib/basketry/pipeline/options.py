"""Which dates of a pipeline to run, and how."""

from datetime import date as Date
from typing import Annotated

from basketry.core.model.errors import InputError
from basketry.core.model.options import Options, about

_MOST_DATES = 10_000


class Running(Options, frozen=True, kw_only=True):
    date: Annotated[
        Date | None, about("The run's date, where the window ends.  [default: today, UTC]", "YYYY-MM-DD")
    ] = None
    from_date: Annotated[
        Date | None, about("Run each unfinished date from this one on.", "YYYY-MM-DD", flag="--from")
    ] = None
    to_date: Annotated[Date | None, about("The last date of that range.", "YYYY-MM-DD", flag="--to")] = None
    force: Annotated[bool, about("Also run the dates and sections that are finished.")] = False
    dry_run: Annotated[
        bool, about("Only check the file, the input's columns and the output. Read no rows.", flag="--check")
    ] = False
    seed: Annotated[int | None, about("The seed of sections that name none.", "N", ge=0)] = None

    def check(self) -> None:
        first, last = self.from_date, self.to_date
        if self.date and (first or last):
            raise InputError("give either --date or the range of --from and --to")
        if bool(first) != bool(last):
            raise InputError("a range of dates needs both --from and --to")
        if first and last and not 0 <= (last - first).days < _MOST_DATES:
            fault = "ends before it begins" if last < first else f"has more than {_MOST_DATES:,} dates"
            raise InputError(f"the range from {first} to {last} {fault}")
