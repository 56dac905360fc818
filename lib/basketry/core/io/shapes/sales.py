"""The value, quantity and name in each row of a long table. They are read before the rows are shuffled."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from basketry.core.io import sql
from basketry.core.io.arithmetic import term_of
from basketry.core.io.filters.condition import Condition, Recast
from basketry.core.io.formats.table import Table
from basketry.core.io.formula import Formula, Sheet
from basketry.core.io.names import counted_names, merged_names
from basketry.core.io.options import Reading
from basketry.core.io.raw import Raw, basket_name
from basketry.core.io.shapes.cells import Roles
from basketry.core.io.values import clean, is_text
from basketry.core.io.written.amounts import Amounts
from basketry.core.io.written.cells import Spelling
from basketry.core.model.errors import InputError
from basketry.core.model.schemas import array, flags, numbers


@dataclass(frozen=True)
class Sold:
    """Rows whose amounts are whole numbers, each in a column that is named by its option."""

    batch: pa.RecordBatch
    scales: dict[str, int]
    noted: Counter[str]
    names: pa.RecordBatch | None

    @property
    def nbytes(self) -> int:
        return int(self.batch.nbytes + (0 if self.names is None else self.names.nbytes))

    def some(self, batch: pa.RecordBatch, with_counts: bool) -> Sold:
        """Some of the rows. What was counted must go with just one such part."""
        return replace(self, batch=batch) if with_counts else Sold(batch, self.scales, Counter(), None)

    @staticmethod
    def concat(parts: Sequence[Sold]) -> Sold:
        scales = {option: max(part.scales[option] for part in parts) for option in parts[0].scales}
        batch = pa.concat_batches([part._at(scales) for part in parts])
        names = merged_names([part.names for part in parts if part.names is not None])
        return Sold(batch, scales, sum((part.noted for part in parts), Counter[str]()), names)

    def added_to(self, raw: Raw, batch: pa.RecordBatch, order: np.ndarray) -> Raw:
        """The baskets that were made of these rows of the batch, with their amounts."""
        amounts = {option: numbers(batch[option])[order] for option in self.scales}
        values, quantities, scale = amounts.get("--value"), amounts.get("--quantity"), self.scales.get("--value", 0)
        noted = raw.noted + self.noted
        return replace(raw, values=values, scale=scale, quantities=quantities, names=self.names, noted=noted)

    def _at(self, scales: dict[str, int]) -> pa.RecordBatch:
        batch = self.batch
        for option, scale in scales.items() - self.scales.items():
            units = Amounts(numbers(batch[option]), self.scales[option]).at(scale, option)
            batch = batch.set_column(batch.schema.get_field_index(option), option, array(units))
        return batch


class Sales:
    """The options, checked against a table."""

    def __init__(self, table: Table, reading: Reading, item: str, roles: Roles) -> None:
        self._item, self._roles, self._trim = item, roles, table.is_text
        self._label = table.column(reading.label, "--label") if reading.label else None
        self._formulas = [_of_column(table, reading.quantity, "--quantity")] if reading.quantity else []
        if reading.value:
            is_column = table.names.places(reading.value)
            self._formulas.append(
                _of_column(table, reading.value, "--value") if is_column else _of(table, reading.value)
            )
        self.columns = [name for formula in self._formulas for name in formula.expression.columns]
        self.columns += [self._label] if self._label else []
        if self._label and pa.types.is_nested(kind := table.schema.field(self._label).type):
            raise InputError(f"--label: the column {self._label!r} must hold names, not {kind}")

    def __call__(self, spelling: Spelling, batch: pa.RecordBatch) -> Sold:
        try:
            return self._sold(spelling, batch, np.ones(len(batch), bool))
        except InputError:  # A row without an item, such as a subtotal or a blank line, needs no numbers.
            with_item = flags(clean(batch[self._item]).is_valid())
            if with_item.all():
                raise
            return self._sold(spelling, batch, with_item)

    def _sold(self, spelling: Spelling, batch: pa.RecordBatch, wanted: np.ndarray) -> Sold:
        chosen = batch if wanted.all() else batch.filter(array(wanted))
        sheet, scales = Sheet(chosen, spelling, self._trim, partial(self._row_name, chosen)), {}
        kept = batch.select(list(dict.fromkeys([self._item, *self._roles.columns])))
        for formula in self._formulas:
            units, scales[formula.option] = formula.of(sheet) if len(chosen) else Amounts(np.empty(0, np.int64), 0)
            if chosen is not batch:
                units, own = np.zeros(len(batch), np.int64), units
                units[wanted] = own
            kept = kept.append_column(formula.option, array(units))
        names = counted_names(batch[self._item], batch[self._label]) if self._label else None
        return Sold(kept, scales, sheet.noted, names)

    def _row_name(self, batch: pa.RecordBatch, row: int) -> str:
        basket = basket_name(batch.select(self._roles.keys), row)
        return f"the item {batch[self._item][row].as_py()!r} in the basket {basket}"


def _of_column(table: Table, name: str, option: str) -> Formula:
    column = table.column(name, option)
    if not is_text(table.schema.field(column).type):
        return Formula(option, Condition(sql.quote(column), (column,)), column)
    return Formula(option, Condition('"text#0"', (column,), (Recast("text#", "number", (column,)),)), column)


def _of(table: Table, text: str) -> Formula:
    from basketry.core.io.filters.where import expression_of

    expression, tree = expression_of(text, table.schema, partial(table.column, option="--value"))
    return Formula("--value", expression, term_of(tree))
