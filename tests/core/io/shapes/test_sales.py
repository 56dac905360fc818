"""Values, quantities and names, as tables really hold them."""

import json
import random
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import basketry
from tests.oracles import money

LONG = {"basket": "r", "item": "sku"}


def worth(baskets):
    rows = baskets.itemsets(min_count=1, kind="all", max_size=1).to_arrow().to_pylist()
    return {row["items"][0]: row["value"] for row in rows}


def of_prices(prices, value="price", **columns):
    """What each price is read as, and the summary."""
    table = {"r": [1] * len(prices), "sku": list(range(len(prices))), "price": prices, **columns}
    baskets = basketry.read(table, **LONG, value=value)
    return [value for _, value in sorted(worth(baskets).items())], baskets.summary


@pytest.mark.parametrize(
    ("engine", "form"),
    [
        *(("local", form) for form in ("csv", "semicolons", "jsonl", "double", "float", "decimal")),
        *(pytest.param("spark", form, marks=pytest.mark.spark) for form in ("semicolons", "float")),
    ],
    indirect=["engine"],
)
def test_every_form_gives_the_exact_sums(read, form, tmp_path):
    rng = random.Random(1)
    rows = [
        (rng.randrange(90), rng.choice("abc"), rng.randint(-3, 9), Decimal(rng.randint(-99, 250_000)) / 100)
        for _ in range(400)
    ]
    path = tmp_path / {"csv": "a.csv", "semicolons": "a.csv", "jsonl": "a.jsonl"}.get(form, "a.parquet")
    names = ["r", "sku", "n", "price"]
    if form == "csv":
        path.write_text("r,sku,n,price\n" + "".join(f'{r},{s},{n},"£{p:,}"\n' for r, s, n, p in rows))
    elif form == "semicolons":
        lines = "".join(f"{r};{s};{n};{p:,.2f} €\n" for r, s, n, p in rows)
        path.write_text("r;sku;n;price\n" + lines.translate(str.maketrans(",.", ".,")) + ";;;\n")
    elif form == "jsonl":
        path.write_text("".join(json.dumps(dict(zip(names, row, strict=True)), default=float) + "\n" for row in rows))
    else:
        *columns, prices = map(list, zip(*rows, strict=True))
        kind = {"double": pa.float64(), "float": pa.float32(), "decimal": pa.decimal128(20, 6)}[form]
        pq.write_table(pa.table([*columns, pa.array(map(str, prices)).cast(kind)], names), path)
    expected = money.baskets_of((r, sku, n, n * price * Decimal("0.93")) for r, sku, n, price in rows)
    baskets = read(path, **LONG, value="N * Price * (1 - 0.07)", quantity="n")
    assert worth(baskets) == {sku: float(money.worth([sku], expected)[1]) for sku in "abc"}
    assert baskets.summary["baskets"] == len(expected)
    assert baskets.summary["returns"] == len({row[:2] for row in rows}) - sum(map(len, expected.values()))
    assert baskets.summary["return_baskets"] == len({row[0] for row in rows}) - len(expected)


def test_files_with_their_own_places_and_marks_meet_in_many_buckets(tmp_path):
    for number, (mark, price) in enumerate([(",", "2"), (",", "0.125"), (";", "1,5"), (",", "0.0001")]):
        lines = [("r", "sku", "price", "name"), *((str(r), "ab"[r % 2], price, f"n{number // 3}") for r in range(1500))]
        (tmp_path / f"{number}.csv").write_text("".join(mark.join(line) + "\n" for line in lines))
    baskets = basketry.read(tmp_path, **LONG, value="price", label="name", memory="100KB")
    assert len(baskets.lake.chunks.collect()) > 1
    assert worth(baskets) == dict.fromkeys("ab", float(750 * Fraction("3.6251")))
    assert baskets.lake.items.names.to_pylist() == ["n0", "n0"]


def test_chunks_come_to_one_scale():
    rows = {"r": list(range(4000)), "sku": ["a"] * 4000, "price": ["0.001", *["2"] * 3999]}
    baskets = basketry.read(rows, **LONG, value="price", memory="100KB")
    assert (baskets.lake.value_scale, worth(baskets)) == (3, {"a": 7998.001})


@pytest.mark.parametrize(
    ("prices", "expected"),
    [
        (["$1,200.50", "-$3", "$-4", "($5.25)", " $ 6 ", "7"], [1200.5, -3, -4, -5.25, 6, 7]),
        (["1 200,50 EUR", "3,1EUR", "4,25- EUR", "\u22122"], [1200.5, 3.1, -4.25, -2]),
        (["1e3", "+.5", "2.", "1.5E-2"], [1000, 0.5, 2, 0.015]),
        ([6 * 2.55, 0.1 + 0.2, 1e6 / 4], [15.3, 0.3, 250_000]),
        (["15.299999999999999", "1.5"], [15.3, 1.5]),
        ([Decimal("123456789012345.678"), Decimal(1)], [123456789012345.678, 1]),
        ([2**61, 1], [2.0**61, 1]),
    ],
)
def test_numbers_as_people_write_them(prices, expected):
    found, summary = of_prices(prices)
    assert found == expected
    assert "rounded_values" not in summary


@pytest.mark.parametrize(
    ("value", "prices", "expected"),
    [
        ("coalesce(price, 0) * n", ["1.5", "", "NA"], [3, 0, 0]),
        ("CASE WHEN kind = 'gift' THEN 0 ELSE price * n END", ["1,5", "2,25", "3"], [3, 0, 12]),
        ("replace(price, ' each', '')::DECIMAL(9, 2) * n", ["1.5 each", "2 each", "3 each"], [3, 6, 12]),
        ("CAST(price AS DECIMAL(9, 2)) * abs(n)", ["1,5", "2,25", "3"], [3, 6.75, 12]),
        ("greatest(price, 2) * length(kind)", ["1,5", "2,25", "3"], [8, 9, 12]),
        ("round(price / 3, 2)", [1.0, 2.0, 3.0], [0.33, 0.67, 1]),
        ("price * price * n", [2_000_000, 1, 2], [8e12, 3, 16]),
        ("price * price", ["100000.25", "1", "2"], [10000050000.0625, 1, 4]),
        ("1", ["x", "y", "z"], [1, 1, 1]),
    ],
)
def test_expressions(value, prices, expected):
    assert of_prices(prices, value, n=["2", "3", "4"], kind=["sale", "gift", "sale"])[0] == expected


@pytest.mark.parametrize(
    ("value", "prices"),
    [
        ("price / 3", [1, 3]),
        ("price", [1 / 3, 1.0]),
        ("price", ["0.333333333333", "1"]),
        ("price", [Decimal("0.333333333333"), Decimal(1)]),
    ],
)
def test_a_value_keeps_nine_places(value, prices):
    found, summary = of_prices(prices, value)
    assert (found, summary["rounded_values"]) == ([0.333333333, 1], 1)


@pytest.mark.parametrize(
    ("value", "prices", "message"),
    [
        ("price * 2", ["1", "free"], "'price' holds 'free', which is no number, for the item 1 in the basket r=1"),
        ("price", ["1", "99¢"], "holds '99¢'"),
        ("price * 2", ["1", ""], "is empty for the item 1 in the basket r=1, where price is empty"),
        ("price", [1.0, float("nan")], "is empty for the item 1"),
        ("price", [None, None], "is empty for the item 0"),
        ("price", [1.0, float("inf")], "no finite number for the item 1"),
        ("1 / price", [1, 0], "no finite number for the item 1 in the basket r=1, where price is 0"),
        ("price", ["$1", "€2"], r"amounts in \$ and in €"),
        ("price", ["1,200", "3"], "could mean 1.2 or 1200"),
        ("price", [2**61, 2**61], "more than 18 digits"),
        ("price", [1e30, 1.0], "more than 18 digits"),
        ("price", ["1" * 25, "1"], "more than 18 digits"),
        ("price / 3", [10**12, 1], r"more than 18 digits, with its 9 decimal places: round it"),
        ("price > 1", [1, 2], "must give a number, not bool"),
        ("sum(price)", [1, 2], "no aggregate"),
        ("prize * 2", [1, 2], "no column 'prize' .did you mean 'price'"),
        ("price, 2", [1, 2], "not one expression"),
        ("price; DROP TABLE x", [1, 2], "not one expression"),
    ],
)
def test_what_gives_no_value(value, prices, message):
    with pytest.raises(basketry.InputError, match=message):
        of_prices(prices, value)


@pytest.mark.parametrize(("odd", "total"), [(0.001, 7497.501), (1 / 3, 7497.833333333), (1e12, 1e12 + 7497.5)])
def test_one_float_unlike_the_others(odd, total):
    rows = {"r": list(range(3000)), "sku": ["a"] * 3000, "price": [2.5, odd, *[2.5] * 2998]}
    assert worth(basketry.read(rows, **LONG, value="price")) == {"a": total}


def test_sql_and_plain_arithmetic_agree():
    rng = random.Random(0)
    columns = {
        name: [str(Decimal(rng.randint(-(10**5), 10**5)) / 10**k) for _ in range(50)] for k, name in enumerate("nm", 1)
    }
    prices = [rng.randint(0, 10**6) / 1000 for _ in range(50)]
    for value in ("price * n - m", "(price - 0.50) * (n + 2.) * .5", "price * n * m * 0.00001", "3 - price + n"):
        assert of_prices(prices, value, **columns) == of_prices(prices, f"coalesce({value}, 0)", **columns)


def test_weights_can_overflow_too():
    with pytest.raises(basketry.InputError, match="more than 18 digits"):
        worth(basketry.read({"r": [1], "sku": [1], "v": [2**40], "w": [2**40]}, **LONG, value="v", weight="w"))


def test_quantities_cancel_exactly_and_rows_without_an_item_need_none():
    rows = [
        (1, "a", 0.1),
        (1, "a", 0.2),
        (1, "a", -0.3),
        (1, "b", 0.001),
        (2, "a", 0.0),
        (1, None, None),
        (3, "b", 1.0),
    ]
    table = [dict(zip(("r", "sku", "kg"), row, strict=True)) for row in rows]
    summary = basketry.read(table, **LONG, quantity="kg").summary
    assert summary == {
        "baskets": 2,
        "items": 1,
        "empty": 0,
        "repeats": 2,
        "nulls": 1,
        "returns": 2,
        "return_baskets": 1,
    }
    with pytest.raises(basketry.InputError, match="quantity is empty for the item 'a' in the basket r=4"):
        basketry.read([*table, {"r": 4, "sku": "a", "kg": None}], **LONG, quantity="kg").pairs(min_count=1)


def test_each_item_takes_its_commonest_name(read):
    rng = random.Random(0)
    rows = [
        {"r": 0, "sku": "blank", "name": None},
        {"r": 0, "sku": "tie", "name": "z"},
        {"r": 1, "sku": "tie", "name": "y"},
    ]
    rows += [
        {"r": r, "sku": rng.choice(["a", " a", "b", "c"]), "name": rng.choice(["p", "p ", "q", "r", "", None, None])}
        for r in range(60)
    ]
    seen = Counter((row["sku"].strip(), row["name"].strip()) for row in rows if row["name"])
    expected = {
        sku: name for (sku, name), _ in sorted(seen.items(), key=lambda pair: (-pair[1], pair[0]), reverse=True)
    }
    found = read(rows, **LONG, label="name").top(size=1, k=9).to_arrow().to_pylist()
    assert {row["items"][0]: row["items_labels"][0] for row in found} == expected | {"blank": None}


def test_no_rows():
    table = {"r": [1], "sku": ["a"], "price": ["1"], "name": ["x"]}
    baskets = basketry.read(table, **LONG, value="price * 2", quantity="price", label="name", where="r = 2")
    assert baskets.pairs(min_count=1).to_arrow().column_names[-3:] == ["value", "a_label", "b_label"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"value": "p"}, "value needs item"),
        ({**LONG, "label": "n", "labels": {"a": "b"}}, "label does not go with labels"),
        ({**LONG, "value": "p", "probability": "p"}, "value does not go with probability"),
    ],
)
def test_options_that_do_not_go_together(options, message):
    with pytest.raises(basketry.InputError, match=message):
        basketry.read([["a"]], **options)
