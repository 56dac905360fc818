"""`table:NAME` on a real catalog, against the local engine on plain files. test_catalog.py runs these."""

import re
from datetime import date
from pathlib import Path

import pytest

import basketry
from basketry.core.io.stored import catalog as catalogs
from basketry.pipeline import runs
from tests.clusters.support_catalog import folder_of, rows_in, start
from tests.support.baskets import baskets_of
from tests.support.inputs import bag, contents
from tests.support.pipelines import DAYS, tables_of, write_conf, write_day

FIRST, SECOND = "2026-01-01", "2026-01-02"
RULES = {"min_count": 2, "min_confidence": 0.5}
BASKETS = baskets_of(DAYS[1])
SOURCES = {
    "shop.delta": ("USING delta", "'{}'"),
    "ice.shop.sales": ("USING iceberg", "'{}'"),
    "shop.hive": ("STORED AS ORC", "CAST(replace('{}', '-', '') AS INT)"),
}
"""How each is stored, and how it spells a day."""


def sales(days, spelling="'{}'"):
    rows = (
        f"(array({', '.join(map(repr, basket))}), {spelling.format(date(2026, 1, day))})"
        for day, spec in days.items()
        for basket in baskets_of(spec)
    )
    return f"SELECT /*+ COALESCE(1) */ CAST(a AS ARRAY<STRING>) AS items, day FROM VALUES {', '.join(rows)} t(a, day)"


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    """Each source has a third day, whose files are damaged: a read that opens them fails."""
    spark = start(tmp_path_factory.mktemp("catalog"))
    spark.sql("SET hive.exec.dynamic.partition.mode = nonstrict")
    spark.sql("CREATE SCHEMA shop")
    for name, (stored, spelling) in SOURCES.items():
        spark.sql(f"CREATE TABLE {name} {stored} PARTITIONED BY (day) AS {sales(DAYS | {3: 'xy'}, spelling)}")
        for file in folder_of(spark, name).glob("**/day=2026*03/[!.]*"):
            file.write_bytes(bytes(file.stat().st_size))
    spark.sql("CREATE VIEW shop.recent AS SELECT items, day FROM shop.delta")
    return spark


@pytest.fixture(autouse=True)
def _in_a_folder(session, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(source, output, sections, day, **reading):
    """The sections that were kept from an earlier run."""
    conf = write_conf(Path("shop.toml"), source, output, sections, date_column="day", **reading)
    return {row["section"] for row in basketry.run(conf, date=day).to_pylist() if row["reused"]}


def rows(result):
    return sorted(result.to_arrow().to_pylist(), key=repr)


def drawn(gold):
    page = Path(basketry.report(gold, overwrite=True)).read_text("utf-8")
    return re.search('<section data-section="rules">.*?</section>', page, re.DOTALL)[0]


def refusal(call, *arguments, **options):
    with pytest.raises(basketry.InputError) as raised:
        call(*arguments, **options)
    return str(raised.value)


@pytest.mark.parametrize("name", [*SOURCES, "shop.recent"])
def test_only_the_days_of_the_window_are_read(name):
    baskets = basketry.read(f"table:{name}", date_column="day", date=FIRST)
    assert (baskets.source.engine.name, contents(baskets)) == ("spark", bag(BASKETS))
    assert (baskets.source.version is None) == (name in ("shop.hive", "shop.recent"))


def test_the_damaged_day_does_fail_a_read():
    with pytest.raises(basketry.BasketryError):
        contents(basketry.read("table:shop.delta"))


@pytest.mark.parametrize(("source", "gold"), [("shop.delta", "gold"), ("ice.shop.sales", "ice.gold")])
def test_a_pipeline_from_a_table_into_a_schema(session, monkeypatch, source, gold):
    def on_both(day):
        run("lake", "expected", {"recommend": {"rules": "expected/rules"}, "rules": RULES}, day)
        reused = run(f"table:{source}", f"table:{gold}", sections, day)
        assert {name: rows_in(session, f"{gold}.{name}") for name in sections} == tables_of("expected", sections)
        return reused

    def offers(rules, **options):
        return rows(basketry.read([["a"], ["b"], ["x"]], **options).recommend(rules=rules))

    whole_name = gold if "." in gold else f"spark_catalog.{gold}"
    sections = {"recommend": {"rules": f"table:{whole_name}.`RULES`"}, "rules": RULES}
    for day, spec in DAYS.items():
        write_day(Path("lake"), day, spec)
    assert (on_both(FIRST), on_both(SECOND), on_both(FIRST)) == (set(), set(), {"rules", "recommend"})
    assert sorted(row["run_date"].day for row in rows_in(session, f"{gold}.runs")) == [1, 1, 2, 2]
    before = offers("expected/rules")

    # The feed of the second day is mended, and its rerun dies before it is recorded.
    session.sql(f"INSERT INTO {source} {sales({2: 'ax*9'})}")
    write_day(Path("lake"), 2, DAYS[2] + " ax*9")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(runs, "record", lambda *_: 1 / 0)
        run(f"table:{source}", f"table:{gold}", {"rules": RULES}, SECOND)
    assert offers(f"table:{gold}.rules") == before
    assert offers(folder_of(session, f"{gold}.rules"), engine="local") == before
    assert drawn(f"table:{gold}") == drawn("expected")
    assert on_both(SECOND) == {"rules"}
    assert offers("expected/rules") != before


def test_a_view_has_no_version_so_nothing_is_kept_and_a_date_may_have_no_rows(session):
    sections = {"pairs": {"min_count": 9}}
    assert [run("table:shop.recent", "table:ice.none", sections, FIRST) for _ in range(2)] == [set(), set()]
    assert [row["rows"] for row in rows_in(session, "ice.none.runs")] == [0]


@pytest.mark.parametrize("name", ["shop.pairs", "ice.shop.pairs", "shop.plain_pairs"])
def test_a_result_replaces_only_an_earlier_one(session, monkeypatch, name):
    if "plain" in name:
        monkeypatch.setattr(catalogs, "has_delta", lambda _engine: False)
        assert "would be a Hive table" in refusal(run, "table:shop.hive", "table:shop", {"top": {"size": 2}}, FIRST)
    baskets = basketry.read(BASKETS)
    baskets.pairs(min_count=1).write(f"table:{name}")
    assert "exists: add overwrite" in refusal(baskets.pairs(min_count=3).write, f"table:{name}")
    result = baskets.itemsets(min_count=3)
    result.write(f"table:{name}", overwrite=True)
    assert (result.count(), rows_in(session, name)) == (len(rows(result)), rows(result))
    session.sql(f"CREATE OR REPLACE TEMPORARY VIEW sets AS SELECT items FROM {name}")
    for source in (f"table:{name.upper() if 'ice' not in name else name}", "table:sets"):
        assert "that the run reads" in refusal(baskets.verify(sets=source).write, f"table:{name}", overwrite=True)


def test_what_is_not_ours_is_never_replaced(session):
    result = basketry.read(BASKETS).pairs(min_count=1)
    for name in [*SOURCES, "shop.recent"]:
        assert "never replaced" in refusal(result.write, f"table:{name}", overwrite=True)
    assert "does not exist" in refusal(basketry.read, "table:shop.hive; DROP TABLE shop")
    assert "no catalog 'lake'" in refusal(basketry.read, "table:lake.shop.sales")
    assert "only letters, digits and _" in refusal(result.write, "table:shop.my-pairs")
    inside = folder_of(session, "shop.hive") / "pairs"
    read = basketry.read("table:shop.hive", date_column="day", date=FIRST)
    assert "would become part of one" in refusal(read.counts().write, inside)


def test_tables_about_items_reach_the_tasks_of_groups(session):
    facts = {"item": list("abcde"), "price": [5, 1, 2, 8, 1]}
    listed = ", ".join(map(str, zip(*facts.values(), strict=True)))
    session.sql(f"CREATE TEMPORARY VIEW `the facts` AS SELECT * FROM VALUES {listed} AS facts(item, price)")
    source = {"items": BASKETS * 2, "store": [1] * len(BASKETS) + [2] * len(BASKETS)}

    def cheap(table):
        baskets = basketry.read(source, by="store", labels=table)
        return rows(baskets.itemsets(min_count=1, attributes=table, constraint="sum(price) < 9"))

    assert cheap("table:the facts") == cheap(facts) != []


def test_the_local_engine_respects_icebergs_deletes(session):
    marks = "TBLPROPERTIES ('format-version' = '2', 'write.delete.mode' = 'merge-on-read')"
    session.sql(f"CREATE TABLE ice.shop.returns USING iceberg {marks} AS {sales(DAYS)}")
    session.sql("DELETE FROM ice.shop.returns WHERE array_contains(items, 'd')")
    folder = folder_of(session, "ice.shop.returns")
    assert list(folder.glob("data/*deletes*"))
    left = bag(basket for spec in DAYS.values() for basket in baskets_of(spec) if "d" not in basket)
    assert contents(basketry.read(folder)) == contents(basketry.read(folder, engine="spark")) == left


def test_spark_reads_a_widened_delta_table_that_deltalake_cannot(session, tmp_path):
    table = f"delta.`{tmp_path}/wide`"
    widening = "TBLPROPERTIES ('delta.enableTypeWidening' = 'true')"
    session.sql(f"CREATE TABLE {table} USING delta {widening} AS SELECT * FROM VALUES (1, 7), (2, 7) AS t(sku, bill)")
    session.sql(f"ALTER TABLE {table} ALTER COLUMN sku TYPE BIGINT")
    shape = {"basket": "bill", "item": "sku"}
    assert "Spark reads such tables" in refusal(contents, basketry.read("wide", **shape))
    found = basketry.read("wide", **shape, labels="wide", engine="spark").pairs(min_count=1)
    assert [(row["a"], row["b"], row["a_label"]) for row in rows(found)] == [(1, 2, "7")]
