import random
from fractions import Fraction

import numpy as np
import pytest

import basketry
from basketry.core.mining import worth
from basketry.core.model.rows import Rows, offsets_of
from tests.oracles import money

SOLD = {"basket": "receipt", "item": "sku", "value": "quantity * price", "quantity": "quantity"}
QUESTIONS = [
    ("pairs", {"min_count": 2}),
    ("itemsets", {"min_count": 2}),
    ("top", {"size": 3, "k": 5}),
    ("rules", {"min_count": 3, "min_confidence": 0.6}),
    *(("itemsets", {"min_count": 4, "kind": kind}) for kind in ("all", "maximal", "generators", "rare")),
    ("itemsets", {"min_count": 4, "solver": "dpll"}),
    ("itemsets", {"top": 7}),
    ("itemsets", {"min_count": 1, "kind": "all", "limit": 30}),
]


def sales(seed, receipts=40):
    rng, rows = random.Random(seed), []
    for receipt in range(receipts):
        about = {"receipt": receipt, "times": rng.choice([1, 1, 2, 5]), "store": rng.choice("ns"), "till": receipt % 2}
        for _ in range(rng.randint(1, 9)):
            price = rng.choice([rng.randint(-50, 999) / 100, rng.randint(0, 9999) / 1000, 3.0])
            rows.append(about | {"sku": rng.choice("abcdefgh"), "quantity": rng.randint(-2, 6), "price": price})
    rng.shuffle(rows)
    return rows


def netted(rows):
    return money.baskets_of(
        (r["receipt"], r["sku"], r["quantity"], r["quantity"] * Fraction(str(r["price"]))) for r in rows
    )


def items_of(row):
    return row.get("items") or ([row["a"], row["b"]] if "a" in row else row["antecedent"] + row["consequent"])


def assert_worth(found, baskets, weights=None):
    assert found
    for row in found:
        count, value = money.worth(items_of(row), baskets, weights)
        assert (row["count"], row["value"]) == (count, float(value))


@pytest.mark.parametrize("memory", [None, "4KB"])
def test_every_question_reports_exact_values(memory):
    for seed in range(2 if memory else 6):
        rows = sales(seed)
        weights = {row["receipt"]: row["times"] for row in rows} if seed % 2 else None
        baskets = basketry.read(rows, **SOLD, weight=weights and "times", memory=memory)
        plain = baskets.using(value=None)
        assert baskets.summary["baskets"] == money.worth([], netted(rows), weights)[0]
        assert worth._is_small(baskets.lake) == (memory is None)
        for name, options in QUESTIONS:
            found = getattr(baskets, name)(**options).to_arrow()
            assert found.drop_columns("value") == getattr(plain, name)(**options).to_arrow()
            assert_worth(found.to_pylist(), netted(rows), weights)


def test_rows_go_to_a_large_lake(read, monkeypatch):
    monkeypatch.setattr(worth, "_SMALL_LAKE", 0)
    rows = sales(7)
    assert_worth(read(rows, **SOLD).itemsets(min_count=2).to_arrow().to_pylist(), netted(rows))


def test_values_by_several_columns(read):
    rows = sales(8, 80)
    found = read(rows, **SOLD, by="store,till", where="sku <> 'a'").pairs(min_count=1).to_arrow()
    assert found.column_names[:3] == ["store", "till", "a"]
    for store, till in [(store, till) for store in "ns" for till in (0, 1)]:
        own = [row for row in rows if (row["store"], row["till"]) == (store, till) and row["sku"] != "a"]
        assert_worth([row for row in found.to_pylist() if (row["store"], row["till"]) == (store, till)], netted(own))


@pytest.mark.parametrize(("receipts", "width", "density"), [(2500, 9, 0.9), (2500, 30, 0.2), (70, 150, 0.97)])
def test_sets_in_any_order_over_many_blocks(receipts, width, density):
    rng = np.random.default_rng(width)
    held = rng.random((receipts, width)) < density
    values = rng.integers(-(10**9), 10**12, held.shape) * held
    receipt, sku = held.nonzero()
    lake = basketry.read({"r": receipt, "s": sku, "v": values[held]}, basket="r", item="s", value="v").lake
    sets = [rng.permutation(width)[: rng.integers(0, width // 3 + 3)] for _ in range(150)]
    sets += [own[:size] for own in sets[:40] for size in (2, 4, 4, 3, 1)]
    found = worth.values_of(lake, Rows.of(offsets_of(np.array(list(map(len, sets)))), np.concatenate(sets)))
    assert found.tolist() == [values[held[:, own].all(axis=1)][:, own].sum() for own in sets]
