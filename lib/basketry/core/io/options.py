"""How to read baskets."""

import codecs
import re
from datetime import date as Date
from typing import TYPE_CHECKING, Annotated, Any, Literal

from basketry.core.io.registry import FORMATS
from basketry.core.model.errors import InputError
from basketry.core.model.options import Options, about, flag_of

if TYPE_CHECKING:
    Format = str
else:
    Format = Literal[*FORMATS]

_SEVERAL = re.compile(r",|\.\.")
_NEEDS = {"item": "basket"} | dict.fromkeys(("probability", "value", "quantity", "label"), "item")
_CLASHES = (("label", "labels"), ("value", "probability"), ("quantity", "probability"), ("level", "probability"))


class Reading(Options, frozen=True, kw_only=True):
    """The input's shape, and the rows that count."""

    items: Annotated[
        tuple[str, ...], about("The column that lists a basket's items, or several: A,B,C or FIRST..LAST.", "COLUMN")
    ] = ()
    basket: Annotated[tuple[str, ...], about("The columns that name a basket.", "COLUMN[,COLUMN]")] = ()
    item: Annotated[str | None, about("The item column, where a row is a basket and an item.", "COLUMN")] = None
    lines: Annotated[bool, about("Each line is a basket, and there is no header.")] = False
    one_hot: Annotated[bool, about("Each column is an item, and each cell says yes, no or how many.")] = False
    categorical: Annotated[bool, about("Each cell is an item, named column=value.")] = False
    separator: Annotated[str | None, about("What stands between items in a text column or a line.", "TEXT")] = None
    where: Annotated[str | None, about("Keep the rows that meet this condition.", "SQL")] = None
    weight: Annotated[str | None, about("How many times each basket counts.", "COLUMN")] = None
    probability: Annotated[str | None, about("How sure each --item is to be in its basket.", "COLUMN")] = None
    value: Annotated[str | None, about("What a row is worth, such as 'quantity * price'.", "SQL")] = None
    quantity: Annotated[str | None, about("Leave out an --item whose sum in its basket is 0 or less.", "COLUMN")] = None
    by: Annotated[tuple[str, ...], about("Answer for each group, with its own totals.", "COLUMN[,COLUMN]")] = ()
    label: Annotated[str | None, about("Put each --item's commonest name in this column beside it.", "COLUMN")] = None
    labels: Annotated[Any, about("Put names beside items: a table of item and name.", "TABLE")] = None
    hierarchy: Annotated[Any, about("The items' categories: a table with the item first.", "TABLE")] = None
    level: Annotated[
        tuple[str, ...], about("Mine this column of --hierarchy. May be repeated, with item for the items.", "COLUMN")
    ] = ()
    date_column: Annotated[str | None, about("Keep the rows of a window of days, by this column.", "COLUMN")] = None
    window_days: Annotated[int | None, about("The window's length.  [default: 1]", "N", ge=1, le=36_500)] = None
    date: Annotated[Date | None, about("The window's last day.  [default: today, UTC]", "YYYY-MM-DD")] = None
    date_format: Annotated[str | None, about("How dates in text are spelt, such as %d/%m/%Y.", "FORMAT")] = None
    decimal: Annotated[Literal[".", ","] | None, about("The decimal mark of numbers in text.  [default: found]")] = None
    format: Annotated[Format | None, about("The files' format, if their names do not tell.")] = None
    delimiter: Annotated[str | None, about("What stands between a CSV's cells.  [default: found]", "CHAR")] = None
    encoding: Annotated[str, about("The encoding of text files.", "NAME")] = "utf-8"
    skip_rows: Annotated[int | None, about("Lines to pass over at the top of each text file.", "N", ge=0)] = None
    sheet: Annotated[str | None, about("The sheet of an Excel workbook.", "NAME")] = None

    @property
    def wide(self) -> bool:
        """Whether any column may hold items, so that every file's columns matter."""
        return self.one_hot or self.categorical or len(self.items) > 1 or any(map(_SEVERAL.search, self.items))

    def check(self) -> None:
        shapes = [flag_of(name) for name in ("items", "item", "lines", "one_hot", "categorical") if getattr(self, name)]
        if self.items and (self.one_hot or self.categorical):  # It then chooses among the columns.
            del shapes[0]
        if len(shapes) > 1:
            raise InputError(f"{shapes[0]} and {shapes[1]} name different shapes: give one")
        for option, needed in _NEEDS.items():
            if getattr(self, option) and not getattr(self, needed):
                raise InputError(f"{flag_of(option)} needs {flag_of(needed)}")
        if (self.hierarchy is None) == bool(self.level):
            if self.level:
                raise InputError("--level needs --hierarchy")
            raise InputError("--hierarchy needs --level: the column to mine, or item for the items themselves")
        for option, other in _CLASHES:
            if getattr(self, option) and getattr(self, other) is not None:
                raise InputError(f"{flag_of(option)} does not go with {flag_of(other)}")
        if self.date_format and not (self.date_column or self.where or self.value or self.by):
            raise InputError("--date-format needs --date-column or --where")
        for option in ("separator", "value"):
            if getattr(self, option) == "":
                raise InputError(f"{flag_of(option)} cannot be empty")
        if self.delimiter is not None and len(unescaped(self.delimiter).encode()) != 1:
            raise InputError(f"--delimiter must be one ASCII character, not {self.delimiter!r}")
        try:
            codecs.lookup(self.encoding)
            "".encode(self.encoding)
        except LookupError as error:
            raise InputError(f"--encoding {self.encoding!r} is no text encoding") from error


class ByDay(Reading, frozen=True, kw_only=True):
    """The first column of `by` counts without its time of day, which may differ between the rows of one basket."""


def unescaped(separator: str) -> str:
    """A tab is hard to type in a shell, so `\\t` stands for it."""
    return "\t" if separator == "\\t" else separator
