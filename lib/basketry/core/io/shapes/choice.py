"""Which columns of a table are the baskets, and in what shape."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa

from basketry.core.io.columns import Names, list_paths
from basketry.core.io.filters.filter import Filter
from basketry.core.io.formats.table import Table
from basketry.core.io.options import ByDay, Reading, unescaped
from basketry.core.io.raw import Raw
from basketry.core.io.shapes import cells, long
from basketry.core.io.shapes import counts as stored
from basketry.core.io.shapes.advice import likely_options
from basketry.core.io.shapes.one_hot import Guess, one_hot
from basketry.core.io.values import group_type, is_list, is_text, plain_type
from basketry.core.io.written.cells import Spelling
from basketry.core.model.engine import Chunks, Engine
from basketry.core.model.errors import InputError
from basketry.core.model.grouping import field_of
from basketry.core.model.options import flag_of

_SHAPES = ("items", "item", "one_hot", "categorical", "weight")
_BASKET_WORDS = "basket|transaction|trans|txn|invoice|order|receipt|cart|bill|ticket"
_INDEX = re.compile(rf"|unnamed: ?0|__index_level_\d+__|t?id|({_BASKET_WORDS})[ _]?(id|no|num|number)")
_INDEX_IF_FIRST = re.compile(f"index|row|{_BASKET_WORDS}")


@dataclass(frozen=True)
class Items:
    """The columns that hold the items, and the way from their rows to baskets."""

    columns: list[str]
    type: pa.DataType
    convert: Callable[[Chunks[pa.RecordBatch]], Chunks[Raw]]
    optional: Collection[str] = ()
    """Those that a file may lack."""


class Shape:
    """A table and the options, checked against each other."""

    def __init__(self, engine: Engine, table: Table, reading: Reading) -> None:
        self._engine, self._table, self._reading = engine, table, reading
        keys = tuple(self._several("basket"))
        by, (weight, probability) = tuple(self._several("by")), map(self._named, ("weight", "probability"))
        self._roles = roles = cells.Roles(keys, weight, by, probability, table.is_text)
        self.counts = stored.is_counts(table.schema) and not any(getattr(reading, option) for option in _SHAPES)
        """Whether the table holds stored counts in place of baskets."""
        self.date_column = self._named("date_column")
        if (reading.date or reading.window_days) and not self.date_column:
            if not self.counts:
                raise InputError("a window of days needs --date-column")
            self.date_column = table.column("run_date", "a window of days")
        self.rows = Filter.of(reading, self.date_column)
        self.group = field_of([pa.field(name, group_type(self._plain(name))) for name in by]) if by else None
        self._by_day = by[0] if isinstance(reading, ByDay) and by[0] not in keys else None
        self.keys = pa.schema([(name, self._plain(name)) for name in roles.names]) or None
        self.items = self._items()
        self._sales = None
        if reading.value or reading.quantity or reading.label:
            from basketry.core.io.shapes.sales import Sales

            self._sales = Sales(table, reading, self.items.columns[0], roles)

    def batches(self) -> Chunks[Any]:
        """What `items.convert` takes."""
        wanted = list(dict.fromkeys([*self.items.columns, *self._roles.columns]))
        if self._sales:
            convert = partial(_by_day, self._by_day, self._sales) if self._by_day else self._sales
            return self._table.derived(convert, list(dict.fromkeys([*wanted, *self._sales.columns])), self.rows)
        batches = self._table.batches(wanted, self.rows, self.items.optional)
        return batches.each(partial(_by_day, self._by_day, None, self._table.spelling)) if self._by_day else batches

    def _items(self) -> Items:
        reading, roles, table = self._reading, self._roles, self._table
        if self.counts:
            day = [self.date_column] if self.date_column else []
            convert = _each(stored.as_baskets, roles, self.date_column, table.spelling)
            return Items([*stored.COLUMNS, *day], self._plain("a"), convert)
        if item := self._named("item"):
            return Items(
                [item],
                self._plain(item),
                lambda batches: long.assemble(self._engine, item, roles, table.estimate_rows(self.rows), batches),
            )
        if reading.one_hot or reading.categorical:
            return self._by_column()
        paths = [path for field in table.schema for path in list_paths(field.name, field.type)]
        nested = [paths[at] for name in reading.items for at in Names(paths).places(name)]
        plain = [path for path in paths if table.names.places(path)]
        if len(reading.items) == len(nested) == 1 or (not reading.items and len(plain) == 1):
            return self._listed((nested or plain)[0])
        names = self._several("items") or (table.schema.names if reading.separator and len(table.schema) == 1 else [])
        if not names or any(pa.types.is_nested(table.schema.field(name).type) for name in names):
            raise InputError(f"the input's shape is unclear: {table.names.listed()}. Try {likely_options(table)}")
        if len(names) > 1:
            kinds = {self._plain(name) for name in names if table.schema.field(name).type != pa.null()}
            kind = min(kinds, key=str) if len(kinds) == 1 else pa.string()
            return Items(names, kind, _each(cells.side_by_side, names, kind, roles), names[1:])
        if not is_text(kind := self._plain(names[0])):
            raise InputError(
                f"--items: {names[0]!r} holds {kind}, not lists; for a row per item use --basket and --item"
            )
        if table.is_text and table.names.names[table.names.places(names[0])[0] + 1 :][:1] == [""]:
            raise InputError(
                f"the cells beside the column {names[0]!r} have no header: if each holds an item, give --lines "
                "--skip-rows 1 in place of --items; if not, name them in the header"
            )
        separator = reading.separator and unescaped(reading.separator)
        return Items(names, pa.string(), _each(cells.separated, names[0], separator, roles))

    def _listed(self, path: str) -> Items:
        column = max((name for name in self._table.schema.names if f"{path}.".startswith(f"{name}.")), key=len)
        steps = path[len(column) :].split(".")[1:]
        kind = self._table.schema.field(self._table.column(column, "--items")).type
        if steps:
            self._table.check_path(path)
        for step in steps:
            kind = (kind.value_type if is_list(kind) else kind).field(step).type
        kind = kind.value_type if is_list(kind) else kind
        if pa.types.is_boolean(kind):
            raise InputError(f"{path!r} holds lists of true and false: pass such rows as a boolean NumPy matrix")
        return Items([column], plain_type(kind), _each(cells.listed, column, steps, self._roles))

    def _by_column(self) -> Items:
        table, chosen = self._table, self._several("items")
        taken = {*self._roles.columns, self.date_column, *table.partitions}
        others = [name for name in table.schema.names if name not in taken]
        index = [name for name in others if name in table.indexes or _is_index(name, name == table.names.names[0])]
        index = [] if chosen else index
        columns = [table.column(name, "--items") for name in chosen or others if name not in index]
        if not columns:
            raise InputError(f"no column is left to hold items; {table.names.listed()}")
        for name in columns:
            self._plain(name)
        if self._reading.categorical:
            return Items(columns, pa.string(), _each(cells.categorical, columns, self._roles), columns)
        named = [name for name in index if name[:1].isalpha() and name not in table.indexes]
        convert = _each(one_hot, columns, None if chosen else Guess(index, self._reading.where or ""), self._roles)
        return Items([*columns, *named], pa.string(), convert, [*columns, *named])

    def _named(self, option: str) -> str | None:
        name = getattr(self._reading, option)
        return self._table.column(name, flag_of(option)) if name else None

    def _several(self, option: str) -> list[str]:
        """Columns given one by one, with commas between them, or as a range."""
        names, found = self._table.names, list[str]()
        for text in getattr(self._reading, option):
            for part in [text] if names.places(text) else text.split(","):
                ends = [part] if names.places(part) else part.split("..", 1)
                places = [names.places(self._table.column(end, flag_of(option)))[0] for end in ends]
                found += names.names[min(places) : max(places) + 1]
        return list(dict.fromkeys(found))

    def _plain(self, name: str) -> pa.DataType:
        kind = self._table.schema.field(name).type
        if pa.types.is_nested(kind):
            raise InputError(f"the column {name!r} must hold text, numbers or dates, not {kind}")
        return plain_type(kind)


def _by_day(column: str, then: Callable[..., Any] | None, spelling: Spelling, batch: pa.RecordBatch) -> Any:
    from basketry.core.io.written.dates import without_clock

    batch = batch.set_column(batch.schema.get_field_index(column), column, without_clock(batch[column], spelling))
    return then(spelling, batch) if then else batch


def _each(convert: Callable[..., Raw], *arguments: object) -> Callable[[Chunks[pa.RecordBatch]], Chunks[Raw]]:
    return lambda batches: batches.each(partial(convert, *arguments))


def _is_index(name: str, first: bool) -> bool:
    return bool(_INDEX.fullmatch(name.lower()) or (first and _INDEX_IF_FIRST.fullmatch(name.lower())))
