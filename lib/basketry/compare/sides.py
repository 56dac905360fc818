"""Which baskets are the base, and which stand against it."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.compare.options import Compare, Days
from basketry.core.io.options import Reading
from basketry.core.io.written import dates
from basketry.core.io.written.cells import Spelling, matches
from basketry.core.model import grouping
from basketry.core.model.dictionary import Dictionary, or_missing, positions
from basketry.core.model.encoded import Encoded
from basketry.core.model.errors import InputError, suggestion
from basketry.core.model.lake import Lake
from basketry.core.model.run import Run
from basketry.core.model.schemas import array, numbers, texts

_SIDE = "side"
_NAMED = 8
_MAY_BE_DATE = r"\d\D+\d|\d{6}|\d{4}\D|\D\d{4}"


def sided(options: Compare, reading: Reading, lake: Lake, run: Run) -> Lake:
    """The baskets of the two sides, grouped by the other columns of `--by`. Its counts stay those of the whole."""
    (column, *others), names = lake.group_fields, options.sides(reading)
    parts = lake.chunks.each(lambda chunk: grouping.columns_of(chunk.groups)[0].unique()).collect()
    values = pa.concat_arrays([pa.nulls(0, column.type), *parts]).unique().drop_null().sort()
    advice = "; the sides are values of the first column of --by" if others else ""
    base, against = (
        _chosen(flag, name, column.name, values, options.previous, advice)
        for flag, name in zip(("--base", "--against"), names, strict=True)
    )
    for place in np.flatnonzero(base & against)[:1]:
        raise InputError(f"--base and --against both take in the {column.name} {values[int(place)]}")
    run.details.update(base=str(names[0]), against=str(names[1]))
    sides = np.append(base + 2 * against - 1, -1).astype(np.int8)
    chunks = lake.chunks.each(partial(_marked, values, sides, [field.name for field in others]))
    return replace(lake, chunks=chunks, group=grouping.field_of(others) if others else None)


def sides_of(chunk: Encoded) -> np.ndarray:
    """For each basket of a `sided` lake, 0 in the base and 1 against it."""
    assert chunk.keys is not None
    return numbers(chunk.keys[_SIDE])


def only(side: int, lake: Lake) -> Lake:
    return replace(lake, chunks=lake.chunks.each(lambda chunk: chunk.take(np.flatnonzero(sides_of(chunk) == side))))


def _marked(values: pa.Array, sides: np.ndarray, others: list[str], chunk: Encoded) -> Encoded:
    column, *rest = grouping.columns_of(chunk.groups)
    own = sides[positions(column, values)]
    keys = pa.record_batch([array(own)], [_SIDE])
    marked = replace(chunk, keys=keys, groups=grouping.joined(rest, others) if rest else None)
    return marked if own.min(initial=0) >= 0 else marked.take(np.flatnonzero(own >= 0))


def _chosen(flag: str, name: Any, column: str, values: pa.Array, may_be_empty: bool, advice: str) -> np.ndarray:
    """For each of the column's values, whether the side takes it in."""
    chosen, days = np.zeros(len(values), np.bool_), Days.of(name)
    if (place := _place(name, values)) >= 0:
        chosen[place] = True
    elif days and matches(values.cast(pa.string()), _MAY_BE_DATE).true_count:
        first, last = (np.datetime64(end, "D").astype(np.int64) for end in days)
        own = _days(values, column)
        chosen = (first <= own) & (own <= last)
    if chosen.any() or may_be_empty:
        return chosen
    known = values.cast(pa.string()).to_pylist()
    held = f"they run from {known[0]} to {known[-1]}" if len(known) > _NAMED else f"they have {', '.join(known)}"
    hint = (not days and suggestion(str(name), known)) or (f"; {held}" if known else "")
    raise InputError(f"{flag}: no basket has the {column} {str(name)!r}{hint}{advice}")


def _place(name: Any, values: pa.Array) -> int:
    """A value is named by its text, or by any text that converts to it."""
    text = texts([str(name).lower() if isinstance(name, bool) else str(name)])
    place = int(Dictionary(values, np.ones(len(values), np.int64)).find(text)[0])
    if place >= 0 or (Days.of(name) and pa.types.is_temporal(values.type)):
        return place
    try:
        return int(positions(text.cast(values.type), values)[0])
    except pa.ArrowException:
        return -1


def _days(values: pa.Array, column: str) -> np.ndarray:
    """As days since 1970. A month stands for its first day."""
    if not pa.types.is_temporal(values.type):
        values = values.cast(pa.string())
        if not matches(values, r"^\d{4}-\d\d$").false_count:
            values = texts([f"{month}-01" for month in values.to_pylist()])
    try:
        return or_missing(dates.days(values, Spelling(), column).cast(pa.int32()))
    except pa.ArrowException as error:
        raise InputError(f"the column {column!r} holds no dates, but {values.type}") from error
