from functools import partial

import numpy as np
import pyarrow as pa
from pyarrow import parquet

import basketry
from tests.bench._memory import peak_memory
from tests.bench.harness import compare, measure, scratch, verdict


def table(rows, columns, noise):
    """Columns that follow one of three hidden causes, up or down."""
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(3, rows))
    values = {f"c{k:02}": rng.choice([-1, 1]) * causes[k % 3] + noise * rng.normal(size=rows) for k in range(columns)}
    path = scratch(f"gradual_{rows}_{columns}_{noise}.parquet")
    parquet.write_table(pa.table(values), path)
    return path


def patterns(path, min_count, **options):
    return basketry.gradual(path, min_count=min_count, **options).count()


def bench_local():
    for rows, columns, min_count in ((60, 6, 8), (100, 8, 12)):
        ours = partial(patterns, table(rows, columns, 0.3), min_count)
        peers = {"SAT": measure(partial(ours, solver="cdcl"))}
        compare(f"{rows} rows by {columns} at {min_count}", measure(ours, warm=True), peers, target=10)
    for noise, min_count in ((0.05, 50), (5, 25), (0.5, 50)):
        path = table(5000, 15, noise)
        timing = measure(partial(patterns, path, min_count))
        compare(f"5,000 rows by 15, noise {noise}, at {min_count} ({timing.answer:,} patterns)", timing, {})
    verdict("5,000 rows by 15, peak GB:", peak_memory("gradual", path, "--min-count", min_count), at_most=1)
