"""What a run read: the baskets and the value of each item, in all and in the largest groups.

`runs` keeps it, since no section's table tells how often an item sold, or how large a group is.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import partial

import msgspec
import numpy as np
import pyarrow as pa

from basketry.baskets import Baskets
from basketry.core.model import grouping
from basketry.core.model.dictionary import positions
from basketry.core.model.encoded import Encoded
from basketry.core.model.lake import Lake
from basketry.core.model.schemas import array
from basketry.core.model.valued import as_floats

Group = tuple[str | None, ...]
"""A group's value in each column of `--by`, as text."""

_MOST_ITEMS, _MOST_GROUPS = 100_000, 1000
_MOST_CELLS, _FEWEST_ITEMISED = 500_000, 12
"""The items of as many groups are counted as fit in the first number, but of no fewer than the second."""


class Sales(msgspec.Struct, omit_defaults=True):
    """Of all the baskets, or of one group's. `items` are places in the census, and None if they were not counted."""

    baskets: int
    group: Group = ()
    value: float | None = None
    items: list[int] | None = None
    counts: list[int] = []
    values: list[float] | None = None


class Census(msgspec.Struct, omit_defaults=True):
    items: list[str]
    """The commonest, as text."""
    names: list[str | None] | None
    all_items: bool
    whole: Sales
    groups: list[Sales] = []
    """The largest, largest first."""
    group_count: int = 0

    def text(self) -> str:
        return msgspec.json.encode(self).decode()

    @staticmethod
    def parse(text: str) -> Census:
        return msgspec.json.decode(text, type=Census)


def take(baskets: Baskets) -> Census:
    """Without groups or values the lake knows it all. Otherwise it takes a pass, and one more to size the groups."""
    lake = baskets.lake
    codes = np.sort(lake.items.frequent()[-_MOST_ITEMS:])
    labels, names = lake.items.labels.take(array(codes)), baskets.source.names(lake.items)
    sizes = _group_sizes(lake).most_common()
    itemised = [group for group, _ in sizes[:_MOST_GROUPS][: max(_FEWEST_ITEMISED, _MOST_CELLS // (len(codes) + 1))]]
    cells = np.zeros((2, len(itemised) + 1, len(codes) + 1), np.int64)
    if itemised or lake.value_scale is not None:
        for part in lake.chunks.map(partial(_count, labels, itemised)):
            cells += part
    counted = np.append(np.ones(len(codes), bool) if lake.lineage is None else lake.lineage.parents[codes] < 0, True)
    counted[-1] = lake.lineage is None  # An ancestor is worth what its items are, so only the top level adds up.

    def sales(total: int, group: Group, counts: np.ndarray, units: np.ndarray) -> Sales:
        sold = np.flatnonzero(counts)
        found = Sales(total, group, items=sold.tolist(), counts=counts[sold].tolist())
        if lake.value_scale is not None:
            *found.values, found.value = as_floats(
                np.append(units[sold], units[counted].sum()), lake.value_scale
            ).tolist()
        return found

    groups = [
        sales(size, group, cells[0, place, :-1], cells[1, place]) if place < len(itemised) else Sales(size, group)
        for place, (group, size) in enumerate(sizes[:_MOST_GROUPS])
    ]
    return Census(
        items=labels.cast(pa.string()).to_pylist(),
        names=None if names is None else names.take(array(codes)).cast(pa.string()).to_pylist(),
        all_items=len(codes) < _MOST_ITEMS,
        whole=sales(lake.total, (), lake.items.counts[codes], cells[1].sum(axis=0)),
        groups=groups,
        group_count=len(sizes),
    )


def in_order(group: Group) -> list[tuple[bool, str]]:
    """A sort key that puts null last."""
    return [(value is None, value or "") for value in group]


def _group_sizes(lake: Lake) -> Counter[Group]:
    """In the groups' order, which then breaks ties."""
    sizes = Counter[Group]()
    for part in lake.chunks.map(_sizes) if lake.group else ():
        sizes.update(part)
    return Counter({group: sizes[group] for group in sorted(sizes, key=in_order)})


def _sizes(chunks: Iterator[Encoded]) -> Iterator[Counter[Group]]:
    sizes = Counter[Group]()
    for chunk in chunks:
        codes, groups = grouping.numbered(chunk.groups)
        weights = np.zeros(len(groups), np.int64)
        np.add.at(weights, codes, chunk.rows.weights)
        sizes.update(dict(zip(grouping.as_texts(groups), weights.tolist(), strict=True)))
    yield sizes


def _count(labels: pa.Array, groups: list[Group], chunks: Iterator[Encoded]) -> Iterator[np.ndarray]:
    """Baskets and units of value, by group and item. The last row and the last column stand for all the others."""
    width, places = len(labels) + 1, {group: place for place, group in enumerate(groups)}
    cells = np.zeros((2, (len(groups) + 1) * width), np.int64)
    for chunk in chunks:
        rows, lengths = chunk.rows, chunk.rows.lengths()
        at = (positions(chunk.items.labels, labels) % width)[rows.items]
        if groups:
            codes, own = grouping.numbered(chunk.groups)
            starts = np.array([places.get(group, len(groups)) * width for group in grouping.as_texts(own)], np.int32)
            at += np.repeat(starts[codes], lengths)
            np.add.at(cells[0], at, np.repeat(rows.weights, lengths))
        if chunk.values is not None:
            np.add.at(cells[1], at, chunk.values)
    yield cells.reshape(2, -1, width)
