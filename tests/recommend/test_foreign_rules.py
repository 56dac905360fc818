"""Tables of rules in the forms of mlxtend and of MLlib."""

import pandas as pd
import pytest

import basketry

RULES = [
    (["green tea", "o'jam"], ["milk"], 0.9, 3.0),
    (["milk"], ["egg", "ham, raw"], 0.5, 2.0),
    (["egg"], ["milk"], 0.7, 1.5),
]
CARTS = [["green tea", "o'jam", "egg"], ["milk"], ["egg"]]
EXPECTED = [("egg", 0.5), ("ham, raw", 0.5), ("milk", 0.7), ("milk", 0.9)]


def offered(rules, read=basketry.read, carts=CARTS, **options):
    rows = read(carts).recommend(rules=rules, **options).to_arrow().to_pylist()
    return sorted((row["item"], row["score"]) for row in rows)


def as_mlxtend(rules):
    rows = [(frozenset(x), frozenset(y), 0.2, 0.3, 0.1, *measures, float("inf")) for x, y, *measures in rules]
    supports = ["antecedent support", "consequent support", "support"]
    columns = ["antecedents", "consequents", *supports, "confidence", "lift", "conviction"]
    return pd.DataFrame(rows, [7 * k + 2 for k in range(len(rows))], columns)


def test_mlxtends_form(tmp_path):
    frame, sides = as_mlxtend(RULES), ("antecedents", "consequents")
    frame.to_csv(tmp_path / "indexed.csv")
    frame.to_csv(tmp_path / "plain.csv", index=False)
    frame.assign(**{side: frame[side].map(list) for side in sides}).to_parquet(tmp_path / "lists.parquet")
    frame.astype(dict.fromkeys(sides, str)).to_parquet(tmp_path / "text.parquet")
    for source in (frame, *tmp_path.iterdir()):
        assert offered(source) == EXPECTED, source
        assert offered(source, rules_where="lift > 2", measure="lift") == [("milk", 3.0)], source
    assert offered(frame[frame.lift > 9]) == []


def test_items_that_are_numbers(tmp_path):
    frame = as_mlxtend([([1, 20], [3], 0.9, 3.0)])
    frame.to_csv(tmp_path / "rules.csv")
    for source in (frame, tmp_path / "rules.csv"):
        assert offered(source, carts=[[1, 20]]) == [(3, 0.9)]


def test_items_that_were_joined_into_plain_text_are_refused():
    with pytest.raises(basketry.InputError, match="must hold lists"):
        offered({"antecedents": ["egg, ham"], "consequents": ["milk"], "confidence": [1.0]})


def test_mllibs_form_as_saved_through_pandas(tmp_path):
    frame = pd.DataFrame(RULES, columns=["antecedent", "consequent", "confidence", "lift"])
    frame.to_parquet(tmp_path / "rules.parquet")
    frame.to_csv(tmp_path / "lists.csv")
    pd.read_parquet(tmp_path / "rules.parquet").to_csv(tmp_path / "arrays.csv")
    for source in tmp_path.iterdir():
        assert offered(source) == EXPECTED, source


@pytest.mark.spark
def test_mllibs_own_rules(spark, tmp_path):
    from pyspark.ml.fpm import FPGrowth

    sales = spark.createDataFrame([(["green tea", "milk"],)] * 3 + [(["green tea"],)], ["items"]).coalesce(1)
    rules = FPGrowth(minSupport=0.5, minConfidence=0.5).fit(sales).associationRules
    rules.write.parquet(str(tmp_path / "parquet"))
    printed = rules.withColumns({side: rules[side].cast("string") for side in ("antecedent", "consequent")})
    printed.write.csv(str(tmp_path / "csv"), header=True)
    for source in (rules, *tmp_path.iterdir()):
        assert offered(source, carts=[["green tea"]]) == [("milk", 0.75)], source
