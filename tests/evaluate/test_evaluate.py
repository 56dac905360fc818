"""Each method's scores are those of the table that a shop would load, made from the earlier baskets alone."""

from datetime import date, timedelta

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv, parquet

import basketry
from basketry.core.model.rows import Rows
from basketry.evaluate import plan
from tests.oracles import related as oracle
from tests.support.baskets import shop_baskets
from tests.support.pipelines import rows_of, write_conf

SPLIT = {"date_column": "day", "split": "2026-01-11"}
FIGURES = ("baskets", "hit_rate", "mrr", "coverage")


def dated(earlier, later):
    """Over the ten days before the split, and the five from it on."""
    days = [*(n % 10 for n in range(len(earlier))), *(10 + n % 5 for n in range(len(later)))]
    return pa.table({"day": [date(2026, 1, 1) + timedelta(n) for n in days], "items": earlier + later})


def figures(rows):
    return {row["method"]: pytest.approx(tuple(row[name] for name in FIGURES)) for row in rows}


def expected(earlier, later, seed=0, k=10, companions=10):
    training, quiz = basketry.read(earlier), list(oracle.hidden_items(later, seed))
    catalogue, models = training.summary["items"], {}
    for model in ("ease", "cosine", "confidence", "lift"):
        rows = training.related(model=model, k=companions, seed=seed).to_arrow().to_pylist()
        named = {row[side] for row in rows for side in ("item", "related")}
        models[model] = lambda cart, rows=rows, named=named: (
            [item for item, *_ in oracle.suggest(rows, cart, k)] or oracle.best_sellers(earlier, cart, k, named)
        )
    rules = basketry.Recommender(training.rules(min_count=2, min_support=0.002, min_confidence=0.05, max_size=3))
    models["rules"] = lambda cart: [item for item, _ in rules.suggest(cart, k)]
    models["best_sellers"] = lambda cart: oracle.best_sellers(earlier, cart, k)
    return {method: oracle.scores(quiz, suggested, catalogue) for method, suggested in models.items()}


def test_scores_match_brute_force(read, seeds):
    for seed in seeds[:4]:
        earlier = shop_baskets(seed, 900 if seed == 1 else 80)
        later = [*shop_baskets(seed + 100, 60, items=45), [77, 78], [77, 78], [1], []]
        options = {"seed": seed, "k": 5 - seed, "companions": 2 + 3 * seed}
        result = read(dated(earlier, later)).evaluate(**SPLIT, **options)
        rows = result.to_arrow().to_pylist()
        assert expected(earlier, later, **options) == figures(rows)
        assert rows == sorted(rows, key=lambda row: -row["hit_rate"])
        assert (result.details["split"], result.details["training_baskets"]) == ("2026-01-11", len(earlier))


def test_other_test_baskets_leave_the_models_as_they_were(monkeypatch):
    """Not even new items, or rows that reuse a training basket's number, change a model or its tuning."""
    earlier, made, advisors = shop_baskets(0, 1200), [], plan._advisors

    def spied(options, training, run):
        labels = training.items.labels.to_pylist()
        for method, advisor in advisors(options, training, run):
            carts = Rows.of(np.arange(3), np.array([labels.index(3), labels.index(20)]))
            found = list(advisor.batches(carts, 50))
            made[-1][method] = [([labels[item] for item in own.items], own.scores.tolist()) for own in found]
            yield method, advisor
        made[-1]["tuning"] = run.details["penalty"], run.details["validation_hit_rate"]

    monkeypatch.setattr(plan, "_advisors", spied)
    for later in (shop_baskets(1, 100), [[-5, 3, 20, 99]] * 500):
        sides = ((earlier, "2026-01-10 23:59:59"), (later, "2026-01-11 00:00:00"))
        rows = [{"id": n, "item": item, "day": day} for own, day in sides for n, b in enumerate(own) for item in b]
        made.append({})
        basketry.read(rows, basket="id", item="item").evaluate(**SPLIT).count()
    assert made[0] == made[1] and len(made[0]) == 7


def test_each_group_is_scored_as_if_alone(read):
    groups = {"a": (shop_baskets(1, 90), shop_baskets(2, 30)), "b": (shop_baskets(3, 50, 60), shop_baskets(4, 40, 20))}
    groups |= {"closed": (shop_baskets(5, 9), []), "new": ([], shop_baskets(6, 9))}
    tables = [dated(*own).append_column("store", [[group] * sum(map(len, own))]) for group, own in groups.items()]
    rows = read(pa.concat_tables(tables), by="store").evaluate(**SPLIT).to_arrow().to_pylist()
    for group in "ab":
        assert expected(*groups[group]) == figures(row for row in rows if row["store"] == group)
    assert {(row["store"], row["hit_rate"]) for row in rows[12:]} == {("new", 0)}


def test_the_days_that_are_read():
    table = dated([[1, 2]] * 10, [[1, 2]] * 5)
    for options, sizes in (
        (SPLIT, (10, 5)),
        (SPLIT | {"date": "2026-01-12"}, (10, 2)),
        (SPLIT | {"date": "2026-01-12", "window_days": 5}, (3, 2)),
        ({"date_column": "day", "date": "2026-01-14", "test_days": 7}, (7, 7)),
    ):
        stream = pa.RecordBatchReader.from_batches(table.schema, table.to_batches())
        details = basketry.read(stream).evaluate(**options, method="best_sellers").details
        assert (details["training_baskets"], details["test_baskets"]) == sizes
    assert basketry.read(table, date_column="day").evaluate(split="2026-01-11").details["training_baskets"] == 10


def test_the_command_reads_dates_in_text(cli, tmp_path):
    earlier, later = shop_baskets(0, 60), shop_baskets(1, 20)
    rows = [
        {"receipt": n, "day": row["day"].strftime("%d/%m/%Y"), "item": f"{item:02}"}
        for n, row in enumerate(dated(earlier, later).to_pylist())
        for item in row["items"]
    ]
    csv.write_csv(pa.Table.from_pylist(rows), tmp_path / "sales.csv")
    shape = ["--basket", "receipt", "--item", "item", "--date-column", "day", "--date-format", "%d/%m/%Y"]
    done = cli("evaluate", tmp_path / "sales.csv", *shape, "--split", "2026-01-11")
    assert expected(earlier, later) == figures(done.rows)
    assert "read 80 baskets" in done.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "2026-01-11"}, "needs date_column"),
        ({"date_column": "day"}, "give one of split and test_days"),
        (SPLIT | {"split": "2025-01-01"}, "no baskets before 2025-01-01"),
        (SPLIT | {"split": "2026-02-01"}, "no baskets from 2026-02-01 on"),
        (SPLIT | {"split": "0001-01-01"}, "leaves no earlier day"),
        (SPLIT | {"date": "2026-01-05"}, "comes after the last day"),
        (SPLIT | {"date": "2026-01-12", "window_days": 2}, "raise window_days"),
        (SPLIT | {"date_column": "dya"}, "did you mean 'day'"),
        (SPLIT | {"split": "2026-01-12"}, "no test basket has two items"),
    ],
)
def test_a_split_that_cannot_work_is_refused(options, message):
    with pytest.raises(basketry.InputError, match=message):
        basketry.read(dated([[1, 2]], [[1, 2], [1]])).evaluate(**options).count()


@pytest.mark.parametrize("where", ["input", "section"])
def test_a_pipeline_splits_before_each_runs_date(tmp_path, where):
    earlier, later = shop_baskets(0, 60), shop_baskets(1, 40)
    parquet.write_table(dated(earlier, later), tmp_path / "sales.parquet")
    in_input, in_section = ({"date_column": "day"} if where == own else {} for own in ("input", "section"))
    sections = {"evaluate": {"test_days": 5, **in_section}, "related": {"k": 3}}
    sections["recommend"] = {"rules": str(tmp_path / "gold/related")}
    conf = write_conf(tmp_path / "a.toml", tmp_path / "sales.parquet", tmp_path / "gold", sections, **in_input)
    for day in ("2026-01-12", "2026-01-15"):
        basketry.run(conf, date=day)
    rows = rows_of(tmp_path / "gold/evaluate")
    assert expected(earlier, later) == figures(row for row in rows if row["run_date"].day == 15)
    assert len(rows) == 12 and len({row["baskets"] for row in rows}) == 2
    last = [row for row in rows_of(tmp_path / "gold/related") if row["run_date"].day == 15]
    assert basketry.Recommender(tmp_path / "gold/related").suggest([0, 9]) == [
        row[:2] for row in oracle.suggest(last, [0, 9], 5)
    ]
    picks = [row for row in rows_of(tmp_path / "gold/recommend") if row["run_date"].day == 15 and row["rank"] == 1]
    assert picks and all(oracle.suggest(last, row["basket"], 1)[0][0] == row["item"] for row in picks)


def test_the_default_threshold_rises_past_wholesale_orders(read):
    table = dated([list(range(100, 230))] * 2 + [[1, 2]] * 5, [[1, 2]])
    result = read(table).evaluate(**SPLIT, method="rules")
    assert result.to_arrow()["hit_rate"].to_pylist() == [1]
    assert (result.details["min_count"], result.details["rules"], result.status) == (3, 2, "complete")
