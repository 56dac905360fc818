"""Which columns of a table are the baskets, and in what shape."""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pyarrow as pa

from basketry.core.io.formats.registry import Table
from basketry.core.io.options import Reading, unescaped
from basketry.core.io.scan import Filter, Window
from basketry.core.io.shapes import cells, long
from basketry.core.io.shapes import counts as stored
from basketry.core.io.shapes.raw import Raw
from basketry.core.io.values import group_type, plain_type
from basketry.core.model.engine import Chunks, Engine
from basketry.core.model.errors import InputError

_SHAPES = ("items", "item", "one_hot", "categorical", "weight")
_BASKET_WORDS = "basket|transaction|trans|txn|invoice|order|receipt|cart|bill|ticket"
_INDEX = re.compile(rf"|unnamed: ?0|__index_level_\d+__|index|t?id|row|({_BASKET_WORDS})[ _]?(id|no|num|number)?")
_LIKELY_BASKET = re.compile(rf"{_BASKET_WORDS}|member|customer|user|session|^t?id$")
_LIKELY_ITEM = re.compile("item|product|sku|stock|article")


@dataclass(frozen=True)
class Shape:
    read: Callable[[], Chunks[Raw]]
    item_type: pa.DataType
    group: pa.Field | None = None
    keys: pa.Schema | None = None
    date_column: str | None = None
    counts: bool = False
    """Whether the table holds stored counts in place of baskets."""
    check_empty: Callable[[], None] | None = None
    """Makes sure that empty baskets are not the rows of a file without the item column."""


def shape_of(engine: Engine, table: Table, reading: Reading) -> Shape:
    def named(option: str) -> str | None:
        name = getattr(reading, option)
        return table.column(name, "--" + option.replace("_", "-")) if name else None

    names = [name for text in reading.basket for name in ([text] if text in table.schema.names else text.split(","))]
    keys = tuple(dict.fromkeys(table.column(name, "--basket") for name in names))
    roles = cells.Roles(keys, named("weight"), named("by"), named("probability"), table.is_text)
    counts = stored.is_counts(table.schema) and not any(getattr(reading, option) for option in _SHAPES)
    date_column = named("date_column")
    if (reading.date or reading.window_days) and not date_column:
        if not counts:
            raise InputError("a window of days needs --date-column")
        date_column = table.column("run_date", "a window of days")
    rows = Filter(reading.where, Window.of(reading, date_column) if date_column else None)

    def plain(name: str) -> pa.Field:
        kind = table.schema.field(name).type
        if pa.types.is_nested(kind):
            raise InputError(f"the column {name!r} must hold text, numbers or dates, not {kind}")
        return pa.field(name, plain_type(kind))

    def shape(columns: list[str], convert: Callable[[Chunks[pa.RecordBatch]], Chunks[Raw]], kind: pa.DataType) -> Shape:
        wanted = list(dict.fromkeys([*columns, *roles.columns]))
        group = pa.field(roles.by, group_type(plain(roles.by).type)) if roles.by else None
        return Shape(
            lambda: convert(table.batches(wanted, rows)),
            kind,
            group,
            pa.schema(map(plain, roles.names)) or None,
            date_column,
            counts,
            None if reading.one_hot or reading.categorical else partial(table.check_files, columns[0], rows),
        )

    if counts:
        return shape(stored.COLUMNS, lambda batches: batches.each(partial(stored.as_baskets, roles)), plain("a").type)
    if item := named("item"):
        assemble = lambda batches: long.assemble(engine, item, roles, table.estimate_rows(rows), batches)  # noqa: E731
        return shape([item], assemble, plain(item).type)
    if reading.one_hot or reading.categorical:
        taken = {*roles.columns, date_column, *table.partitions}
        columns = [
            name for place, name in enumerate(table.schema.names) if name not in taken and not _index(place, name)
        ]
        if not columns:
            raise InputError(f"no column is left to hold items; {table.listed()}")
        wide = partial(cells.one_hot if reading.one_hot else cells.categorical, columns, roles)
        return shape([plain(table.column(name, "items")).name for name in columns], lambda b: b.each(wide), pa.string())
    items = named("items") or _only_list(table, reading)
    kind = table.schema.field(items).type
    if _is_list(kind):
        return shape(
            [items], lambda batches: batches.each(partial(cells.listed, items, roles)), plain_type(kind.value_type)
        )
    if not pa.types.is_string(plain(items).type):
        raise InputError(f"--items: {items!r} holds {kind}, not lists; for a row per item use --basket and --item")
    split = partial(cells.separated, items, reading.separator and unescaped(reading.separator), roles)
    return shape([items], lambda batches: batches.each(split), pa.string())


def _is_list(kind: pa.DataType) -> bool:
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))


def _index(place: int, name: str) -> bool:
    return bool(_INDEX.fullmatch(name.lower())) and (place == 0 or not name or name.startswith("__"))


def _only_list(table: Table, reading: Reading) -> str:
    lists = [field.name for field in table.schema if _is_list(field.type)]
    if len(lists) == 1:
        return str(lists[0])
    if reading.separator and len(table.schema) == 1:
        return str(table.schema.names[0])
    raise InputError(f"the input's shape is unclear: {table.listed()}. Try {_likely(table, lists)}")


def _likely(table: Table, lists: list[str]) -> str:
    names = table.schema.names
    if lists:
        return f"--items {shlex.quote(lists[0])}"
    if table.ragged:
        return "--lines"
    basket = next((name for name in names if _LIKELY_BASKET.search(name.lower())), None)
    item = next((name for name in names if _LIKELY_ITEM.search(name.lower()) and name != basket), None)
    if item and item.lower().endswith("s"):
        return f"--items {shlex.quote(item)} --separator ,"
    if basket and item:
        return f"--basket {shlex.quote(basket)} --item {shlex.quote(item)}"
    return "--one-hot, --lines, --categorical, or --basket COLUMN --item COLUMN"
