"""The `verify` question."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from basketry.answer import Answer
from basketry.data import schemas
from basketry.data.dictionary import Dictionary
from basketry.data.lake import Lake
from basketry.data.rows import Rows
from basketry.run import Run
from basketry.transversals.options import Verify
from basketry.transversals.sets import all_rows, read_sets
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
    ]
)
_NAMED_ITEMS = 10


def answer(options: Verify, lake: Lake, run: Run) -> Answer:
    refuse_empty(lake, options.skip_empty)
    sets = read_sets(options.sets, "--sets")
    absent = len(lake.items)  # One more code, in no basket, stands for every item that the lake lacks.
    codes = lake.items.find(sets.items.labels)
    checker = Checker.of(hypergraph_of(lake, run, canonical=True), absent + 1)
    judge = _Judge(checker, np.where(codes < 0, absent, codes).astype(np.int32), lake.items, sets.items, run)
    run.details.update(checked=0, failed=0)
    verdicts = all_rows(sets).map(judge.verdicts).keep()
    return Answer(SCHEMA, lambda: verdicts, order=(("minimal", "ascending"), ("number", "ascending")), items=sets.items)


@dataclass(frozen=True)
class _Judge:
    checker: Checker
    codes: np.ndarray
    """The lake's code for each of the sets' items."""
    lake_items: Dictionary
    set_items: Dictionary
    run: Run

    def verdicts(self, pieces: Iterator[Rows]) -> Iterator[pa.RecordBatch]:
        for sets in (sets for piece in pieces for sets in self.checker.pieces(piece)):
            if self.run.out_of_time():
                return
            yield self._judge(sets)

    def _judge(self, sets: Rows) -> pa.RecordBatch:
        details = self.run.details
        missed, private = self.checker.check(sets._replace(items=self.codes[sets.items]))
        idle = np.flatnonzero(private < 0)[::-1]
        redundant = np.full(sets.size, -1)
        redundant[np.searchsorted(sets.offsets, idle, side="right") - 1] = sets.items[idle]
        # A fault is a missed basket's number or, below -1, a redundant item's. Each distinct one is worded once.
        faults, which = np.unique(np.where(missed >= 0, missed, -2 - redundant), return_inverse=True)
        reasons = pa.array(map(self._reason, faults.tolist()), pa.string()).take(schemas.array(which))
        minimal, numbers = (missed < 0) & (redundant < 0), details["checked"] + 1 + np.arange(sets.size)
        details.update(checked=int(numbers[-1]), failed=details["failed"] + int(np.count_nonzero(~minimal)))
        items = schemas.lists(sets.offsets, sets.items)
        return schemas.batch(SCHEMA, numbers, items, sets.lengths(), missed < 0, minimal, reasons)

    def _reason(self, fault: int) -> str | None:
        if fault == -1:
            return None
        if fault < 0:
            label = self.set_items.label(-2 - fault)
            known = self.codes[-2 - fault] < len(self.lake_items)
            return f"{label!r} is redundant: " + ("every basket is hit without it" if known else "no basket holds it")
        basket = self.checker.baskets.row(fault)
        more = f" and {len(basket) - _NAMED_ITEMS:,} more items" if len(basket) > _NAMED_ITEMS else ""
        return f"misses the basket {[self.lake_items.label(code) for code in basket[:_NAMED_ITEMS]]}{more}"
