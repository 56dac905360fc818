"""A stored table of `related`. It is read as rules with one item on each side, so by date and by group as those are."""

import re
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.core.io.filters.filter import Filter
from basketry.core.io.formats.table import Table
from basketry.core.io.options import Reading
from basketry.core.io.values import clean, plain_type
from basketry.core.model import schemas
from basketry.core.model.engine import Chunks
from basketry.core.model.errors import InputError
from basketry.core.model.lake import Lake
from basketry.recommend.models import Kind, OfCompanions, OfRules
from basketry.recommend.stored import SIDES, Stored, naming_rules_where, open_rules, read_rules

_AS_IN_RULES = {
    "item": "antecedent",
    "related": "consequent",
    "score": "score",
    "item_count": "antecedent_count",
    "related_count": "consequent_count",
}
_UNUSED = re.compile(r"rank|count|(item|related)_label", re.IGNORECASE)


class _AsRules(Table):
    def __init__(self, table: Table) -> None:
        super().__init__(table.engine, Reading())
        for name in ("item", "related", "score"):
            if pa.types.is_nested(table.schema.field(table.column(name, "--rules")).type):
                raise InputError(f"--rules: in a table of related items, {name!r} must hold one value in each row")
        used = [field for field in table.schema if not _UNUSED.fullmatch(field.name)]
        item = [field.name.casefold() for field in used].index("item")  # What stands before it passes for a group.
        others = [field for field in used[:item] if field.name.casefold() not in _AS_IN_RULES]
        used = [*others, used[item], *(field for field in used if field not in [*others, used[item]])]
        self._table = table
        self._own = {_AS_IN_RULES.get(field.name.casefold(), field.name): field for field in used}
        self.schema = pa.schema(
            (name, pa.list_(plain_type(field.type)) if name in SIDES else field.type)
            for name, field in self._own.items()
        )

    def batches(self, columns: Sequence[str], rows: Filter, optional: Collection[str] = ()) -> Chunks[pa.RecordBatch]:
        return self._table.batches([self._own[name].name for name in columns], rows).each(partial(_renamed, columns))

    def estimate_rows(self, rows: Filter) -> int:
        return self._table.estimate_rows(rows)


def _renamed(names: Sequence[str], batch: pa.RecordBatch) -> pa.RecordBatch:
    singly = np.arange(len(batch) + 1)
    columns = [
        schemas.lists(singly, clean(column)) if name in SIDES else column
        for name, column in zip(names, batch.columns, strict=True)
    ]
    return pa.RecordBatch.from_arrays(columns, list(names))


def open_either(source: Any, where: str | None, measure: str, lake: Lake) -> tuple[Kind, Table | None, str | None]:
    """The table's kind, the table as rules, and the condition that chooses its rows. No table is one without rows."""
    table, rows = open_rules(source, where, lake)
    if table is None or not (table.names.places("item") and table.names.places("related")):
        return OfRules(measure), table, rows.where
    if measure != "confidence":
        raise InputError("--measure is for rules: a table of related items has its own score")
    return OfCompanions(), _AsRules(table), rows.where


def read_either(source: Any, where: str | None, measure: str, lake: Lake) -> tuple[Kind, Stored]:
    """Under `--by`, the driver reads the table for all the groups."""
    table: Table | None = None

    def opened() -> Kind:
        nonlocal table, where
        with naming_rules_where():
            kind, table, where = open_either(source, where, measure, lake)
        return kind

    kind = lake.once("kind of rules", opened)
    return kind, read_rules(table, where, kind.schema, kind.measure, lake)
