"""One condition on rows, and how it reads the text that it compares. Both engines run this on text."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.io import sql
from basketry.core.io.filters.filter import Window
from basketry.core.io.values import clean, is_text
from basketry.core.io.written import dates, numbers
from basketry.core.io.written.cells import Spelling, filled, first, matches, on_distinct, without
from basketry.core.model.errors import InputError
from basketry.core.model.schemas import texts

Use = Literal["number", "time", "order", "equality"]
"""Under `order` and `equality` text is compared with text, so the cells themselves say what they are."""

_WITH_UNIT = r"^[^\pL\d]*\d[\d.,/ ]*[^\pL\d]*$"


class Recast(NamedTuple):
    """Text columns and constants that are read together. The SQL knows them as `name` and their place."""

    name: str
    use: Use
    columns: tuple[str, ...]
    """Their names, or SQL that gives text."""
    constants: tuple[str, ...] = ()


@dataclass(frozen=True)
class Condition:
    sql: str
    columns: tuple[str, ...]
    recasts: tuple[Recast, ...] = ()
    loose: str | None = None
    """For one with recasts: SQL on the stored columns that keeps at least the rows that pass."""

    @staticmethod
    def of(window: Window, field: pa.Field, spelling: Spelling) -> Condition:
        days = f"BETWEEN '{window.first}' AND '{window.last}'"
        if not (is_text(field.type) or pa.types.is_integer(field.type)):
            if spelling.date_format:
                raise InputError(f"--date-format is for text, but the column {field.name!r} holds {field.type}")
            return Condition(f"CAST({sql.quote(field.name)} AS DATE) {days}", (field.name,))
        loose = unless_other_date(field.name, f"{sql.quote(field.name)} {days}")
        return Condition(
            f'CAST("day#0" AS DATE) {days}',
            (field.name,),
            (Recast("day#", "time", (field.name,)),),
            loose if is_text(field.type) and not spelling.date_format else None,
        )

    def passes(self, batch: pa.RecordBatch, spelling: Spelling, trim: bool) -> pa.Array:
        """Which rows meet it. With `trim`, text loses the spaces around it, and blank text is null."""
        cells = {name: batch[name] for name in self.columns} or {"none": pa.nulls(len(batch))}
        if trim:
            cells = {name: clean(column) if is_text(column.type) else column for name, column in cells.items()}
        with sql.input_errors("--where"):
            for recast in self.recasts:
                cells |= read_recast(recast, batch, self.columns, cells, spelling)
            try:
                return sql.evaluate(f"({self.sql})::BOOLEAN", cells)
            except (duckdb.OutOfRangeException, duckdb.ConversionException):  # Products can outgrow exact numbers.
                exact = [name for name in cells.keys() - self.columns if _is_exact(cells[name].type)]
                cells |= {name: cells[name].cast(pa.string()).cast(pa.float64()) for name in exact}
                return sql.evaluate(f"({self.sql})::BOOLEAN", cells)


def read_recast(
    recast: Recast, batch: pa.RecordBatch, columns: tuple[str, ...], cells: dict[str, pa.Array], spelling: Spelling
) -> dict[str, pa.Array]:
    """Its sides under the names that the SQL has for them. Those that are no columns are computed from `cells`."""
    sides = [batch[own] if own in columns else sql.evaluate(own, cells) for own in recast.columns]
    return {f"{recast.name}{place}": own for place, own in enumerate(_read(recast, sides, spelling))}


def unless_other_date(column: str, condition: str) -> str:
    """Plain ISO dates compare rightly as text, so the engine can skip files by them."""
    return f"{sql.quote(column)} NOT LIKE '____-__-__' OR ({condition})"


def _is_exact(kind: pa.DataType) -> bool:
    return bool(pa.types.is_decimal(kind) or pa.types.is_integer(kind))


def _read(recast: Recast, columns: list[pa.Array], spelling: Spelling) -> list[pa.Array]:
    if recast.use in ("number", "time"):
        read = numbers.exact if recast.use == "number" else dates.instants
        return [on_distinct(columns[0], partial(read, spelling=spelling, column=recast.columns[0]))]
    encoded = [clean(column).dictionary_encode() for column in columns]
    sides = [_Side(own.dictionary, spelling, name) for own, name in zip(encoded, recast.columns, strict=True)]
    for constant in recast.constants:
        own = Spelling() if constant[:4].isdigit() else Spelling(date_format=spelling.date_format)
        sides.append(_Side(texts([constant]), own, constant))
    values = _in_order(sides) if recast.use == "order" else _spelt_alike(sides, bool(recast.constants))
    constants = [pa.repeat(value[0], len(columns[0])) for value in values[len(columns) :]]
    return [value.take(own.indices) for value, own in zip(values, encoded, strict=False)] + constants


class _Side(NamedTuple):
    """The distinct cells on one side of a comparison."""

    cells: pa.Array
    spelling: Spelling
    column: str

    def like(self, pattern: str) -> pa.Array:
        return matches(filled(self.cells), pattern)


def _in_order(sides: list[_Side]) -> list[pa.Array]:
    """Numbers as numbers, dates as dates and words as text. A mix could be ordered in two ways."""
    if not any(side.like(numbers.ANY).false_count for side in sides):
        return [numbers.exact(filled(side.cells), side.spelling, side.column) for side in sides]
    if not any(side.like(dates.CLOCK).false_count for side in sides):
        return [dates.clocks(filled(side.cells)) for side in sides]
    dated = [side.like(dates.LIKE_A_DATE).true_count for side in sides]
    month = sides[-1].like(r"^\d{4}(-\d\d)?$").true_count
    if month and not any(side.like(r"^\d{4}(-|$)").false_count for side in sides):  # ISO dates sort beside it.
        return [side.cells for side in sides]
    if any(dated) or (sides[0].spelling.date_format and sides[-1].like(r"\d").true_count):
        return [dates.instants(filled(side.cells), side.spelling, side.column) for side in sides]
    if sum(side.like(_WITH_UNIT).true_count > 0 for side in sides) > 1:
        side = next(side for side in sides if side.like(numbers.ANY).false_count)
        raise InputError(
            f"--where: {side.column!r} holds {first(side.cells, pc.invert(side.like(numbers.ANY)))!r}, so its numbers "
            "could be compared as numbers or as text: leave such rows out first, or CAST the columns AS VARCHAR"
        )
    return [side.cells for side in sides]


def _spelt_alike(sides: list[_Side], with_dates: bool) -> list[pa.Array]:
    """Text in which equal numbers and equal dates are equal. A code such as 007 is no number."""
    found = []
    for side in sides:
        cells = side.cells
        if not with_dates:
            spelt = numbers.plain(without(cells, matches(cells, r"^0\d")), side.spelling, side.column)
            cells = pc.coalesce(pc.replace_substring_regex(spelt, r"^(-?\d+)(?:\.0*|(\.\d*?[1-9])0*)$", r"\1\2"), cells)
        dated = without(cells, pc.invert(matches(cells, r"\d" if side.spelling.date_format else dates.LIKE_A_DATE)))
        read = partial(dates.instants, column=side.column) if with_dates else dates.try_instants
        found.append(pc.coalesce(read(dated, side.spelling).cast(pa.string()), cells))
    return found
