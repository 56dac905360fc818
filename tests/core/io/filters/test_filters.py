"""Conditions and windows read numbers as numbers and dates as dates, wherever they stand as text."""

import operator
import random
from datetime import date, timedelta
from decimal import Decimal

import pyarrow as pa
import pytest
from deltalake import write_deltalake
from pyarrow import csv, parquet

import basketry
from tests.support.inputs import bag, contents, refusal, saved

BY_ROW = {"basket": "p", "item": "p"}
TABLE = pa.table(
    {
        "p": list("abc"),
        "qty": ["10", "9", "2.50"],
        "back": ["9", "10", "2.5"],
        "r": ["9007199254740993", "9007199254740992", "1"],
        "d": ["15.01.2026", "31.12.2025", "2.1.2026"],
        "iso": ["2026-01-14", "2026-01-01", "2026-01-02"],
        "at": ["9:30", "10:15", "23:00"],
        "code": ["007", "7", "C7"],
        "sent": ["true", "false", "true"],
        "gap": ["NA", "1e3", None],
    }
)
KEPT = {
    "qty > back": "a",
    "trim(qty) > nullif(back, '')": "a",
    "CASE WHEN qty > 0 THEN qty ELSE back END > back": "a",
    "CAST(qty AS VARCHAR) > CAST(back AS VARCHAR)": "bc",
    "`qty` > 9": "a",
    "qty = back": "c",
    "qty > '9'": "a",
    "qty BETWEEN back AND 100": "ac",
    "r = 9007199254740993": "a",
    "r IN (9007199254740992, 5)": "b",
    "qty * 0.1 = 0.25": "c",
    "d >= '2026-01-01'": "ac",
    "d = '2026-01-02'": "c",
    "d > iso": "a",
    "d = iso": "c",
    "iso >= '2026-01-02' AND iso < '2026-02'": "ac",
    "year(d) = 2025 OR d > DATE '2026-01-10'": "ab",
    "\"at\" >= '10:00'": "bc",
    "code = '7'": "b",
    "code NOT LIKE 'C%' AND code > 5": "ab",
    "code LIKE '0%' OR length(code) = 2": "ac",
    "sent": "ac",
    "sent = false": "b",
    "coalesce(gap, 0) < 5": "ac",
    "CASE WHEN qty > back THEN 1 ELSE 0 END = 1": "a",
    "qty + back + qty + back + qty + back + qty > 66": "a",
    "QTY > 9 AND back > 8 AND r > 7 AND d > '2026-01-01' AND iso > '2026' AND sent AND p < 'b' AND code <> ''": "a",
}


@pytest.mark.parametrize("where", KEPT)
def test_text_is_compared_as_what_it_holds(tmp_path, where):
    csv.write_csv(TABLE, tmp_path / "a.csv")
    parquet.write_table(TABLE, tmp_path / "a.parquet")
    for source in (tmp_path / "a.csv", tmp_path / "a.parquet", TABLE):
        assert contents(basketry.read(source, where=where, **BY_ROW)) == bag(KEPT[where])


@pytest.mark.parametrize("kind", ["parquet", "delta"])
def test_text_in_typed_tables_and_their_partitions(read, tmp_path, kind):
    if kind == "delta":
        write_deltalake(tmp_path, TABLE, partition_by=["d"])
    else:
        parquet.write_to_dataset(TABLE, tmp_path, ["d"])
    where = "qty >= back AND p <> 'z' AND iso > '2026-01-01'"
    assert contents(read(tmp_path, where=where, date_column="d", date="2026-01-15", window_days=2, **BY_ROW)) == bag(
        "a"
    )


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("code > 5", "'code' is used as a number, but holds 'C7'"),
        ("code > qty", "as numbers or as text"),
        ("code > '2026-01-01'", "the date 007 is unclear"),
        ("nothing > 1", "no column 'nothing'"),
        ("'$' || qty > '$' || back", "as numbers or as text"),
        ("row_number() OVER () = 1", "each row alone"),
        ("qty >", "not a condition"),
    ],
)
def test_unclear_conditions(where, cause):
    assert cause in refusal(TABLE, where=where, **BY_ROW)


def test_a_timestamp_in_text_has_its_utc_day(tmp_path):
    cells = ["2026-01-01T23:30:00-05:00", "2026-01-02 00:30 +0100", "2 Jan 2026 11:30 PM", "2026-01-02 23:59:59,5"]
    table = pa.table({"p": list("abcd"), "t": cells})
    csv.write_csv(table, tmp_path / "a.csv")
    for source, kept in ((tmp_path / "a.csv", "acd"), (table, "acd"), (table[:1], "a")):
        assert contents(basketry.read(source, date_column="t", date="2026-01-02", **BY_ROW)) == bag(kept)


def test_a_day_past_twelve_shows_the_order_of_a_columns_dates(tmp_path):
    for cells, kept in (
        (["02/01/2026", "01/02/2026", "13/01/2026"], "a"),
        (["02/01/2026", "01/02/2026", "1/13/2026"], "b"),
    ):
        assert contents(
            basketry.read({"p": list("abc"), "d": cells}, date_column="d", date="2026-01-02", **BY_ROW)
        ) == bag(kept)
    path = saved(tmp_path, "a.csv", "p,d\na,02/01/2026\nb,01/02/2026\n")
    assert "--date-format" in refusal(path, where="d < '2026-01-15'", **BY_ROW)
    assert contents(basketry.read(path, where="d < '2026-01-15'", date_format="%m/%d/%Y", **BY_ROW)) == bag("b")


def test_random_comparisons_agree_with_python(tmp_path):
    signs = {"<": operator.lt, "<=": operator.le, "=": operator.eq, "<>": operator.ne, ">": operator.gt}
    for seed in range(40):
        rng = random.Random(seed)
        if seed % 2:
            pool, layout = (
                [date(2025, 12, 25) + timedelta(n) for n in range(12)],
                rng.choice(["%d.%m.%Y", "%b %d, %Y", "%Y/%m/%d"]),
            )
            spell, constant = lambda day, layout=layout: day.strftime(layout), "'{}'".format
        else:
            pool, mark = [Decimal(n) / 4 + rng.choice([0, 2**53]) for n in range(-9, 50, 3)], rng.choice(".,")
            spell, constant = lambda number, mark=mark: f"{number:.2f}".replace(".", mark), str
        rows, sign, value = (
            [(rng.choice(pool), rng.choice(pool)) for _ in range(25)],
            rng.choice(list(signs)),
            rng.choice(pool),
        )
        path = saved(
            tmp_path, "a.csv", "p;x;y\n" + "".join(f"{n};{spell(x)};{spell(y)}\n" for n, (x, y) in enumerate(rows))
        )
        for where, right in ((f"x {sign} y", None), (f"x {sign} {constant(value)}", value)):
            kept = [[str(n)] for n, (x, y) in enumerate(rows) if signs[sign](x, y if right is None else right)]
            assert contents(basketry.read(path, where=where, **BY_ROW)) == bag(kept), (seed, where)
