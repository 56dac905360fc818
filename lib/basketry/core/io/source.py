"""An input that has been found and understood, but not yet read."""

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import msgspec
import pyarrow as pa

from basketry.core.io.encoding import encode
from basketry.core.io.listing import Listing, list_input
from basketry.core.io.options import Reading
from basketry.core.io.registry import FORMATS, STORED
from basketry.core.model.activity import SECTION
from basketry.core.model.dictionary import Dictionary
from basketry.core.model.engine import Chunks, Engine
from basketry.core.model.errors import InputError, StoppedError
from basketry.core.model.lake import Lake
from basketry.core.model.options import flag_of
from basketry.core.model.run import Run

T = TypeVar("T")

_NEED_COLUMNS = ("basket", "where", "weight", "by", "date_column", "date", "window_days")
_NOTED = ("split_baskets", "returns", "return_baskets", "negative_values", "rounded_values", "uncategorised")


class Source:
    """`version` changes whenever the content may have; data in memory has none, nor has a view or a Hive table."""

    def __init__(self, engine: Engine, source: Any, reading: Reading) -> None:
        SECTION.set("input")
        self.engine, self._reading = engine, reading
        self._lake: Lake | None = None
        self.listing: Listing | None = None
        self.group: pa.Field | None = None
        self.keys: pa.Schema | None = None
        self.date_column: str | None = None
        self.holds_counts = False
        self._labels: Any = reading.labels
        self._check: Callable[[Lake], None] = lambda _lake: None
        if isinstance(source, str | os.PathLike):
            source = list_input(os.fspath(source), reading.format, engine)
        if isinstance(source, Listing):
            self.listing = source
            in_columns = reading.items or reading.item or reading.one_hot or reading.categorical
            kind = "csv" if source.format == "dat" and in_columns else source.format
            reading = msgspec.structs.replace(reading, format=kind)
        self.opened: Any = source
        """What another `Source` can read the same rows from. A data frame is converted only once."""
        if reading.lines or reading.format == "dat":
            self._open_lines(reading)
        else:
            self._open_table(source, reading)
        self.several_levels = False
        if reading.level:
            from basketry.core.io.hierarchy import check_levels

            if self.holds_counts:
                raise InputError("the input holds item and pair counts, but --hierarchy needs baskets")
            self.several_levels = check_levels(reading.hierarchy, reading.level) > 1

    @property
    def loaded(self) -> bool:
        return self._lake is not None

    def load(self, run: Run | None = None) -> Lake:
        """The baskets, read at the first call, within the run's time."""
        self._lake = self._lake or self._load(run.deadline if run else None)
        return self._lake

    def check(self) -> None:
        """Test the options against the columns of every file, and read no rows."""
        self._rows()

    def summary(self) -> dict[str, int]:
        lake = self.load()
        dropped = {key: 0 if lake.pairs_only else lake.tally[key] for key in ("empty", "repeats", "nulls")}
        rare = {"passed_over": self.listing and self.listing.passed_over} | {key: lake.tally[key] for key in _NOTED}
        return {"baskets": lake.total, "items": len(lake.items), **dropped, **{key: n for key, n in rare.items() if n}}

    def names(self, items: Dictionary) -> pa.Array | None:
        """The names of a result's items. These, or else the baskets' items, must have some."""
        known = self.load().items.names
        matched = known is None or known.null_count < len(known)
        return items.names if matched and items.names is not None else self._read_names(items, not matched)

    def _read_names(self, items: Dictionary, must_match: bool) -> pa.Array | None:
        if self._labels is None:
            return None
        from basketry.core.io.lookup import read_names

        return read_names(self._labels, items, must_match)

    def _encoded(self, deadline: float | None = None) -> Chunks[Any]:
        SECTION.set("input")
        rows = self._rows()
        chunks = self._baskets(rows if deadline is None else rows.map(partial(_in_time, deadline))).each(encode)
        if self.holds_counts:
            from basketry.core.io.shapes.counts import with_item_counts

            chunks = chunks.each(with_item_counts)
        return chunks

    def _load(self, deadline: float | None) -> Lake:
        again = None if self.version is None else self._encoded
        valued = bool(self._reading.value)
        lake = Lake.load(self.engine, self._encoded(deadline), self.item_type, self.holds_counts, again, valued)
        self._check(lake)
        if self._reading.label:
            from basketry.core.io.names import commonest_names

            self._labels = commonest_names(lake)
        lake = self._at_levels(lake) if self._reading.level else lake
        items = replace(lake.items, names=self._read_names(lake.items, False))
        return replace(lake, items=items, group=self.group, keys=self.keys, uncertain=bool(self._reading.probability))

    def _at_levels(self, lake: Lake) -> Lake:
        """Names of items follow them. A table of names that has none of the items may be about the categories."""
        from basketry.core.io.hierarchy import Hierarchy

        hierarchy = Hierarchy.of(self._reading.hierarchy, self._reading.level, lake.items)
        names = self._read_names(lake.items, False)
        if names is not None and (self._reading.label or names.null_count < len(names)):
            self._labels = hierarchy.names(names)
        return hierarchy.applied(lake, repeatable=self.version is not None)

    def _open_lines(self, reading: Reading) -> None:
        from basketry.core.io.formats.lines import Lines

        if self.listing is None or self.listing.format in STORED or not FORMATS[self.listing.format].lines:
            raise InputError("--lines is for text files and workbooks")
        for option in _NEED_COLUMNS:
            if getattr(reading, option):
                raise InputError(
                    f"{flag_of(option)} needs a table with columns, but this input has a basket on each line"
                )
        lines = Lines(self.engine, self.listing, reading, second_guess=not (self._reading.format and reading.separator))
        if self._labels is None and reading.format == "dat":
            self._labels = lines.item_names() or None
        self.version: str | None = self.listing.fingerprint()
        self.item_type = pa.string()
        self._rows: Callable[[], Chunks[Any]] = lines.read
        self._baskets: Callable[[Chunks[Any]], Chunks[Any]] = lambda baskets: baskets
        self._check = lambda lake: lines.warn_of_title(lake.items)

    def _open_table(self, source: Any, reading: Reading) -> None:
        from basketry.core.io.formats.memory import matrix_as_lists
        from basketry.core.io.shapes import counts
        from basketry.core.io.shapes.choice import Shape
        from basketry.core.io.tables import open_table

        if (lists := matrix_as_lists(source, reading.one_hot)) is not None:
            source, reading = lists, msgspec.structs.replace(reading, one_hot=False)
        table = open_table(self.engine, source, reading)
        self.opened = self.listing or table
        if _pools_dates(source, table, reading) and not counts.is_counts(table.schema):
            from basketry.core.io.finished import one_date

            source, where = one_date(source, reading.where)
            reading = msgspec.structs.replace(reading, where=where)
            table = open_table(self.engine, source, reading)
            # A later date may finish.
            table.version = f"{table.version}, {where}" if where and table.version else table.version
        shape = Shape(self.engine, table, reading)
        self.version, self.item_type, self.group, self.keys = table.version, shape.items.type, shape.group, shape.keys
        self._rows, self._baskets = shape.batches, shape.items.convert
        self.date_column, self.holds_counts = shape.date_column, shape.counts
        if shape.counts:
            self._check = lambda lake: counts.check_whole(lake, shape.rows.window)
        elif reading.value or reading.quantity:
            from basketry.core.io.formula import check_currencies

            self._check = lambda lake: check_currencies(lake.tally)


def _pools_dates(source: Any, table: Any, reading: Reading) -> bool:
    """Whether this may be a pipeline's table, of which the options choose no dates and keep none apart."""
    is_stored = isinstance(source, Listing) and source.format in STORED
    named = ",".join([*reading.basket, *reading.by, reading.date_column or ""]).lower().split(",")
    return is_stored and list(table.partitions)[:1] == ["run_date"] and "run_date" not in named


def _in_time(deadline: float, chunks: Iterator[T]) -> Iterator[T]:
    """A worker's first chunk always passes, so that a small input is read whatever the timeout."""
    for number, chunk in enumerate(chunks):
        if number and time.time() > deadline:
            raise StoppedError("the time of --timeout ran out while the input was being read, so nothing was found")
        yield chunk


def version_of(listing: Listing, engine: Engine) -> str | None:
    """Changes whenever the content may have. None if that cannot be known."""
    if listing.format not in STORED:
        return listing.fingerprint()
    from basketry.core.io.stored.opening import open_stored

    return open_stored(listing.root, engine=engine).version_name
