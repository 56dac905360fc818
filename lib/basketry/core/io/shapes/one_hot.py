"""Baskets from a column for each item, whose cells say yes, no or how many."""

import re
import shlex
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.io.raw import Raw
from basketry.core.io.shapes.cells import Roles
from basketry.core.io.values import codes_of
from basketry.core.model.errors import InputError
from basketry.core.model.rows import offsets_of
from basketry.core.model.schemas import array, texts

_NO, _YES, _SOME, _OTHER = range(4)
_MEANINGS = {
    _YES: re.compile(r"1([.,]0*)?(e\+?0+)?|true|t|yes|y|x", re.IGNORECASE),
    _NO: re.compile(r"(0+([.,]0*)?|-[\d.,]+)(e[+-]?\d+)?|false|f|no|n|\?|nan|n/?a|null|none", re.IGNORECASE),
    _SOME: re.compile(r"\+?(\d[\d,]*(\.\d*)?|\d[\d.]*,\d+|\.\d+)(e[+-]?\d+)?", re.IGNORECASE),
}
_NO_ITEM = re.compile(
    r"(.*[ _.-])?(id|no|nr|num|number|total|amount|price|year|date)|customer|member|user|store", re.IGNORECASE
)
_ENOUGH_ROWS = 5


class Guess(NamedTuple):
    """For columns that the user has not named as items."""

    indexes: list[str]
    """The columns that were left out for their names."""
    where: str


def one_hot(columns: list[str], guess: Guess | None, roles: Roles, batch: pa.RecordBatch) -> Raw:
    batch = roles.baskets(batch)
    holders, quantities, totals = [], [], len(batch) >= _ENOUGH_ROWS
    for name in columns:
        codes, words, meanings = _read(batch[name])
        if _OTHER in meanings:
            raise _unclear(name, f"holds {words[meanings.index(_OTHER)]!r}, not 0/1, true/false or a quantity", columns)
        holders.append(np.flatnonzero(np.array([*meanings, _NO])[codes]))
        totals = totals and [*words, "0"][codes[-1]] == str((holders[-1] < len(batch) - 1).sum())
        if _SOME in meanings:
            large = any(len(word.removesuffix(".0")) > 1 or word > "5" for word in words)
            quantities.append(_Quantities(name, len(holders[-1]) == len(batch), len(words) == len(batch), large))
    if guess:
        if totals and quantities:
            raise InputError("--one-hot: the last row holds the totals of those above it: remove it")
        _check(guess, quantities, columns, bool(roles.keys), batch)
    rows = np.concatenate(holders)
    items = np.repeat(np.arange(len(columns), dtype=np.int32), [len(held) for held in holders])
    cells = pa.DictionaryArray.from_arrays(array(items[np.argsort(rows, kind="stable")]), texts(columns))
    return Raw(offsets_of(np.bincount(rows, minlength=len(batch))), cells, **roles.of(batch))


class _Quantities(NamedTuple):
    """A column with numbers other than 0 and 1."""

    name: str
    always: bool
    distinct: bool
    large: bool


def _check(guess: Guess, quantities: list[_Quantities], columns: list[str], keyed: bool, batch: pa.RecordBatch) -> None:
    """Refuse a column that may be a customer's number or a price. An item is seldom in every basket."""
    for own in quantities if len(columns) > 1 else ():
        unnamed_index = own.name == columns[0] and not (guess.indexes or keyed)
        unlike_the_rest = own.large and (unnamed_index or len(quantities) < len(columns))
        tested = re.search(rf"\b{re.escape(own.name)}\b", guess.where, re.IGNORECASE)
        if (
            _NO_ITEM.fullmatch(own.name.replace("ID", " id"))
            or (own.always and (len(batch) >= 2 * _ENOUGH_ROWS or unlike_the_rest or tested))
            or (unnamed_index and own.distinct and len(batch) >= (3 if own.large else _ENOUGH_ROWS))
        ):
            raise _unclear(own.name, "could hold an item's quantities, or something about the baskets", columns)
    for name in guess.indexes if len(batch) > 2 else ():
        if name in batch.schema.names and set(_read(batch[name])[2]) == {_NO, _YES}:
            raise _unclear(name, "is named like an index, but holds only yes and no", [name, *columns])


def _read(cells: pa.Array) -> tuple[np.ndarray, list[str], list[int]]:
    """Each cell's place among the distinct ones, those as text, and what each means."""
    codes, values = codes_of(cells)
    words = values.cast(pa.string()).to_pylist()
    return codes, words, list(map(_meaning, words))


@lru_cache(1 << 12)
def _meaning(word: str) -> int:
    return next((meaning for meaning, pattern in _MEANINGS.items() if pattern.fullmatch(word)), _OTHER)


def _unclear(name: str, cause: str, columns: list[str]) -> InputError:
    return InputError(
        f"--one-hot: the column {name!r} {cause}. If it is no item, add --basket {name!r}; "
        f"or name the items' columns, as in --items {shlex.quote(f'{columns[0]}..{columns[-1]}')}"
    )
