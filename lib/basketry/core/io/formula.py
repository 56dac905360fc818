"""A number for each row, from `--value` or `--quantity`. Both engines run this same code on the rows that they read.

Arithmetic is on decimals, and so exact. Only a row with a cell that is no short decimal is computed in floats.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple, NoReturn

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.io import sql
from basketry.core.io.arithmetic import Term, computed
from basketry.core.io.filters.condition import Condition, read_recast
from basketry.core.io.values import clean, is_text
from basketry.core.io.written import amounts
from basketry.core.io.written.amounts import Amounts
from basketry.core.io.written.cells import Spelling, filled
from basketry.core.model.errors import InputError
from basketry.core.model.schemas import array, flags
from basketry.core.model.schemas import numbers as view

CURRENCY = "currency "
"""Begins the keys of a lake's tally that note the signs found."""


class _Numbers(NamedTuple):
    """A column's distinct cells, and each row's place among them."""

    exact: pa.Array
    floats: pa.Array
    places: pa.Array

    def inexact(self) -> np.ndarray | None:
        if self.exact.null_count == self.floats.null_count:
            return None
        return flags(pc.and_(self.exact.is_null(), self.floats.is_valid()).take(self.places))


class Sheet:
    """A batch whose columns are read as numbers, each once. `name` says which row a number stands for."""

    def __init__(self, batch: pa.RecordBatch, spelling: Spelling, trim: bool, name: Callable[[int], str]) -> None:
        self.batch, self.spelling, self.trim, self.name = batch, spelling, trim, name
        self.noted = Counter[str]()
        self._read: dict[str, _Numbers] = {}

    def numbers(self, column: str, option: str) -> _Numbers:
        if column not in self._read:
            cells = self.batch[column]
            encoded = (clean(cells) if pa.types.is_dictionary(cells.type) else cells).dictionary_encode()
            if is_text(cells.type):
                self._read[column] = self._of_text(encoded, column, option)
            else:
                self._read[column] = _Numbers(*amounts.of_floats(encoded.dictionary), encoded.indices)
        return self._read[column]

    def amounts(self, column: str, option: str) -> Amounts | None:
        """A column in which every cell is a short decimal."""
        cells = self.batch[column]
        if cells.null_count:
            return None
        if cells.type == pa.float64() and (alike := amounts.if_alike(view(cells))):
            return alike
        if is_text(cells.type) or pa.types.is_floating(cells.type):
            exact, _, places = self.numbers(column, option)
            distinct = None if exact.null_count else amounts.if_short(exact)
            return distinct and distinct._replace(units=distinct.units.take(view(places)))
        return amounts.if_short(cells)

    def _of_text(self, encoded: pa.DictionaryArray, column: str, option: str) -> _Numbers:
        cells = filled(encoded.dictionary)
        bare, signs = amounts.without_currency(cells)
        self.noted.update(f"{CURRENCY}{sign} {column}" for sign in signs)
        exact, floats = amounts.of_text(bare, self.spelling, column)
        if floats.null_count > cells.null_count:
            row = int(flags(pc.and_(floats.is_null(), cells.is_valid()).take(encoded.indices)).argmax())
            raise InputError(
                f"{option}: the column {column!r} holds {encoded[row].as_py()[:80]!r}, which is no number, for "
                f"{self.name(row)}: mend that row, or leave it out with --where"
            )
        return _Numbers(exact, floats, encoded.indices)


@dataclass(frozen=True)
class Formula:
    option: str
    expression: Condition
    term: Term | None
    """The same, if it is plain arithmetic."""

    def of(self, sheet: Sheet) -> Amounts:
        if self.term is not None:
            names = {name: name for name in self.expression.columns}
            names |= {f"{recast.name}0": recast.columns[0] for recast in self.expression.recasts}
            read = {name: sheet.amounts(name, self.option) for name in self.expression.columns}
            if found := computed(self.term, {alias: read[name] for alias, name in names.items()}):
                return found._replace(units=np.broadcast_to(found.units, len(sheet.batch)))
        return self._in_sql(sheet)

    def _in_sql(self, sheet: Sheet) -> Amounts:
        batch, own = sheet.batch, self.expression
        cells = {name: batch[name] for name in own.columns} or {"none": pa.nulls(len(batch))}
        numbers = {name: sheet.numbers(name, self.option) for name in cells if pa.types.is_floating(cells[name].type)}
        used = {name: column for name, column in cells.items() if not is_text(column.type) or self._reads_text(name)}
        if sheet.trim:
            used = {name: clean(column) if is_text(column.type) else column for name, column in used.items()}
        with sql.input_errors(self.option):
            for recast in own.recasts:
                if recast.use == "number":
                    numbers[f"{recast.name}0"] = sheet.numbers(recast.columns[0], self.option)
                else:
                    used |= read_recast(recast, batch, own.columns, used, sheet.spelling)
            return self._computed(sheet, used, numbers)

    def _reads_text(self, column: str) -> bool:
        sources = [self.expression.sql, *(own for recast in self.expression.recasts for own in recast.columns)]
        return any(sql.quote(column) in source for source in sources)

    def _computed(self, sheet: Sheet, cells: dict[str, pa.Array], numbers: dict[str, _Numbers]) -> Amounts:
        exact = cells | {name: own.exact.take(own.places) for name, own in numbers.items()}
        doubts = [rows for own in numbers.values() if (rows := own.inexact()) is not None]
        if not doubts:
            return self._checked(sheet, self._exactly(exact), range(len(sheet.batch)))
        floats = cells | {name: own.floats.take(own.places) for name, own in numbers.items()}
        inexact, parts = reduce(np.logical_or, doubts), []
        for rows, columns in ((np.flatnonzero(~inexact), exact), (np.flatnonzero(inexact), floats)):
            if len(rows):
                chosen = {name: column.take(array(rows)) for name, column in columns.items()}
                parts.append((rows, self._checked(sheet, self._exactly(chosen), rows)))
        units, scale = np.empty(len(inexact), np.int64), max(part.scale for _, part in parts)
        for rows, part in parts:
            units[rows] = part.at(scale, self.option)
        return Amounts(units, scale)

    def _exactly(self, cells: dict[str, pa.Array]) -> pa.Array:
        try:
            return sql.evaluate(self.expression.sql, cells)
        except (duckdb.OutOfRangeException, duckdb.ConversionException):  # A product outgrew its narrow type.
            return sql.evaluate(self.expression.sql, {name: _widest(column) for name, column in cells.items()})

    def _checked(self, sheet: Sheet, found: pa.Array, rows: np.ndarray | range) -> Amounts:
        kind = found.type
        if found.null_count:
            self._refuse(sheet, "empty", rows[int(flags(found.is_null()).argmax())])
        if not (pa.types.is_integer(kind) or pa.types.is_decimal(kind) or pa.types.is_floating(kind)):
            raise InputError(f"{self.option} must give a number, not {kind}")
        if pa.types.is_floating(kind) and (finite := pc.is_finite(found)).false_count:
            self._refuse(sheet, "no finite number", rows[int(flags(finite).argmin())])
        result, changed = amounts.rounded(found, self.option)
        sheet.noted["rounded_values"] += changed * (self.option == "--value")
        return result

    def _refuse(self, sheet: Sheet, what: str, row: int) -> NoReturn:
        cells = ((name, sheet.batch[name][int(row)].as_py()) for name in self.expression.columns)
        shown = ", ".join(f"{name} is {'empty' if cell in (None, '') else str(cell)[:80]}" for name, cell in cells)
        zero = ", or count it as nothing with coalesce(..., 0)" if self.option == "--value" and what == "empty" else ""
        raise InputError(
            f"{self.option} is {what} for {sheet.name(int(row))}{f', where {shown}' if shown else ''}: "
            f"leave such a row out with --where{zero}"
        )


def check_currencies(tally: Counter[str]) -> None:
    """Sums of pounds and euros would mean nothing."""
    seen: dict[str, str] = {}
    for sign, column in sorted(key.split(" ", 2)[1:] for key in tally if key.startswith(CURRENCY)):
        if seen.setdefault(column, sign) != sign:
            raise InputError(
                f"the column {column!r} has amounts in {seen[column]} and in {sign}: convert them to one currency"
            )


def _widest(column: pa.Array) -> pa.Array:
    if pa.types.is_decimal(column.type):
        return column.cast(pa.decimal128(38, column.type.scale))
    return column.cast(pa.decimal128(38, 0)) if pa.types.is_integer(column.type) else column
