"""Naming the two sides, and comparing in a pipeline."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from pyarrow import parquet

import basketry
from tests.support.pipelines import rows_of, write_conf

JAM = [(["jam"], 0, 40)]


def counts(rows):
    rows = rows if isinstance(rows, list) else rows.to_arrow().to_pylist()
    return [(row["items"], row["base_count"], row["against_count"]) for row in rows]


def shop(base, against, other=None):
    sides = [base] * 40 + [against] * 40 + [other] * 40
    return pa.table({"side": sides, "items": [["tea"]] * 40 + [["tea", "jam"]] * 40 + [["yam"]] * 40})


@pytest.mark.parametrize(
    ("values", "names"),
    [
        ((7, 10, 3), ("7", "10")),
        ((1.5, 2.0), ("1.50", "2")),
        ((Decimal("1.10"), Decimal("2.00")), ("1.1", 2)),
        ((False, True), ("false", "True")),
        (("2025-26", "2026-27"), ("2025-26", "2026-27")),
        (("2026-01", "2026-03", "2026-04"), ("2026-01", "2026-02..2026-03")),
        ((20260131, 20260201, 20260301), ("2026-01", "2026-02")),
        ((date(2026, 1, 14), date(2026, 1, 15), date(2026, 2, 1)), ("2025-12..2026-01-14", date(2026, 1, 15))),
        ((datetime(2026, 1, 31, 23, 59), datetime(2026, 2, 1), datetime(2026, 3, 1)), ("2026-01", "2026-02-01")),
        ((datetime(2026, 1, 1, 9), datetime(2026, 1, 1, 10)), ("2026-01-01 09:00:00", "2026-01-01T10:00")),
        ((datetime(2026, 1, 31, 9, tzinfo=UTC), datetime(2026, 2, 1, tzinfo=UTC)), ("2026-01", "2026-02")),
        (("31/01/2026 09:00", "02/03/2026 10:00"), ("2026-01", "2026-03")),
    ],
)
def test_sides_of_any_type_are_named_as_text(values, names):
    assert counts(basketry.read(shop(*values), by="side").compare(base=names[0], against=names[1])) == JAM


def test_dates_that_can_be_read_in_two_ways():
    with pytest.raises(basketry.InputError, match="unclear"):
        basketry.read(shop("01/02/2026", "02/03/2026"), by="side").compare(base="2026-02", against="2026-03")


def test_a_receipt_whose_lines_have_different_times_is_one_basket(tmp_path):
    lines = ["receipt,time,sku,quantity"]
    for number in range(40):
        lines += [f"{number},01/02/2026 09:00,jam,1", f"{number},01/02/2026 09:01,jam,-1"]
        lines += [f"{number},01/02/2026 09:02,tea,1", f"b{number},01/03/2026 09:00,tea,1"]
        lines += [f"b{number},01/03/2026 09:01,jam,1"]
    (tmp_path / "sales.csv").write_text("\n".join(lines))
    reading = {"basket": "receipt", "item": "sku", "quantity": "quantity", "date_format": "%d/%m/%Y %H:%M"}
    assert (
        counts(basketry.read(tmp_path / "sales.csv", by="time", **reading).compare(base="2026-02", against="2026-03"))
        == JAM
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"base": "north"}, "give base and against"),
        ({"base": "north", "against": "south"}, "needs `by`"),
        ({"base": "north", "against": "suoth", "by": "side"}, "against: no basket has the side 'suoth'.*south"),
        ({"base": "north", "against": "north", "by": "side"}, "both take in"),
        ({"base": "2026-02..2026-01", "against": "north", "by": "side"}, "ends before"),
        ({"base": "2026-01", "against": "2026-02", "by": "side"}, "no basket has the side '2026-01'; they have"),
        ({"base": "2026-01", "against": "2026-02", "by": "side,n"}, "values of the first column"),
        ({"previous": True}, "needs date_column"),
        ({"previous": True, "base": "north"}, "either"),
        ({"base": "north", "against": "south", "by": "side", "weight": "n"}, "at most 2,147,483,646 baskets"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(basketry.InputError, match=cause):
        basketry.read(shop("north", "south").append_column("n", [[2**30] * 120])).compare(**options)


@pytest.fixture
def lake(tmp_path):
    """Jam comes in the north on the 3rd and 4th. The 5th is the first's twin."""
    for day in range(1, 6):
        rows = [("north", ["tea", "jam"] if day in (3, 4) else ["tea"]), ("south", ["tea"])] * 20
        (folder := tmp_path / f"lake/day=2026-01-0{day}").mkdir(parents=True)
        parquet.write_table(pa.table(list(zip(*rows, strict=True)), ["store", "items"]), folder / "part.parquet")
    return tmp_path / "lake"


def test_the_command(cli, lake):
    window = "--date-column", "day", "--window-days", 2, "--date", "2026-01-04"
    assert counts(cli("compare", lake, "--previous", *window).rows) == JAM
    outcome = cli("compare", lake, "--by", "day,store", "--base", "2026-01-01..2026-01-02", "--against", "2026-01-03")
    assert [(row["store"], row["ratio"] in (None, "Infinity", float("inf"))) for row in outcome.rows] == [
        ("north", True)
    ]


def test_a_section_has_its_own_by_or_window_beside_sections_without(lake, tmp_path):
    sections = {
        "pairs": {"min_count": 1},
        "compare.stores": {"by": "store", "base": "south", "against": "north"},
        "compare.nightly": {"previous": True},
        "compare.nightly_by_store": {"previous": True, "by": "store"},
    }
    conf = write_conf(tmp_path / "shop.toml", lake, tmp_path / "gold", sections, date_column="day", window_days=2)
    assert basketry.run(conf, date="2026-01-01")["rows"].to_pylist() == [0, 0, 0, 0]
    basketry.run(conf, date="2026-01-04")
    assert [(row["count"], row["support"], "store" in row) for row in rows_of(tmp_path / "gold/pairs")] == [
        (40, 0.5, False)
    ]
    for name in ("stores", "nightly", "nightly_by_store"):
        assert counts(rows_of(tmp_path / f"gold/compare_{name}")) == JAM
    assert all(basketry.run(conf, date="2026-01-04")["reused"].to_pylist())
    (lake / "day=2026-01-01/part.parquet").unlink()
    assert not basketry.run(conf, date="2026-01-04")["reused"].to_pylist()[2], "the earlier window has changed"


def test_a_section_compares_by_the_inputs_by(lake, tmp_path):
    sections = {"pairs": {"min_count": 1}, "compare": {"base": "south", "against": "north"}}
    basketry.run(write_conf(tmp_path / "shop.toml", lake, tmp_path / "gold", sections, by="store"))
    assert [row["store"] for row in rows_of(tmp_path / "gold/pairs")] == ["north"]
    assert counts(rows_of(tmp_path / "gold/compare")) == JAM
