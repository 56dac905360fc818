"""The `verify` question."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.core.io.sets import all_rows, read_sets
from basketry.core.model import grouping, schemas
from basketry.core.model.answer import Answer
from basketry.core.model.dictionary import Dictionary
from basketry.core.model.lake import Lake
from basketry.core.model.ratios import ratio
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.transversals.hypergraph import in_chunks
from basketry.transversals.options import Verify
from basketry.transversals.shares import COVERED, touched
from basketry.transversals.simplify import hypergraph_of, refuse_empty
from basketry.transversals.witnesses import Checker

SCHEMA = pa.schema(
    [
        pa.field("number", pa.int64()),
        schemas.items(),
        schemas.SIZE,
        pa.field("hits_all", pa.bool_()),
        pa.field("minimal", pa.bool_()),
        pa.field("reason", pa.string()),
        COVERED,
    ]
)
_ORDER = (("minimal", "ascending"), ("number", "ascending"))
_NAMED_ITEMS = 10
_CHUNK_WORK = 1 << 32
"""The most sets times entries of the lake that one pass weighs."""


def answer(options: Verify, lake: Lake, run: Run) -> Answer:
    refuse_empty(lake, options.skip_empty)
    within = lake.within or {}
    given = lake.once("sets", lambda: _Given(read_sets(options.sets, "--sets", tuple(within)), lake.items))
    checker = Checker.of(hypergraph_of(lake, run, canonical=True), len(lake.items) + 1)
    for name in ("checked", "failed"):  # The groups of `--by` share one run.
        run.details.setdefault(name, 0)
    sets, places = all_rows(given.sets), None
    if given.sets.group is not None:
        places = given.places(within.values())
        sets = lake.engine.of([given.rows.take(places)])
        run.details["unmatched"] = run.details.get("unmatched", given.rows.size) - len(places)
    judge = _Judge(checker, given.codes, lake, given.sets.items, run)
    verdicts = sets.map(partial(judge.verdicts, places)).keep()
    return Answer(SCHEMA, lambda: verdicts, order=_ORDER, items=given.sets.items)


class _Given:
    """The sets to check. `codes` has the lake's code for each of their items, or one more for those that it lacks."""

    def __init__(self, sets: Lake, items: Dictionary) -> None:
        codes = items.find(sets.items.labels)
        self.sets, self.codes = sets, np.where(codes < 0, len(items), codes).astype(np.int32)

    @cached_property
    def rows(self) -> Rows:
        return Rows.concat(all_rows(self.sets).collect())

    def places(self, values: Iterable[Any]) -> np.ndarray:
        """Where a group's sets stand. Groups match by their text, since a CSV file keeps no types."""
        return self._places.get(grouping.texts_of(values), np.empty(0, np.int32))

    @cached_property
    def _places(self) -> dict[tuple[str | None, ...], np.ndarray]:
        if not (chunks := [chunk.groups for chunk in self.sets.chunks]):
            return {}
        codes, groups = grouping.numbered(pa.concat_arrays(chunks))
        members = Rows.grouping(codes, len(groups))
        return {texts: members.row(k) for k, texts in enumerate(grouping.as_texts(groups))}


@dataclass(frozen=True)
class _Judge:
    checker: Checker
    codes: np.ndarray
    lake: Lake
    set_items: Dictionary
    run: Run

    def verdicts(self, places: np.ndarray | None, chunks: Iterator[Rows]) -> Iterator[pa.RecordBatch]:
        """`places` says where the sets stand among those given, unless they are all of them."""
        done, size = 0, max(_CHUNK_WORK // (self.lake.tally["entries"] + 1), 256)
        for sets in (sets for chunk in chunks for sets in in_chunks(chunk, size)):
            if self.run.out_of_time():
                return
            own, done = np.arange(done, done + sets.size), done + sets.size
            yield self._judge(sets, 1 + (own if places is None else places[own]))

    def _judge(self, sets: Rows, numbers: np.ndarray) -> pa.RecordBatch:
        coded = sets._replace(items=self.codes[sets.items])
        missed, private = self.checker.check(coded)
        idle = np.flatnonzero(private < 0)[::-1]
        redundant = np.full(sets.size, -1)
        redundant[np.searchsorted(sets.offsets, idle, side="right") - 1] = sets.items[idle]
        # A fault is a missed basket's number or, below -1, a redundant item's. Each distinct one is worded once.
        faults, which = np.unique(np.where(missed >= 0, missed, -2 - redundant), return_inverse=True)
        reasons = pa.array(map(self._reason, faults.tolist()), pa.string()).take(schemas.array(which))
        minimal = (missed < 0) & (redundant < 0)
        self.run.details["checked"] += sets.size
        self.run.details["failed"] += int(np.count_nonzero(~minimal))
        items = schemas.lists(sets.offsets, sets.items)
        return schemas.batch(
            SCHEMA, numbers, items, sets.lengths(), missed < 0, minimal, reasons, self._covered(coded, missed)
        )

    def _covered(self, sets: Rows, missed: np.ndarray) -> np.ndarray:
        """Only the sets that miss a basket need a pass over the lake."""
        covered, short, lake = np.ones(sets.size), np.flatnonzero(missed >= 0), self.lake
        if len(short):
            weigh = partial(touched, sets.take(short), len(lake.items) + 1)
            weights = np.sum(lake.rows(np.arange(len(lake.items))).each(weigh).collect(), axis=0)
            covered[short] = ratio([weights], [lake.total - lake.tally["empty"]])
        return covered

    def _reason(self, fault: int) -> str | None:
        if fault == -1:
            return None
        if fault < 0:
            label, code = self.set_items.label(-2 - fault), self.codes[-2 - fault]
            known = code < len(self.lake.items) and self.lake.items.counts[code]
            return f"{label!r} is redundant: " + ("every basket is hit without it" if known else "no basket holds it")
        basket = self.checker.baskets.row(fault)
        more = f" and {len(basket) - _NAMED_ITEMS:,} more items" if len(basket) > _NAMED_ITEMS else ""
        return f"misses the basket {[self.lake.items.label(code) for code in basket[:_NAMED_ITEMS]]}{more}"
