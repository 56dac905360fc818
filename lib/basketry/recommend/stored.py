"""A table of rules from an earlier run, or from another tool. The workers read it."""

import json
import os
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.io.delta import RUN_DATE
from basketry.core.io.encoding import encode
from basketry.core.io.formats.registry import Table, open_table
from basketry.core.io.locations import list_input
from basketry.core.io.options import Reading
from basketry.core.io.scan import Filter
from basketry.core.io.shapes.raw import Raw
from basketry.core.io.values import clean, plain_type
from basketry.core.model import schemas
from basketry.core.model.dictionary import Dictionary, positions
from basketry.core.model.engine import Chunks
from basketry.core.model.errors import InputError, first_line
from basketry.core.model.lake import Lake

SIDES = ("antecedent", "consequent")


class Stored(NamedTuple):
    rules: Chunks[pa.RecordBatch]
    items: Dictionary
    """The lake's items and the rules' together: a rule may offer what no basket holds."""


def read_rules(source: Any, where: str | None, schema: pa.Schema, measure: str, lake: Lake) -> Stored:
    """The rules in the columns of `schema`. A measure that the table lacks is null, unless it is the score."""
    listing = list_input(os.fspath(source), None) if isinstance(source, str | os.PathLike) else None
    table = open_table(lake.engine, listing or source, Reading.parse({"format": listing and listing.format}))
    own = {name: name for name in schema.names if name in table.schema.names}
    own |= {name: table.column(name, "--rules") for name in (*SIDES, measure)}
    batches = table.batches(list(own.values()), Filter(where or _last_run(table)))
    tidy = batches.each(partial(_tidy, schema, own, lake.items.labels.type)).keep()
    named = [Dictionary(labels, np.zeros(len(labels), np.int64)) for labels in tidy.each(_labels).collect()]
    items = Dictionary.merge([lake.items, *named]).sorted()
    return Stored(tidy.each(partial(_coded, schema, items)), items)


def _last_run(table: Table) -> str | None:
    """A pipeline's table holds the rules of many dates, which must not be mixed."""
    if RUN_DATE not in table.schema.names:
        return None
    lasts = table.batches([RUN_DATE], Filter()).each(lambda batch: pc.max(batch[RUN_DATE]).as_py()).collect()
    last = str(max(filter(None, lasts), default="")).replace("'", "''")
    return f"{RUN_DATE} = '{last}'" if last else None


def _tidy(schema: pa.Schema, own: dict[str, str], item_type: pa.DataType, batch: pa.RecordBatch) -> pa.RecordBatch:
    """Typed measures, and sides as lists of the baskets' type of item."""
    columns = []
    for field in schema:
        column = batch[own[field.name]] if field.name in own else pa.nulls(len(batch), field.type)
        try:
            columns.append(_lists(column, item_type) if field.name in SIDES else clean(column).cast(field.type))
        except (pa.ArrowException, ValueError, TypeError, RecursionError) as error:
            wanted = f"lists of items like the baskets' ({item_type})" if field.name in SIDES else "numbers"
            raise InputError(f"--rules: {field.name!r} must hold {wanted}: {first_line(error)}") from error
    return pa.RecordBatch.from_arrays(columns, schema.names)


def _lists(column: pa.Array, item_type: pa.DataType) -> pa.Array:
    if pa.types.is_string(plain_type(column.type)):  # A CSV holds lists as JSON.
        column = pa.array([json.loads(cell or "[]") for cell in column.to_pylist()])
    if column.null_count:
        raise ValueError("a rule has none")
    raw = Raw.of_lists(column)
    return schemas.lists(raw.offsets, clean(raw.items).cast(item_type))


def _labels(batch: pa.RecordBatch) -> pa.Array:
    return pa.concat_arrays([batch[side].flatten() for side in SIDES]).unique().drop_null()


def _coded(schema: pa.Schema, items: Dictionary, batch: pa.RecordBatch) -> pa.RecordBatch:
    blocks = (encode(Raw.of_lists(batch[side])) for side in SIDES)
    sides = (block.rows.recode(positions(block.items.labels, items.labels)) for block in blocks)
    return schemas.batch(schema, *(schemas.lists(side.offsets, side.items) for side in sides), *batch.columns[2:])
