"""One-hot tables, matrices, records and data frames."""

import time

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from scipy import sparse

import basketry
from basketry.core.io import source
from basketry.core.io.formats import text
from tests.support.inputs import bag, contents, refusal, saved


def test_a_positive_number_means_present(read, tmp_path):
    path = saved(tmp_path, "a.csv", "order,fig,nut\n1,2,0.5\n2,1,3\n3,0,1\n4,-1,\n")
    assert contents(read(path, one_hot=True)) == bag([["fig", "nut"], ["fig", "nut"], ["nut"], []])


@pytest.mark.parametrize(
    "columns",
    [
        {"who": [101, 102], "a": [1, 0], "b": [1, 1]},
        {"who": [0, 7, 9], "a": [2, 0, 1], "b": [1, 3, 0]},
        {"a": [2, 0], "b": [1, 3], "store_id": [0, 4]},
        {"age": [31, 40], "a": [1, 0], "b": [0, 1]},
        {"ticket": [1, 0, 1], "a": [1, 1, 0], "b": [0, 0, 1]},
    ],
)
def test_a_column_that_may_be_no_item_is_asked_about(columns):
    (other,) = columns.keys() - {"a", "b"}
    assert f"--basket {other!r}" in refusal(columns, one_hot=True)
    assert basketry.read(columns, one_hot=True, basket=other).summary["items"] == 2
    assert basketry.read(columns, one_hot=True, items=list(columns)).summary["items"] == 3


def test_a_frames_index_is_no_item(tmp_path):
    frame = pd.crosstab(pd.Series([5, 5, 7, 7], name="who"), pd.Series(list("abcc")))
    frame.to_parquet(tmp_path / "a.parquet")
    for table in (frame, tmp_path / "a.parquet"):
        assert contents(basketry.read(table, one_hot=True)) == bag(["ab", "c"])


def test_bins_are_categories():
    frame = pd.DataFrame({"age": pd.cut([1, 9], [0, 5, 10])})
    assert contents(basketry.read(frame, categorical=True)) == bag([["age=(0, 5]"], ["age=(5, 10]"]])


def test_matrices_are_one_hot():
    cells = np.array([[1, 0, 2], [0, 0, 0], [1, 1, 0]])
    for matrix in (cells > 0, (cells > 0).tolist(), sparse.csc_matrix(cells), sparse.coo_array(cells > 0)):
        assert contents(basketry.read(matrix)) == bag([[0, 2], [], [0, 1]])
    assert contents(basketry.read(cells, one_hot=True)) == bag([[0, 2], [], [0, 1]])
    assert "--one-hot" in refusal(np.minimum(cells, 1))


def test_a_frame_may_mix_numbers_and_text():
    frame = pd.DataFrame({"r": [1, 1, "C2"], "p": [85123, "85123A", 7.0], "note": ["x", 5, np.nan]})
    assert contents(basketry.read(frame, basket="r", item="p")) == bag([["85123", "85123A"], ["7"]])
    assert contents(basketry.read([[1, "a"], [2**70]])) == bag(["1a", [str(2**70)]])


def test_a_padded_frame():
    frame = pd.DataFrame([["fig", "nut", "yam"], ["nut"], [None, "fig"]])
    assert "--items 0,1,2" in refusal(frame)
    assert contents(basketry.read(frame, items="0,1,2")) == bag([["fig", "nut", "yam"], ["nut"], ["fig"]])
    assert contents(basketry.read(pd.DataFrame([[1, 2], [3]]), items="0..1")) == bag(["12", "3"])


def test_items_within_records(read, tmp_path):
    parquet.write_table(
        pa.table({"lines": [[{"n": 1, "sku": "a"}, {"n": 2, "sku": "b"}], None]}), tmp_path / "0.parquet"
    )
    parquet.write_table(pa.table({"lines": [[{"sku": "c", "new": 1.5, "n": 1}]]}), tmp_path / "1.parquet")
    assert "Try --items lines.sku" in refusal(tmp_path)
    assert contents(read(tmp_path, items="Lines.SKU")) == bag(["ab", "", "c"])
    assert "0.parquet has no field 'lines.new'" in refusal(tmp_path, items="lines.new")


def test_a_long_baskets_weight_counts_once(read):
    rows = {"r": [1, 1], "p": ["a", "b"], "n": [3 * 10**18] * 2}
    assert contents(read(rows, basket="r", item="p", weight="n")) == {("a", "b"): 3 * 10**18}


def test_the_summary_counts_baskets_that_groups_split(read):
    rows = {"r": [1, 1, 1, 2, 2, 3], "p": list("abcabc"), "aisle": list("xyzxxy")}
    summary = read(rows, basket="r", item="p", by="aisle").summary
    assert (summary["baskets"], summary["split_baskets"]) == (5, 1)


def test_a_timeout_ends_the_reading(tmp_path, monkeypatch):
    for number in range(20):
        saved(tmp_path, f"{number}.dat", "1 2\n")
    monkeypatch.setattr(text, "_SMALLEST_SPAN", 1)
    seen, encode = [], source.encode
    monkeypatch.setattr(source, "encode", lambda raw: seen.append(time.sleep(0.05)) or encode(raw))
    with pytest.raises(basketry.StoppedError, match="while the input was being read"):
        basketry.read(tmp_path, threads=1).pairs(min_count=1, timeout=0.1)
    assert len(seen) < 5
