"""What the page keeps of each table. A digest sees the rows batch by batch, and never holds them all."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.io.display import printable, shortened

Row = dict[str, Any]

MAPPED_ITEMS = 32
BUNDLES = 12
_CANDIDATES = 500
_CHARTED_ITEMS = 300
_LONGEST_NAME = 200
_ITEM_COLUMNS = ("a", "b", "items", "antecedent", "consequent")


class Item(NamedTuple):
    """An item as it is in the data, and its name from `--labels`, if it has one."""

    value: Any
    label: str | None

    @property
    def name(self) -> str:
        return _readable(self.value if self.label is None else self.label)

    @property
    def code(self) -> str:
        """What to show beside the name."""
        return "" if self.label is None else _readable(self.value)

    def __str__(self) -> str:
        return f"{self.name} ({self.code})" if self.code else self.name


def _readable(value: Any) -> str:
    return printable(shortened(str(value), _LONGEST_NAME))


def item_of(row: Row, column: str) -> Item:
    return Item(row[column], row.get(f"{column}_label"))


def items_of(row: Row, column: str = "items") -> list[Item]:
    return list(map(Item, row[column], row.get(f"{column}_labels") or [None] * len(row[column])))


class Best:
    """The rows with the largest keys. Items break ties, so the order of a table's files does not matter."""

    def __init__(self, most: int, *keys: str) -> None:
        self._most, self._keys = most, keys
        self._kept: list[pa.RecordBatch] = []

    def add(self, batch: pa.RecordBatch) -> None:
        if sum(map(len, self._kept)) == self._most:
            batch = batch.filter(self._reaches(batch, self._kept[0].slice(self._most - 1)))
        if len(batch):
            rows = pa.concat_batches([*self._kept, batch])
            ties = {name: _as_text(rows[name]) for name in _ITEM_COLUMNS if name in rows.schema.names}
            order = [*((key, "descending") for key in self._keys), *((name, "ascending") for name in ties)]
            keys = pa.record_batch({key: rows[key] for key in self._keys} | ties)
            self._kept = [rows.take(pc.sort_indices(keys, order)[: self._most])]

    def rows(self) -> list[Row]:
        return [row for batch in self._kept for row in batch.to_pylist()]

    def _reaches(self, batch: pa.RecordBatch, last: pa.RecordBatch) -> pa.Array:
        passes = True
        for key in reversed(self._keys):
            passes = pc.or_(pc.greater(batch[key], last[key][0]), pc.and_(pc.equal(batch[key], last[key][0]), passes))
        return passes


def _as_text(column: pa.Array) -> pa.Array:
    """Lists cannot be sorted."""
    return pc.binary_join(column.cast(pa.list_(pa.string())), "\0") if pa.types.is_list(column.type) else column


def tally(values: pa.Array) -> dict[Any, int]:
    counted = pc.value_counts(values)
    return dict(zip(counted.field("values").to_pylist(), counted.field("counts").to_pylist(), strict=True))


class Digest:
    columns: ClassVar[tuple[str, ...]]
    total = 0
    """The rows seen."""

    def add(self, batch: pa.RecordBatch) -> None:
        raise NotImplementedError


class Pairs(Digest):
    """The commonest pairs. A second look at the table finds every pair among their items."""

    columns = ("a", "b", "a_label", "b_label", "count", "support", "lift")

    def __init__(self) -> None:
        self.commonest = Best(MAPPED_ITEMS**2 // 2, "count")
        self.strongest = Best(BUNDLES, "lift", "count")
        self.cells: list[Row] = []
        self.items: list[Item] = []

    def add(self, batch: pa.RecordBatch) -> None:
        self.commonest.add(batch)
        self.strongest.add(batch)

    def add_cells(self, batch: pa.RecordBatch) -> None:
        if not self.items:
            met = (item_of(row, side) for row in self.commonest.rows() for side in "ab")
            self.items = list(dict.fromkeys(met))[:MAPPED_ITEMS]
        values = pa.array([item.value for item in self.items], batch["a"].type)
        self.cells += batch.filter(pc.and_(pc.is_in(batch["a"], values), pc.is_in(batch["b"], values))).to_pylist()


class Top(Digest):
    columns = ("items", "items_labels", "count", "support", "proven")

    def __init__(self) -> None:
        self.best = Best(BUNDLES, "count")

    def add(self, batch: pa.RecordBatch) -> None:
        self.best.add(batch)


class Itemsets(Digest):
    """How many sets have each size, and the commonest of each. All sets of `_LARGE` or more items are one size."""

    columns = ("items", "items_labels", "size", "count", "expected_count", "support")
    _LARGE = 5

    def __init__(self, measure: str) -> None:
        self.measure = measure
        self.sizes = Counter[int]()
        self._best: dict[int, Best] = defaultdict(lambda: Best(_CANDIDATES, measure, "size"))

    def add(self, batch: pa.RecordBatch) -> None:
        self.sizes.update(tally(batch["size"]))
        classes = pc.min_element_wise(batch["size"], self._LARGE)
        for size in tally(classes):
            self._best[size].add(batch.filter(pc.equal(classes, size)))

    def bundles(self) -> list[Row]:
        """Large sets first, and none that half repeats one before it: else one bundle's subsets would fill the list."""
        picked: list[Row] = []
        for size in sorted(self._best.keys() - {1} or self._best, reverse=True):
            room = len(picked) + BUNDLES // 2 if size > 2 else BUNDLES
            for row in self._best[size].rows():
                own = set(row["items"])
                repeats = any(2 * len(own.intersection(other["items"])) >= len(own) for other in picked)
                if not repeats and len(picked) < min(room, BUNDLES):
                    picked.append(row)
        return sorted(picked, key=lambda row: -row[self.measure])


class Rules(Digest):
    """All the rules if they are few, and else the best by each measure, so that sorting by one shows the true top."""

    MEASURES = ("lift", "confidence", "count", "leverage")
    columns = (
        *("antecedent", "consequent", "antecedent_labels", "consequent_labels"),
        *(*MEASURES, "support", "conviction", "p_value"),
    )

    def __init__(self, most: int) -> None:
        self._most, self.each = most, most // len(self.MEASURES)
        self._all = Best(most, *self.MEASURES)
        self._best = [Best(self.each, *dict.fromkeys([first, "count", "lift"])) for first in self.MEASURES]

    def add(self, batch: pa.RecordBatch) -> None:
        for best in [self._all, *self._best] if self.total <= self._most else self._best:
            best.add(batch)

    def rows(self) -> list[Row]:
        if self.total <= self._most:
            return self._all.rows()
        rows = {(*row["antecedent"], None, *row["consequent"]): row for best in self._best for row in best.rows()}
        return sorted(rows.values(), key=lambda row: [-row[measure] for measure in self.MEASURES])


class Transversals(Digest):
    columns = ("items", "items_labels", "size", "method")

    def __init__(self) -> None:
        self.sizes, self.methods, self.items = Counter[int](), Counter[str | None](), Counter[Item]()

    def add(self, batch: pa.RecordBatch) -> None:
        self.sizes.update(tally(batch["size"]))
        if "method" in batch.schema.names:
            self.methods.update(tally(batch["method"]))
        values = batch["items"].flatten()
        counts = tally(values)
        labels: Sequence[str | None] = [None] * len(counts)
        if "items_labels" in batch.schema.names and not batch["items_labels"].null_count:
            firsts = pc.index_in(pa.array(list(counts), values.type), values)
            labels = batch["items_labels"].flatten().take(firsts).to_pylist()
        self.items.update(dict(zip(map(Item, counts, labels), counts.values(), strict=True)))

    def ranked(self) -> list[Item]:
        return sorted(self.items, key=lambda item: (-self.items[item], item.value))

    def shares(self) -> dict[Item, float]:
        """The share of the sets that hold each item or, of many items, each of some evenly spaced by rank."""
        charted = self.ranked()[:: len(self.items) // (_CHARTED_ITEMS + 1) + 1]
        return {item: self.items[item] / self.total for item in charted}


class Profile(Digest):
    columns = ("baskets", "mean_size", "sizes", "size_counts", "commonest", "commonest_labels", "commonest_counts")

    def add(self, batch: pa.RecordBatch) -> None:
        self.row: Row = batch.to_pylist()[0]
        self.sizes = dict(zip(self.row["sizes"], self.row["size_counts"], strict=True))
