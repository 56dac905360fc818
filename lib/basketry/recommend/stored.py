"""A table of rules from an earlier run, or from another tool. The workers read it."""

import json
import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.engines import is_spark_frame
from basketry.core.engines.spark.versions import to_arrow
from basketry.core.io.encoding import encode
from basketry.core.io.filters.filter import Filter
from basketry.core.io.finished import dated, mentions, one_date
from basketry.core.io.formats.table import Table
from basketry.core.io.named import NamedTable
from basketry.core.io.options import Reading
from basketry.core.io.raw import Raw
from basketry.core.io.stored.commits import RUN_DATE
from basketry.core.io.tables import is_empty_json, open_table
from basketry.core.io.values import clean, plain_type
from basketry.core.io.written.lists import written_lists
from basketry.core.model import grouping, schemas
from basketry.core.model.dictionary import Dictionary, positions
from basketry.core.model.engine import Chunks
from basketry.core.model.errors import InputError, first_line
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.rules import measures

SIDES = ("antecedent", "consequent")
_GROUP = "group "
_OWN_COLUMNS = (*measures.SCHEMA.names, schemas.VALUE.name, RUN_DATE)
_NO_GROUP = re.compile(r"(rules?)?[ _]?(id|no|number|name)?|index|unnamed: ?0|column0|__\w+__", re.IGNORECASE)
"""What other tools call a column that numbers or names the rules."""


class Stored(NamedTuple):
    rules: Chunks[pa.RecordBatch]
    items: Dictionary
    """The lake's items and the rules' together: a rule may offer what no basket holds."""


class Grouped(NamedTuple):
    """Rules that travel with each group's task."""

    shared: list[pa.RecordBatch]
    own: dict[tuple[str | None, ...], list[pa.RecordBatch]]
    """By the group's text, since a CSV file keeps no types."""
    items: Dictionary
    by: list[str]
    """Those columns of `--by` that the rules were mined by."""


@contextmanager
def naming_rules_where() -> Iterator[None]:
    """Tables call any condition --where."""
    try:
        yield
    except InputError as error:
        raise InputError(re.sub(r"^--where\b", "--rules-where", error.flagged)) from error


def read_rules(table: Table | None, where: str | None, schema: pa.Schema, measure: str, lake: Lake) -> Stored:
    """The rules in the columns of `schema`. A measure that the table lacks is null, unless it is the score."""
    if lake.within is None:
        with naming_rules_where():
            return Stored(*_read(table, where, schema, measure, lake)[:2])
    grouped = lake.once("rules", lambda: read_grouped(table, where, schema, measure, lake))
    group = grouping.texts_of(lake.within[name] for name in grouped.by)
    return Stored(lake.engine.of(grouped.shared or grouped.own.get(group, [])), grouped.items)


def read_grouped(table: Table | None, where: str | None, schema: pa.Schema, measure: str, lake: Lake) -> Grouped:
    """The rules on the driver, by those columns of `lake.within` that they were mined by."""
    with naming_rules_where():
        return _by_group(*_read(table, where, schema, measure, lake))


def _read(
    table: Table | None, where: str | None, schema: pa.Schema, measure: str, lake: Lake
) -> tuple[Chunks[pa.RecordBatch], Dictionary, list[str]]:
    """The rules, their items, and the columns of `--by` for which last columns give each rule's group."""
    if table is None:
        return lake.engine.of([]), lake.items, []
    rows = Filter(where)
    by = _group_columns(table, rows, where, lake.within or ())
    own = {name: name for name in schema.names if name in table.schema.names}
    own |= {side: _side_column(table, side) for side in SIDES} | {measure: table.column(measure, "--rules")}
    for asked, name in by.items():
        schema, own = schema.append(pa.field(_GROUP + asked, pa.string())), own | {_GROUP + asked: name}
    tidy = table.batches(list(own.values()), rows).each(partial(_tidy, schema, own, lake.items.labels.type)).keep()
    named = [Dictionary(labels, np.zeros(len(labels), np.int64)) for labels in tidy.each(_labels).collect()]
    items = Dictionary.merge([lake.items, *named]).sorted()
    return tidy.each(partial(_coded, schema, items)), items, list(by)


def _side_column(table: Table, side: str) -> str:
    """mlxtend names the sides in the plural."""
    plural = not table.names.places(side) and table.names.places(f"{side}s")
    return table.column(f"{side}s" if plural else side, "--rules")


def open_rules(source: Any, where: str | None, lake: Lake) -> tuple[Table | None, Filter]:
    """The table, unless it is JSON without rows, and which of its rows to use.

    The rules of several dates are mixed only if the condition says so.
    """
    source = NamedTable.of(source).found()
    if is_empty_json(source):
        return None, Filter()
    source, where = one_date(source, where)
    on_driver = is_spark_frame(source) and lake.engine.name != "spark"
    table = open_table(lake.engine, to_arrow(source) if on_driver else source, Reading())
    if RUN_DATE in table.schema.names and not mentions(where, RUN_DATE):
        last = max(filter(None, _distinct(table, RUN_DATE, Filter())), default=None)
        where = dated(last, where) if last else where
    return table, Filter(where)


def possible_groups(table: Table) -> list[str]:
    """The columns that stand where a result has its groups. A pipeline's table may have gained some at its end."""
    names = table.schema.names
    leading = names[: names.index(_side_column(table, SIDES[0]))]
    added = names[names.index(RUN_DATE) + 1 :] if RUN_DATE in names and "antecedent_count" in names else []
    return [name for name in leading + added if name not in _OWN_COLUMNS and not _NO_GROUP.fullmatch(name)]


def _group_columns(table: Table, rows: Filter, where: str | None, by: Collection[str]) -> dict[str, str]:
    """The table's column for each of `--by` that the rules were mined by. Another's groups are never pooled."""
    possible, found = possible_groups(table), {}
    for name in table.schema.names:
        asked = next((own for own in by if own.casefold() == name.casefold()), None)
        if not asked and name not in possible:
            continue
        groups = _distinct(table, name, rows)
        if groups <= {None}:
            continue
        if asked:
            found[asked] = name
        elif len(groups) > 1 or not mentions(where, name):
            raise InputError(
                f"--rules holds the rules of each {name!r}: give --by {shlex.quote(','.join([*by, name]))}, "
                "or choose one group with --rules-where"
            )
    return found


def _distinct(table: Table, column: str, rows: Filter) -> set[Any]:
    if pa.types.is_nested(table.schema.field(column).type):
        return set()
    return set().union(*table.batches([column], rows).each(lambda batch: set(clean(batch[0]).unique().to_pylist())))


def _by_group(batches: Chunks[pa.RecordBatch], items: Dictionary, by: list[str]) -> Grouped:
    if not by:
        return Grouped(batches.collect(), {}, items, by)
    own, names = defaultdict(list), [_GROUP + name for name in by]
    for batch in batches:
        codes, groups = grouping.numbered(grouping.joined([batch[name] for name in names], names))
        members = Rows.grouping(codes, len(groups))
        for number, group in enumerate(grouping.as_texts(groups)):
            own[group].append(batch.drop_columns(names).take(schemas.array(members.row(number))))
    return Grouped([], dict(own), items, by)


def _tidy(schema: pa.Schema, own: dict[str, str], item_type: pa.DataType, batch: pa.RecordBatch) -> pa.RecordBatch:
    """Typed measures, and sides as lists of the baskets' type of item."""
    columns = []
    for field in schema:
        column = batch[own[field.name]] if field.name in own else pa.nulls(len(batch), field.type)
        try:
            is_side = field.name in SIDES
            columns.append(_lists(column, field.name, item_type) if is_side else clean(column).cast(field.type))
        except (pa.ArrowException, ValueError, TypeError, RecursionError) as error:
            wanted = f"lists of items like the baskets' ({item_type})" if field.name in SIDES else "numbers"
            raise InputError(f"--rules: {field.name!r} must hold {wanted}: {first_line(error)}") from error
    return pa.RecordBatch.from_arrays(columns, schema.names)


def _parsed(cells: pa.Array, side: str) -> pa.Array:
    """Our CSV files hold lists as JSON, and those of other tools as Python or Spark prints them."""
    with suppress(ValueError):
        return pa.array([json.loads(cell or "[]") for cell in cells.to_pylist()])
    cells = clean(cells)
    if (lists := written_lists(cells, ",", side)) is None:
        raise ValueError(f"write each as ['a', 'b'], not as {cells.drop_null()[0].as_py()[:60]!r}")
    return lists


def _lists(column: pa.Array, side: str, item_type: pa.DataType) -> pa.Array:
    if pa.types.is_string(plain_type(column.type)):
        column = _parsed(column, side)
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
