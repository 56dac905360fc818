import numpy as np

import basketry
from tests.bench.harness import SLOW_PEER, command, compare, lake, measure, spark

MIN_COUNT = 500
SELF_JOIN = """
    WITH cells AS (SELECT basket_id, {items} AS item FROM {table}),
         frequent AS (SELECT * FROM cells WHERE item IN (SELECT item FROM cells GROUP BY item HAVING count(*) >= {n}))
    SELECT x.item, y.item, count(*) FROM frequent x JOIN frequent y ON x.basket_id = y.basket_id AND x.item < y.item
    GROUP BY x.item, y.item HAVING count(*) >= {n}
"""


def ours(path, **options):
    return basketry.read(path, **options).pairs(min_count=MIN_COUNT).to_arrow().num_rows


def sparse_product(path):
    from pyarrow import parquet
    from scipy import sparse

    lists = parquet.read_table(path, columns=["items"])["items"].combine_chunks()
    items = lists.values.to_numpy(zero_copy_only=False, writable=True)
    matrix = sparse.csr_array((np.ones(len(items), np.int32), items, lists.offsets.to_numpy().copy()))
    matrix.sum_duplicates()
    matrix.data[:] = 1
    matrix = matrix[:, np.flatnonzero(matrix.sum(axis=0) >= MIN_COUNT)]
    product = matrix.T @ matrix
    return int(np.count_nonzero(product.data >= MIN_COUNT) - matrix.shape[1]) // 2


def duckdb_self_join(path):
    import duckdb

    query = SELF_JOIN.format(items="unnest(list_distinct(items))", table=f"'{path}/*/*.parquet'", n=MIN_COUNT)
    return duckdb.connect().sql(query).to_arrow_table().num_rows


def bench_local():
    path = lake(5_000_000)
    compare(
        "lake of 5 million at 500",
        measure(lambda: ours(path), warm=True),
        {
            "scipy": measure(lambda: sparse_product(path), slow=SLOW_PEER),
            "DuckDB": measure(lambda: duckdb_self_join(path), slow=SLOW_PEER),
        },
        target=8,
        one_thread=measure(lambda: ours(path, threads=1)),
        whole=command("pairs", path, "--min-count", MIN_COUNT),
    )


def bench_spark():
    path, session = lake(5_000_000), spark()
    query = SELF_JOIN.format(items="explode(array_distinct(items))", table=f"parquet.`{path}`", n=MIN_COUNT)
    timing = measure(lambda: ours(path, engine="spark"), warm=True)
    compare(
        "lake of 5 million at 500", timing, {"self-join": measure(lambda: session.sql(query).toArrow().num_rows)}, 8
    )
