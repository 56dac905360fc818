"""Baskets from a column for each item, whose cells say yes, no or how many."""

import re
import shlex
from functools import lru_cache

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
_NO_ITEM = re.compile(r"(.*[ _.-])?(id|no|nr|num|number|total|year|date)|customer|member|user", re.IGNORECASE)


def one_hot(columns: list[str], index: str | None, guess: bool, roles: Roles, batch: pa.RecordBatch) -> Raw:
    """With `guess`, the user has not named the columns, and `index` is one that was left out for its name."""
    batch = roles.baskets(batch)
    holders, counted, totals = [], {}, len(batch) > 2
    for name in columns:
        codes, words, meanings = _read(batch[name])
        if _OTHER in meanings:
            raise _unclear(name, f"holds {words[meanings.index(_OTHER)]!r}, not 0/1, true/false or a quantity", columns)
        holders.append(np.flatnonzero(np.array([*meanings, _NO])[codes]))
        totals = totals and (words[codes[-1]] if codes[-1] >= 0 else "0") == str((holders[-1] < len(batch) - 1).sum())
        if _SOME in meanings:
            counted[name] = len(holders[-1]) == len(batch) > 1, len(words) == len(batch) > 2
    if totals and counted:
        raise InputError("--one-hot: the last row holds the totals of those above it: remove it")
    for name, (always, distinct) in counted.items() if guess and len(columns) > 1 else ():
        first = name == columns[0] and index is None and not roles.keys
        if _NO_ITEM.fullmatch(name.replace("ID", " id")) or (always and len(counted) == 1) or (first and distinct):
            raise _unclear(name, "could hold an item's quantities, or something about the baskets", columns)
    if index and len(batch) > 2 and set(_read(batch[index])[2]) == {_NO, _YES}:
        raise _unclear(index, "is named like an index, but holds only yes and no", [index, *columns])
    rows = np.concatenate(holders)
    items = np.repeat(np.arange(len(columns), dtype=np.int32), [len(held) for held in holders])
    cells = pa.DictionaryArray.from_arrays(array(items[np.argsort(rows, kind="stable")]), texts(columns))
    return Raw(offsets_of(np.bincount(rows, minlength=len(batch))), cells, **roles.of(batch))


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
