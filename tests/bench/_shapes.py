"""Generated inputs whose shapes are unlike the public data sets'."""

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from tests.bench.harness import scratch


def million_items(rng):
    """Text items, of which most occur once or twice."""
    lengths = rng.geometric(1 / 8, 1_000_000)
    return lengths, (2_000_000 ** rng.random(lengths.sum())).astype(np.int64)


def long_baskets(rng):
    lengths = rng.integers(1000, 6000, 1000)
    return lengths, rng.integers(0, 60_000, lengths.sum())


def dense_table(rng):
    kinds = rng.random((6, 80)) ** 1.5
    cells = rng.random((100_000, 80)) < kinds[rng.integers(0, 6, 100_000)]
    return cells.sum(axis=1), np.nonzero(cells)[1]


def small_files(rng):
    lengths = rng.geometric(1 / 6, 200_000)
    return lengths, (3000 ** rng.random(lengths.sum())).astype(np.int64)


def small_shop(rng):
    return _bundled(rng, 20_000, 400)


def large_shop(rng):
    return _bundled(rng, 3_000_000, 20_000)


def _bundled(rng, baskets, items):
    """Each basket is a few bundles of three items, of which some are much commoner than others."""
    bundles = rng.integers(0, items, (2 * items, 3))
    taken = rng.geometric(1 / 3, baskets)
    return 3 * taken, bundles[(len(bundles) * rng.random(taken.sum()) ** 3).astype(np.int64)].ravel()


def as_parquet(path, baskets, items):
    lists = pa.ListArray.from_arrays(
        np.searchsorted(baskets, np.arange(baskets[-1] + 2)), pa.array(items).cast(pa.string())
    )
    parquet.write_table(pa.table({"items": lists}), path / "part.parquet", row_group_size=250_000)


def as_one_hot(path, baskets, items):
    cells = np.zeros((items.max() + 1, baskets[-1] + 1), np.int8)
    cells[items, baskets] = 1
    csv.write_csv(pa.table({f"c{item}": column for item, column in enumerate(cells)}), path / "table.csv")


def as_one_file(path, baskets, items):
    names = np.char.add("product ", items.astype(str))
    csv.write_csv(pa.table({"receipt": baskets, "sku": names}), path / "sales.csv")


def as_many_files(path, baskets, items):
    for part, rows in enumerate(np.array_split(np.arange(len(items)), 4000)):
        csv.write_csv(pa.table({"receipt": baskets[rows], "sku": items[rows]}), path / f"{part}.csv")


SHAPES = [
    (small_shop, as_one_file, {"basket": "receipt", "item": "sku"}, 20),
    (large_shop, as_parquet, {}, 300),
    (million_items, as_parquet, {}, 20),
    (long_baskets, as_parquet, {}, 12),
    (dense_table, as_one_hot, {"one_hot": True}, 5000),
    (small_files, as_many_files, {"basket": "receipt", "item": "sku"}, 10),
]
"""How each is drawn and written, its reading options, and a min_count."""


def made(make, write):
    """The input in its own shape, and as the lines of distinct integers that LCM reads."""
    folder, text = scratch(make.__name__), scratch(f"{make.__name__}.dat")
    if not text.exists():
        lengths, items = make(np.random.default_rng(2027))
        folder.mkdir(exist_ok=True)
        write(folder, np.repeat(np.arange(len(lengths)), lengths), items)
        rows = np.split(items, np.cumsum(lengths)[:-1])
        text.write_text("".join(" ".join(map(str, set(row.tolist()))) + "\n" for row in rows))
    return folder, text
