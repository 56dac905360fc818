"""The groups of `--by`. A group is a plain value, or a record if there are several columns. Null is a value too."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.model.schemas import array, numbers


def field_of(fields: Sequence[pa.Field]) -> pa.Field:
    return fields[0] if len(fields) == 1 else pa.field(",".join(own.name for own in fields), pa.struct(fields))


def joined(columns: Sequence[pa.Array], names: Sequence[str]) -> pa.Array:
    return columns[0] if len(columns) == 1 else pa.StructArray.from_arrays(columns, names)


def columns_of(groups: pa.Array) -> list[pa.Array]:
    return list(groups.flatten()) if pa.types.is_struct(groups.type) else [groups]


def as_texts(groups: pa.Array) -> list[tuple[str | None, ...]]:
    """Stored groups match by their text, since a CSV file keeps no types."""
    return list(zip(*(column.cast(pa.string()).to_pylist() for column in columns_of(groups)), strict=True))


def texts_of(values: Iterable[Any]) -> tuple[str | None, ...]:
    """One group's values, as `as_texts` spells them."""
    return tuple(pa.scalar(value).cast(pa.string()).as_py() for value in values)


def numbered(groups: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """Each group's place among the distinct ones, and those, in the order in which they first occur."""
    coded = [column.dictionary_encode(null_encoding="encode") for column in columns_of(groups)]
    codes = numbers(coded[0].indices)
    if len(coded) == 1:
        return codes, coded[0].dictionary
    for column in coded[1:]:
        pairs = codes.astype(np.int64) * len(column.dictionary) + numbers(column.indices)
        codes = numbers(array(pairs).dictionary_encode().indices)
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
    return codes, groups.take(array(firsts))


def places(groups: pa.Array, known: pa.Array) -> np.ndarray:
    """Each group's place in `known`, which has each once. One that it lacks gets a higher number."""
    codes, own = numbered(groups)
    return numbered(pa.concat_arrays([known, own]))[0][len(known) :][codes]


def order_of(groups: pa.Array) -> np.ndarray:
    """The places of the groups in ascending order, with nulls last."""
    columns = columns_of(groups)
    names = list(map(str, range(len(columns))))
    return numbers(pc.sort_indices(pa.record_batch(columns, names), [(name, "ascending") for name in names]))


def among(by: Iterable[str], columns: Iterable[str]) -> tuple[str, ...]:
    """Those of a result's columns that `--by` named, perhaps in another letter case."""
    known = {name.casefold(): name for name in columns}
    parts = [part.strip().casefold() for part in by]
    names = [name.strip() for part in parts for name in ([part] if part in known else part.split(","))]
    return tuple(dict.fromkeys(known[name] for name in names if name in known))
