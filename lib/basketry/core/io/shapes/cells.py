"""Baskets from tables that have one in each row."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.io.shapes.raw import Raw
from basketry.core.io.values import clean, codes_of
from basketry.core.model.errors import InputError
from basketry.core.model.rows import offsets_of
from basketry.core.model.schemas import array, numbers

_YES = re.compile(r"1([.,]0*)?(e\+?0+)?|true|t|yes|y|x", re.IGNORECASE)
_NO = re.compile(r"0([.,]0*)?(e\+?0+)?|false|f|no|n|\?|nan|n/?a|null|none", re.IGNORECASE)


@dataclass(frozen=True)
class Roles:
    """The columns that describe a basket, beside its items."""

    keys: tuple[str, ...] = ()
    weight: str | None = None
    by: str | None = None
    probability: str | None = None
    skip_blank_rows: bool = False

    @property
    def columns(self) -> list[str]:
        return [*self.keys, *(name for name in (self.weight, self.by, self.probability) if name)]

    @property
    def names(self) -> list[str]:
        """The columns that name a basket within its group."""
        return [key for key in self.keys if key != self.by]

    def of(self, batch: pa.RecordBatch) -> dict[str, pa.Array | None]:
        """The fields of `Raw` that come from these columns, given a row for each basket."""
        keys = pa.record_batch([clean(batch[name]) for name in self.names], self.names) if self.names else None
        return {
            "weights": batch[self.weight] if self.weight else None,
            "groups": batch[self.by] if self.by else None,
            "keys": keys,
        }


def listed(column: str, roles: Roles, batch: pa.RecordBatch) -> Raw:
    return Raw.of_lists(batch[column], **roles.of(batch))


def separated(column: str, separator: str | None, roles: Roles, batch: pa.RecordBatch) -> Raw:
    """Text such as `milk,egg`, or a list written out as `['milk', 'egg']`."""
    batch = _without_blank_rows(batch, roles)
    cells = clean(batch[column])
    if pc.match_substring_regex(cells, r"(?s)^\[.*\]$").false_count == 0:
        from basketry.core.io import sql

        with sql.input_errors(f"the lists in {column!r}"):
            lists = sql.relation_of(pa.table({"cell": cells})).select("cell::VARCHAR[]").to_arrow_table()
        return Raw.of_lists(lists.column(0).combine_chunks(), **roles.of(batch))
    if separator is None:
        sample = max(cells.drop_null()[:100].to_pylist(), key=len)
        likely = max(",;|", key=sample.count) if set(",;|") & set(sample) else " "
        raise InputError(f"the column {column!r} holds text such as {sample[:60]!r}: add --separator '{likely}'")
    return Raw.of_lists(pc.split_pattern(cells, separator), **roles.of(batch))


def one_hot(columns: list[str], roles: Roles, batch: pa.RecordBatch) -> Raw:
    batch = _without_blank_rows(batch, roles)
    holders = [np.flatnonzero(_flags(name, batch[name])) for name in columns]
    rows = np.concatenate(holders)
    items = np.repeat(np.arange(len(columns), dtype=np.int32), [len(held) for held in holders])
    cells = pa.DictionaryArray.from_arrays(array(items[np.argsort(rows, kind="stable")]), pa.array(columns))
    return Raw(offsets_of(np.bincount(rows, minlength=len(batch))), cells, **roles.of(batch))


def categorical(columns: list[str], roles: Roles, batch: pa.RecordBatch) -> Raw:
    batch = _without_blank_rows(batch, roles)
    codes, labels, known = np.empty((len(batch), len(columns)), np.int32), [], 0
    for place, name in enumerate(columns):
        own, values = codes_of(batch[name])
        codes[:, place] = np.where(own < 0, -1, own + known)
        labels.append(pc.binary_join_element_wise(name, values.cast(pa.string()), "="))
        known += len(values)
    cells = pa.DictionaryArray.from_arrays(codes.ravel(), pa.concat_arrays(labels), mask=codes.ravel() < 0)
    return Raw(np.arange(len(batch) + 1) * len(columns), cells, **roles.of(batch))


def _flags(name: str, cells: pa.Array) -> np.ndarray:
    codes, values = codes_of(cells)
    words = values.cast(pa.string()).to_pylist()
    for word in words:
        if not (_YES.fullmatch(word) or _NO.fullmatch(word)):
            raise InputError(
                f"--one-hot: the column {name!r} holds {word!r}, not 0/1 or true/false; "
                f"if it names the baskets, add --basket {name!r}"
            )
    return np.array([bool(_YES.fullmatch(word)) for word in words] + [False])[codes]


def _without_blank_rows(batch: pa.RecordBatch, roles: Roles) -> pa.RecordBatch:
    if not roles.skip_blank_rows:
        return batch
    filled = np.zeros(len(batch), bool)
    for column in batch.columns:
        filled |= numbers(pc.is_valid(clean(column)).cast(pa.uint8())) > 0
        if filled.all():
            return batch
    return batch.take(array(np.flatnonzero(filled)))
