"""An input that has been found and understood, but not yet read."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import msgspec
import pyarrow as pa

from basketry.core.io.encoding import encode
from basketry.core.io.locations import Listing, list_input
from basketry.core.io.options import Reading
from basketry.core.model.dictionary import Dictionary
from basketry.core.model.engine import Engine
from basketry.core.model.errors import InputError
from basketry.core.model.lake import Lake
from basketry.core.model.options import flag_of
from basketry.core.model.run import Run

_NEED_COLUMNS = ("basket", "where", "weight", "by", "date_column", "date", "window_days")


class Source:
    """`version` changes whenever the content may have; data in memory has none."""

    def __init__(self, engine: Engine, source: Any, reading: Reading) -> None:
        self.engine = engine
        self._lake: Lake | None = None
        self.listing: Listing | None = None
        self.group: pa.Field | None = None
        self.keys: pa.Schema | None = None
        self.date_column: str | None = None
        self.holds_counts = False
        self._labels: Any = reading.labels
        self._check_empty: Callable[[], None] | None = None
        self._uncertain = bool(reading.probability)
        if isinstance(source, str | os.PathLike):
            source = self.listing = list_input(os.fspath(source), reading.format)
            in_columns = reading.items or reading.item or reading.one_hot or reading.categorical
            kind = "csv" if source.format == "dat" and in_columns else source.format
            reading = msgspec.structs.replace(reading, format=kind)
        if reading.lines or reading.format == "dat":
            self._open_lines(reading)
        else:
            self._open_table(source, reading)

    @property
    def loaded(self) -> bool:
        return self._lake is not None

    def load(self, run: Run | None = None) -> Lake:
        """The baskets, read at the first call."""
        self._lake = self._lake or self._load()
        return self._lake

    def summary(self) -> dict[str, int]:
        lake = self.load()
        dropped = {key: 0 if lake.pairs_only else lake.tally[key] for key in ("empty", "repeats", "nulls")}
        return {"baskets": lake.total, "items": len(lake.items), **dropped}

    def names(self, items: Dictionary) -> pa.Array | None:
        if self._labels is None:
            return None
        from basketry.core.io.lookup import read_lookup
        from basketry.core.io.values import clean

        table = read_lookup(self._labels, items, "--labels", first_wins=True)
        return clean(table.column(0).combine_chunks().cast(pa.string()))

    def _load(self) -> Lake:
        chunks = self._read().each(encode)
        if self.holds_counts:
            from basketry.core.io.shapes.counts import with_item_counts

            chunks = chunks.each(with_item_counts)
        lake = Lake.load(self.engine, chunks, self.item_type, self.holds_counts)
        if lake.tally["empty"] and self._check_empty and not self.holds_counts:
            self._check_empty()
        if self.holds_counts and lake.tally["rows"] and not lake.total:
            raise InputError("the columns a, b and count are those of stored counts, but no row has their total")
        return replace(lake, group=self.group, keys=self.keys, uncertain=self._uncertain)

    def _open_lines(self, reading: Reading) -> None:
        from basketry.core.io.formats import lines

        listing = self.listing
        if listing is None or reading.format not in ("csv", "dat", "excel"):
            raise InputError("--lines is for text files and workbooks")
        for option in _NEED_COLUMNS:
            if getattr(reading, option):
                raise InputError(
                    f"{flag_of(option)} needs a table with columns, but this input has a basket on each line"
                )
        if self._labels is None and reading.format == "dat":
            self._labels = lines.item_names(listing.files[0], reading) or None
        self.version: str | None = listing.fingerprint()
        self.item_type = pa.string()
        self._read = lambda: lines.read(self.engine, listing, reading)

    def _open_table(self, source: Any, reading: Reading) -> None:
        from basketry.core.io.formats.registry import open_table
        from basketry.core.io.shapes.choice import shape_of

        table = open_table(self.engine, source, reading)
        shape = shape_of(self.engine, table, reading)
        self.version, self.item_type, self.group, self.keys = table.version, shape.item_type, shape.group, shape.keys
        self._read, self.date_column, self.holds_counts = shape.read, shape.date_column, shape.counts
        self._check_empty = shape.check_empty


def version_of(path: str) -> str:
    """Changes whenever the content at a path may have."""
    listing = list_input(path)
    if listing.format != "delta":
        return listing.fingerprint()
    from basketry.core.io import delta

    return delta.version_name(delta.open_table(listing.root))
