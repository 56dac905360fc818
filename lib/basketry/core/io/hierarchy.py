"""`--hierarchy`: baskets of categories in place of items, or of several levels at once.

The items are read first, since a table's spelling of them is matched against the whole dictionary.
"""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.io import netting
from basketry.core.io.columns import Names
from basketry.core.io.lookup import rows_about
from basketry.core.io.values import codes_of
from basketry.core.io.written.cells import without
from basketry.core.model.dictionary import Dictionary, positions
from basketry.core.model.encoded import Encoded
from basketry.core.model.errors import InputError, suggestion
from basketry.core.model.lake import Lake
from basketry.core.model.lineage import Lineage
from basketry.core.model.rows import Rows
from basketry.core.model.schemas import array, texts
from basketry.core.model.spelling import InputWarning

ITEM = "item"
"""The level of the items themselves."""
_NAMED = 3


class _Level(NamedTuple):
    name: str
    labels: pa.Array
    places: np.ndarray
    """For each item, its category's place in `labels`, or -1."""
    is_items: bool = False


def check_levels(table: Any, levels: Sequence[str]) -> int:
    """Refuse a level that the table lacks, before any basket is read. Returns how many there are."""
    return len(_columns(rows_about(table, Dictionary(texts([]), np.empty(0, np.int64)), "--hierarchy")[1], levels))


@dataclass(frozen=True)
class Hierarchy:
    """The chosen levels over a lake's items, finest first."""

    levels: list[_Level]
    rows: pa.Table
    """The table's rows about those items, without its first column."""
    owners: np.ndarray
    """The code of each row's item."""

    @staticmethod
    def of(table: Any, wanted: Sequence[str], items: Dictionary) -> Hierarchy:
        codes, rows = rows_about(table, items, "--hierarchy")
        columns, known = _columns(rows, wanted), np.flatnonzero(codes >= 0)
        own, found = _Level(ITEM, items.labels, np.arange(len(items)), True), []
        for name, place in sorted(columns.items(), key=lambda column: column[1]):
            if place:
                places, labels = codes_of(rows.column(place).combine_chunks())
                level = _Level(name, labels, places[known])
                found.append(level._replace(places=_parents(own._replace(places=codes[known]), level)[:-1]))
        levels = [*(own._replace(name=name) for name, place in columns.items() if not place), *_nested(found)]
        return Hierarchy(levels, rows.remove_column(0).take(array(known)), codes[known])

    def applied(self, lake: Lake, repeatable: bool) -> Lake:
        """The lake's baskets, with what each item is at every level. One that holds nothing there is empty."""
        labels, starts = self._labels(), np.cumsum([0, *(len(level.labels) for level in self.levels)])
        above = np.stack(
            [np.where(own.places < 0, -1, own.places + at) for own, at in zip(self.levels, starts, strict=False)],
            axis=1,
        )
        lifted = partial(lake.chunks.each, partial(_lifted, lake.items.labels, above.astype(np.int32), labels))
        valued = lake.value_scale is not None
        new = Lake.load(lake.engine, lifted(), labels.type, again=lifted if repeatable else None, valued=valued)
        tally = new.tally + Counter(uncategorised=self._note_lacking(lake.items, (above < 0).any(axis=1)))
        codes = np.append(positions(labels, new.items.labels), -1)[above]
        new = replace(new, tally=tally, categories=partial(_agreed, self.rows, codes[self.owners], len(new.items)))
        if len(self.levels) == 1:
            return new
        parents, nearest = np.full(len(new.items) + 1, -1), np.full(len(codes), -1)
        for own in codes.T[::-1]:
            parents[own], nearest = nearest, np.where(own < 0, nearest, own)
        return replace(new, lineage=Lineage.of(parents[:-1]))

    def names(self, of_items: pa.Array) -> pa.Table | None:
        """A table for `--labels`, given the items' names. A category is its own name. None if there are no items."""
        if not self.levels[0].is_items:
            return None
        names = [of_items, *(level.labels.cast(pa.string()) for level in self.levels[1:])]
        return pa.table([self._labels(), pa.concat_arrays(names)], [ITEM, "name"])

    def _labels(self) -> pa.Array:
        if len(self.levels) == 1:
            return self.levels[0].labels
        spelt = (
            pc.binary_join_element_wise(texts([level.name])[0], level.labels.cast(pa.string()), texts(["="])[0])
            for level in self.levels
        )
        return pa.concat_arrays(list(spelt))

    def _note_lacking(self, items: Dictionary, lacks: np.ndarray) -> int:
        lacking = np.flatnonzero(lacks)
        if len(lacking):
            commonest = lacking[np.argsort(-items.counts[lacking], kind="stable")[:_NAMED]]
            levels = " or ".join(level.name for level in self.levels if (level.places < 0).any())
            warnings.warn(
                f"the hierarchy gives no {levels} for {len(lacking):,} of the {len(items):,} items, such as "
                f"{', '.join(repr(items.label(code)) for code in commonest)}, so they count towards none",
                InputWarning,
                stacklevel=2,
            )
        return len(lacking)


def _columns(rows: pa.Table, wanted: Sequence[str]) -> dict[str, int]:
    """Each level's name and its place in the table. The first column is the items."""
    names, found = Names(rows.column_names), dict[int, str]()
    for name in (part for text in wanted for part in ([text] if names.places(text) else text.split(","))):
        if name.strip().casefold() == ITEM:
            found.setdefault(0, ITEM)
            continue
        if not (places := names.places(name)):
            raise InputError(
                f"--level: --hierarchy has no column {name!r}{suggestion(name, names.names)}; {names.listed()}"
            )
        if pa.types.is_nested(kind := rows.field(places[0]).type):
            raise InputError(f"--level: the column {name!r} must hold one category for each item, not {kind}")
        found.setdefault(places[0], names.names[places[0]])
    return {name: place for place, name in found.items()}


def _parents(lower: _Level, upper: _Level) -> np.ndarray:
    """For each label of the lower level, and last for none, its place in the upper one. A blank cell says nothing."""
    both = (lower.places >= 0) & (upper.places >= 0)
    children, own = lower.places[both], upper.places[both]
    parents = np.full(len(lower.labels) + 1, -1)
    parents[children] = own
    for row in np.flatnonzero(parents[children] != own)[:1]:
        first, second = (upper.labels[int(place)].as_py() for place in (own[row], parents[children[row]]))
        cure = "keep one of its rows" if lower.is_items else "give them different names, or mine those levels apart"
        raise InputError(
            f"--hierarchy: the {lower.name} {lower.labels[int(children[row])].as_py()!r} has two parents, the "
            f"{upper.name} {first!r} and the {upper.name} {second!r}: {cure}"
        )
    return parents


def _nested(levels: list[_Level]) -> list[_Level]:
    """Finest first, in whatever order they were given. An item without a category takes that of its own category."""
    levels = sorted(levels, key=lambda level: -len(level.labels))  # The whole table, if the items sold do not tell.
    levels = sorted(levels, key=lambda level: -sum(_divides(level, other) - _divides(other, level) for other in levels))
    for lower, upper in sorted(combinations(range(len(levels)), 2), key=lambda pair: pair[::-1]):
        places, inherited = levels[upper].places, _parents(levels[lower], levels[upper])[levels[lower].places]
        levels[upper] = levels[upper]._replace(places=np.where(places < 0, inherited, places))
    return levels


def _divides(one: _Level, other: _Level) -> int:
    """Whether it has more categories than the other, among the items that have both."""
    both = (one.places >= 0) & (other.places >= 0)
    return int(len(np.unique(one.places[both])) > len(np.unique(other.places[both])))


def _agreed(rows: pa.Table, codes: np.ndarray, width: int) -> pa.Table:
    """For each code, the cells that all its rows have. `codes` has each row's code at each level, or -1."""
    columns = {}
    for name, cells in zip(rows.column_names, rows.columns, strict=True):
        if not pa.types.is_nested(cells.type):
            places, labels = codes_of(cells.combine_chunks())
            own, places = codes[places >= 0].ravel(), np.repeat(places[places >= 0], codes.shape[1])
            agreed = np.full(width + 1, -1)
            agreed[own] = places
            agreed[own[agreed[own] != places]] = -1
            columns[name] = labels.take(without(array(agreed[:-1]), array(agreed[:-1] < 0)))
    return pa.table(columns)


def _lifted(items: pa.Array, above: np.ndarray, labels: pa.Array, chunk: Encoded) -> Encoded:
    """`above` has a row for each of the lake's `items`, of places in `labels`."""
    depth, own = above.shape[1], positions(chunk.items.labels, items)[chunk.rows.items]
    rows = Rows.of(chunk.rows.offsets * depth, above[own].ravel(), chunk.rows.weights)
    values = None if chunk.values is None else np.repeat(chunk.values, depth)
    if values is not None:
        netting.check_sums(values, chunk.scale, "--value")
    net = netting.added_up(rows, np.append(np.arange(len(labels), dtype=np.int32), np.int32(-1)), values)
    return replace(chunk, rows=net.rows, values=net.values, names=None).relabelled(labels)
