"""What `--value` adds to the time of a question, from the path of a long table to all the rows."""

import numpy as np
import pyarrow as pa
from pyarrow import parquet

import basketry
from tests.bench.harness import data, lake, measure, scratch, verdict
from tests.bench.utility import seeded

LONG = {"basket": "basket", "item": "item"}
AT_MOST = 1.5


def questions(pairs, usual, low):
    """A listing to read, of thousands of rows, and a long one."""
    return [
        ("pairs", {"min_count": pairs}),
        ("top", {"size": 4, "k": 10}),
        ("itemsets", {"min_count": usual}),
        ("rules", {"min_count": usual, "min_confidence": 0.5}),
        ("itemsets", {"min_count": low}),
    ]


def report(name, path, reading, value, asked):
    for question, options in asked:

        def rows(question=question, options=options, **more):
            return sum(map(len, getattr(basketry.read(path, **reading, **more), question)(**options).batches()))

        plain, valued = measure(rows, warm=True), measure(lambda rows=rows: rows(value=value), warm=True)
        assert plain.answer == valued.answer
        case = f"{name} {question} {options}: {plain.answer:,} rows, {plain.seconds:.3f} s, {valued.seconds:.3f} s"
        verdict(f"{case} with value; ratio", valued.seconds / plain.seconds, at_most=AT_MOST)


def fimi(name):
    if not (path := scratch(f"value_{name}.parquet")).exists():
        parquet.write_table(in_pounds(seeded(name)), path)
    return path


def in_pounds(table):
    return table.set_column(3, "price", pa.array(table["price"].to_numpy() / 100))


def long_lake(baskets):
    """The first files of the generated lake, with a row for each basket and item."""
    if not (path := scratch(f"value_lake_{baskets}")).exists():
        draft, rng, done = path.with_suffix(".draft"), np.random.default_rng(0), 0
        draft.mkdir(exist_ok=True)
        for number, file in enumerate(sorted(lake(5_000_000).rglob("*.parquet"))):
            lists = parquet.read_table(file, columns=["items"])["items"].combine_chunks()[: baskets - done]
            items, owners = lists.flatten().to_numpy(), lists.value_parent_indices().to_numpy() + done
            columns = [owners, items, rng.integers(1, 6, len(items)), items.astype(np.int64) * 7919 % 999 + 1]
            table = pa.table(columns, ["basket", "item", "quantity", "price"])
            parquet.write_table(in_pounds(table), draft / f"{number}.parquet")
            if (done := done + len(lists)) == baskets:
                break
        draft.rename(path)
    return path


def bench_online_retail():
    reading = {"basket": "InvoiceNo", "item": "StockCode"}
    report(
        "Online Retail", data("baskets/online_retail_by_day"), reading, "Quantity * UnitPrice", questions(50, 150, 60)
    )


def bench_retail():
    report("retail", fimi("retail"), LONG, "quantity * price", questions(10, 50, 3))


def bench_chess():
    report("chess", fimi("chess"), LONG, "quantity * price", questions(10, 2600, 1500))


def bench_large():
    report("2 million baskets", long_lake(2_000_000), LONG, "quantity * price", questions(200, 1000, 100))
