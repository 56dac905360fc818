"""The page's tables, as its script takes them. The script draws, sorts, searches and exports them all alike."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.core.io.display import printable
from basketry.core.model import schemas
from basketry.report.columns import COLUMNS, Column
from basketry.report.digest import Digest
from basketry.report.packing import Packer
from basketry.report.selection import KEY

_ROUNDED_FROM, _LEAN_FROM = 20_000, 100_000
_SAMPLED = 20_000


@dataclass(frozen=True)
class Sheet:
    name: str
    """Of the file that it exports."""
    title: str
    unit: str
    rows: pa.RecordBatch
    headings: Mapping[str, Column] = field(default_factory=dict)
    """For columns that `COLUMNS` lacks, or that mean something else here."""
    hidden: Sequence[str] = ()
    bar: str | None = None
    """A column that is also drawn as bars."""
    page: int = 10
    apart: Sequence[int] = ()
    """Products that every row has, and that are not repeated on the screen."""
    digest: Digest | None = None
    """For a section's own table, which is also searched and shown for each product."""

    def packed(self, packer: Packer) -> dict[str, Any]:
        names = {"name": self.name, "title": printable(self.title), "unit": self.unit}
        looks = {"bar": self.bar, "page": self.page, "apart": self.apart}
        return names | looks | {"length": len(self.rows), "columns": self.columns(packer)} | self._section(packer)

    def columns(self, packer: Packer) -> list[dict[str, Any]]:
        large = len(self.digest.rows if self.digest else self.rows)
        measure = self.digest.kind.measure if self.digest else None
        columns = []
        for name in self.rows.schema.names:
            heading = self.headings.get(name) or COLUMNS[name] if name not in (KEY, *self.hidden) else None
            if heading and name == measure:
                heading = heading._replace(minor=False)
            if heading and not (heading.minor and large > _LEAN_FROM) and not _is_blank(self.rows[name]):
                rounded = large > _ROUNDED_FROM and heading.format != "money"
                columns.append(heading._asdict() | {"name": name} | _cells(self.rows[name], packer, rounded))
        return columns

    def _section(self, packer: Packer) -> dict[str, Any]:
        if not (digest := self.digest):
            return {}
        parts = []
        for part, counts in digest.mentions.items():
            products = np.flatnonzero(counts)
            totals = {"products": packer.array(products), "totals": packer.array(counts[products])}
            measures = [COLUMNS[order[0][0]].title for order in part.orders]
            parts.append({"title": part.title, "columns": part.columns, "least": part.least, "by": measures} | totals)
        return {"total": digest.total, "depth": digest.depth, "order": digest.kind.order[0], "parts": parts}


def listed(rows: Sequence[Mapping[str, Any]]) -> pa.RecordBatch:
    """Rows of Python values. A list holds product numbers."""
    batch = pa.RecordBatch.from_pylist(list(rows))
    kinds = [(f.name, pa.list_(pa.int32()) if pa.types.is_list(f.type) else f.type) for f in batch.schema]
    return batch.cast(pa.schema(kinds))


def singly(products: np.ndarray) -> pa.Array:
    """A column with one product in each row."""
    return schemas.lists(np.arange(len(products) + 1), products)


def bytes_per_row(digest: Digest) -> float:
    """In the page, as far as a sample of the rows tells."""
    packer, sample = Packer(), digest.rows.take(np.arange(0, len(digest.rows), len(digest.rows) // _SAMPLED + 1))
    if digest.kind.parts:
        Sheet("", "", "", sample, digest=digest).columns(packer)
    return len(packer.text()) / len(sample)


def _is_blank(column: pa.Array) -> bool:
    """A table has the columns of all its dates."""
    undefined = np.isnan(_numbers(column)).sum() if column.type == pa.float64() else column.null_count
    return bool(undefined == len(column))


def _numbers(column: pa.Array) -> np.ndarray:
    return schemas.numbers(column.cast(pa.float64(), safe=False).fill_null(np.nan))


def _cells(column: pa.Array, packer: Packer, rounded: bool) -> dict[str, Any]:
    if pa.types.is_list(column.type):
        offsets, products = schemas.flat(column)
        return {"lengths": packer.array(np.diff(offsets)), "values": packer.array(products)}
    if pa.types.is_boolean(column.type):
        return {"values": ["" if value is None else "yes" if value else "no" for value in column.to_pylist()]}
    if pa.types.is_string(column.type):
        return {"values": [printable(value or "") for value in column.to_pylist()]}
    return {"values": packer.array(_numbers(column), rounded), "rounded": rounded}
