import random
from bisect import bisect_left

import numpy as np
import pyarrow as pa
import pytest

import basketry
from tests.oracles.gradual import patterns

PEOPLE = "name,age,salary,loans\nann,22,1200,4\nbob,28,1850,2\ncy,24,1200,3\ndi,35,2200,NA\ned,38,2000,0\n"


def found(result):
    rows = result.to_arrow().to_pylist()
    counts = {(tuple(row["up"]), tuple(row["down"])): row["count"] for row in rows}
    assert len(counts) == len(rows)
    return counts


def random_rows(seed, count, names="dacb"):
    """Columns that follow a trend more or less closely, with ties and nulls."""
    rng = random.Random(seed)
    shapes = {name: (rng.choice([-1, 0, 1, 1]), rng.choice([1, 4, count])) for name in names}
    rows = [
        {
            name: None if rng.random() < 0.08 else slope * t + rng.randint(0, noise)
            for name, (slope, noise) in shapes.items()
        }
        for t in range(count)
    ]
    return rng.sample([*rows, dict.fromkeys(names, 0)], count + 1)


@pytest.mark.parametrize("solver", ["search", "cdcl"])
def test_equals_brute_force(engine, seeds, solver):
    for seed in seeds:
        rows, min_count, min_size = random_rows(seed, 3 + seed % 12), 1 + seed % 5, 1 + seed % 3
        result = basketry.gradual(
            rows, min_count=min_count, min_size=min_size, max_size=3, solver=solver, engine=engine
        )
        expected = {key: n for key, n in patterns(rows, min_count, min_size).items() if sum(map(len, key)) <= 3}
        assert found(result) == expected, seed


def test_tables_of_several_blocks():
    for seed, min_count in enumerate([2, 8, 15, 30]):
        rows = random_rows(seed, 170, "abc")
        assert found(basketry.gradual(rows, min_count=min_count)) == patterns(rows, min_count)


def test_two_columns_give_the_longest_increasing_subsequence():
    values, tails = np.random.default_rng(0).permutation(30_000), []
    for value in values.tolist():
        place = bisect_left(tails, value)
        tails[place : place + 1] = [value]
    table = pa.table({"a": np.arange(len(values)), "b": values})
    assert found(basketry.gradual(table, min_count=10))[("a", "b"), ()] == len(tails)


def test_threads_and_limits_do_not_change_the_rows():
    rows = random_rows(1, 60, "abcdefghi")
    for limit in (None, 20):
        one, two = (found(basketry.gradual(rows, min_count=3, threads=n, limit=limit)) for n in (1, 2))
        assert one == two and len(one) >= 20


def test_the_command(cli, tmp_path):
    (tmp_path / "people.csv").write_text(PEOPLE)
    done = cli("gradual", tmp_path / "people.csv", "--min-support", 0.8)
    assert done.code == 0 and 'not_numeric: ["name"]' in done.err
    assert done.rows == [{"up": ["age"], "down": ["loans"], "size": 2, "count": 4, "support": 0.8}]
    arguments = "gradual", tmp_path / "people.csv", "--min-count", 3, "--out", tmp_path / "out.parquet"
    assert [cli(*arguments).code, cli(*arguments).code, cli(*arguments, "--overwrite").code] == [0, 2, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": "age,salry"}, "did you mean 'salary'"),
        ({"columns": ["age", "name"]}, "'name' is not numeric"),
        ({"basket": "age"}, "unknown option 'basket'"),
        ({"min_size": 3, "max_size": 2}, "above max_size"),
    ],
)
def test_bad_options(tmp_path, options, message):
    (tmp_path / "people.csv").write_text(PEOPLE)
    with pytest.raises(basketry.InputError, match=message):
        basketry.gradual(tmp_path / "people.csv", min_count=2, **options)


def test_tables_with_nothing_to_find():
    assert basketry.gradual(pa.table({"a": [1.0], "b": [2]}).slice(0, 0), min_support=0.5).count() == 0
    assert basketry.gradual({"a": [1, 2, 3], "b": [5, 5, 5], "c": [float("nan")] * 3}, min_count=2).count() == 0
    with pytest.raises(basketry.InputError, match="no numeric column"):
        basketry.gradual({"a": ["x"]}, min_count=1)


def test_a_formula_that_is_too_large_is_refused():
    with pytest.raises(basketry.InputError, match="use solver='search'"):
        basketry.gradual(pa.table({"a": np.arange(5000), "b": np.arange(5000)}), min_support=0.1, solver="cdcl")


def test_a_number_with_two_readings_waits_for_its_decimal_mark(tmp_path):
    (tmp_path / "a.csv").write_text("age;pay\n20;950\n25;NA\n27;\n30;1.200\n")
    with pytest.raises(basketry.InputError, match=r"1\.2 or 1200.* decimal$"):
        basketry.gradual(tmp_path / "a.csv", min_count=2)
    for mark, rising in ((",", ["age", "pay"]), (".", ["age"])):
        assert basketry.gradual(tmp_path / "a.csv", min_count=2, decimal=mark).to_arrow()["up"].to_pylist() == [rising]
