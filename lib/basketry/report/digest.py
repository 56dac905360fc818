"""What the page keeps of one group's rows in one section."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.model import schemas
from basketry.core.model.ordering import Order
from basketry.pipeline.census import Group
from basketry.report.catalogue import Catalogue
from basketry.report.coding import coded
from basketry.report.kinds import Kind
from basketry.report.selection import KEY, Selection, best, entries
from basketry.report.subject import Section

Row = dict[str, Any]

_MOST_HELD, _FEWEST_HELD = 1_000_000, 200_000
"""Rows of one section: for all its groups together, and for any one."""
_BYTES_PER_ROW = 600
"""At the peak, while the rows that are held are sorted with those that wait."""


class Digest:
    def __init__(self, section: Section, kind: Kind, group: Group, catalogue: Catalogue, most: int) -> None:
        self.section, self.kind, self.group, self._catalogue = section, kind, group, catalogue
        self.total = 0
        self.sizes = Counter[int]()
        self.mentions = {part: np.empty(0, np.int64) for part in kind.parts}
        """How many of all the rows each product has in each part."""
        self.singles: dict[int, int] = {}
        """The baskets of those products for which the rows tell them."""
        self.selection = Selection(kind.rankings, most)
        self.depth = self.selection.depth
        """The page holds the rows of less depth than this."""

    def add(self, batch: pa.RecordBatch, learn: bool) -> None:
        self.total += len(batch)
        self.selection.add(batch)
        for part, before in self.mentions.items():
            self.mentions[part] = np.bincount(entries(batch, part.columns, part.least)[1], minlength=len(before))
            self.mentions[part][: len(before)] += before
        if "size" in self.kind.figures:
            sizes, counts = np.unique(schemas.numbers(batch["size"]).astype(np.int64), return_counts=True)
            self.sizes.update(dict(zip(sizes.tolist(), counts.tolist(), strict=True)))
        if learn:
            self.singles |= _singles(batch)

    def finish(self) -> None:
        """Put the rows in the table's order, with ties by their products."""
        self.rows, self.depths = pa.record_batch({}), np.empty(0, np.int64)
        if self.total:
            rows, depths = self.selection.rows()
            in_order = self._sorted(rows, self.kind.order)
            self.rows, self.depths, self.depth = rows.take(in_order), depths[in_order], self.selection.depth
        del self.selection

    @property
    def held(self) -> pa.RecordBatch:
        return self.rows.filter(self.depths < self.depth)

    @cached_property
    def details(self) -> dict[str, Any]:
        return self.section.details_of(self.group)

    def first(self, most: int, order: Order | None = None) -> list[Row]:
        """The best rows, as Python values. An undefined measure is None."""
        if not self.total:
            return []
        rows = self.rows if order is None else self.rows.take(best(self.rows, order, most))
        return as_rows(rows.slice(0, most) if order is None else rows.take(self._sorted(rows, order)))

    def _sorted(self, rows: pa.RecordBatch, order: Order) -> np.ndarray:
        keys = {name: rows[name] for name, _ in order}
        for name in self.kind.items:
            offsets, products = schemas.flat(rows[name])
            keys[name] = pc.binary_join(schemas.lists(offsets, self._catalogue.codes.take(products)), "\0")
        ties = [(name, "ascending") for name in self.kind.items]
        return schemas.numbers(pc.sort_indices(pa.record_batch(keys), [*order, *ties]))


def digest(
    section: Section, kind: Kind, groups: Sequence[Group], catalogue: Catalogue, learn: bool, memory: int | None = None
) -> dict[Group, Digest]:
    """With `learn`, the baskets of single products are noted too, for a run whose census lacks them."""
    most = max(_MOST_HELD // len(groups), _FEWEST_HELD)
    most = min(most, memory // _BYTES_PER_ROW // len(groups)) if memory else most
    digests = {group: Digest(section, kind, group, catalogue, most) for group in groups}
    for group, batch in coded(section, kind, groups, catalogue):
        digests[group].add(batch, learn)
    for own in digests.values():
        own.finish()
    return digests


def look_up(wanted: Mapping[Digest, np.ndarray], catalogue: Catalogue) -> dict[Digest, dict[int, Row]]:
    """For digests of one section, the rows that have these keys. Unless they hold every row, it takes another pass."""
    found: dict[Digest, dict[int, Row]] = {own: {} for own in wanted}

    def note(own: Digest, batch: pa.RecordBatch) -> None:
        rows = as_rows(batch.filter(np.isin(schemas.numbers(batch[KEY]), wanted[own])))
        found[own] |= {row[KEY]: row for row in rows}

    cut = {own.group: own for own in wanted if len(own.rows) < own.total}
    for own in wanted:
        if own.total and own.group not in cut:
            note(own, own.rows)
    for one in list(cut.values())[:1]:
        for group, batch in coded(one.section, one.kind, list(cut), catalogue):
            note(cut[group], batch)
    return found


def as_rows(batch: pa.RecordBatch) -> list[Row]:
    return [{name: None if value != value else value for name, value in row.items()} for row in batch.to_pylist()]


def _singles(batch: pa.RecordBatch) -> dict[int, int]:
    """A set of one product has that product's count, and a rule's measures give the count of each side."""
    names = set(batch.schema.names)
    if "commonest" in names:
        return dict(zip(*(batch[name][0].as_py() for name in ("commonest", "commonest_counts")), strict=True))
    figure = {name: schemas.numbers(batch[name]) for name in names & {"count", "support", "confidence", "lift"}}
    sides = {"items": figure["count"]} if {"items", "count"} <= names else {}
    if {"antecedent", "support"} <= names:
        sides["antecedent"] = figure["count"] / figure["confidence"]
        sides["consequent"] = figure["count"] / figure["support"] * figure["confidence"] / figure["lift"]
    found: dict[int, int] = {}
    for name, counts in sides.items():
        offsets, products = schemas.flat(batch[name])
        alone = np.flatnonzero((np.diff(offsets) == 1) & np.isfinite(counts))
        found |= zip(products[offsets[alone]].tolist(), np.rint(counts[alone]).astype(np.int64).tolist(), strict=True)
    return found
