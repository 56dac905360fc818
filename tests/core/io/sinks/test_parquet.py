"""Parquet files that are put together from row groups hold the rows that Arrow's own writer would."""

from io import BytesIO

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

import basketry
from basketry.core.io.sinks.parquet import item_lists, row_groups, thrift
from basketry.core.model import schemas
from basketry.core.model.decoder import Decoder

CODED = pa.schema([schemas.item("a"), schemas.items(), schemas.COUNT, schemas.items("more"), schemas.items("deep", 2)])


def drawn(rng, width):
    """A slice of a batch. Some have lists that are empty or null, which are left to Arrow."""
    rows, shortest = int(rng.choice([1, 2, 9, 300])), int(rng.random() < 0.8)
    items = [rng.integers(width, size=rng.integers(shortest, 12)).tolist() for _ in range(rows)]
    more = [None if rng.random() < 0.002 else own[::-1] for own in items]
    columns = rng.integers(width, size=rows), items, rng.integers(1 << 40, size=rows), more, [[own] for own in items]
    return schemas.batch(CODED, *columns).slice(int(rng.integers(2)))


def written(path, labels, batches):
    """The rows that the file should hold."""
    plain = Decoder(CODED, labels, labels.cast(pa.string()))
    decode = plain.for_parquet()
    with path.open("wb") as file:
        row_groups.write((row_groups.encode(decode(batch)) for batch in batches), decode.schema, {}, file)
    return pa.Table.from_batches(map(plain, batches), plain.schema)


def texts(width):
    return pa.array(["", *("é" * (number % 5) + str(number) for number in range(1, width))])


@pytest.mark.parametrize("width", [1, 2, 256, 257, 5000])
@pytest.mark.parametrize("as_text", [True, False])
def test_readers_find_the_rows(tmp_path, monkeypatch, width, as_text):
    monkeypatch.setattr(item_lists, "_PAGE_ITEMS", 7 if width == 2 else 500)
    rng, path = np.random.default_rng(width), tmp_path / "a.parquet"
    labels = texts(width) if as_text else pa.array((np.arange(width) - 3) << 33)
    expected = written(path, labels, [drawn(rng, width) for _ in range(20)])
    assert parquet.read_table(path).equals(expected)
    assert duckdb.read_parquet(str(path)).to_arrow_table().to_pylist() == expected.to_pylist()
    assert parquet.read_table(path, filters=[("count", "<", 1 << 37)]).equals(
        expected.filter(pa.compute.field("count") < 1 << 37)
    )


@pytest.mark.parametrize("width", [256, 257, 1 << 16, (1 << 16) + 1])
def test_a_row_may_hold_every_label(tmp_path, width):
    batch = schemas.batch(CODED, [0], [list(range(width))], [1], [[width - 1]], [[]])
    expected = written(tmp_path / "a.parquet", texts(width), [batch])
    assert parquet.read_table(tmp_path / "a.parquet").equals(expected)


@pytest.mark.spark
def test_spark_finds_the_rows(spark, tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "a.parquet"
    long = schemas.batch(CODED, [0, 1], [[1, 2, 3] * 100_000, [4]], [1, 2], [[5], [6]], [[], []])
    expected = written(path, texts(900), [long, *(drawn(rng, width) for width in (3, 900) * 10)])
    assert spark.read.parquet(str(path)).toArrow().to_pylist() == expected.to_pylist()


def test_threads_write_every_row_once(tmp_path):
    result = basketry.read([list(range(17))], threads=2, memory="64MB").itemsets(kind="all", min_count=1)
    result.write(tmp_path / "a.parquet")
    file = parquet.ParquetFile(tmp_path / "a.parquet")
    assert file.num_row_groups > 1
    masks = [sum(1 << item for item in items) for items in file.read()["items"].to_pylist()]
    assert sorted(masks) == list(range(1, 1 << 17))


def test_a_footer_is_encoded_as_it_was():
    memory = BytesIO()
    parquet.write_table(pa.table({f"c{k}": [[-k], None] for k in range(20)} | {"x": [0.5, -1]}), memory)
    file = memory.getvalue()
    footer = file[-8 - int.from_bytes(file[-8:-4], "little") : -8]
    assert thrift.encode(thrift.decode(BytesIO(footer))) == footer
