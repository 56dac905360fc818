"""The calls that the manual pairs with mlxtend's and MLlib's give the same answers."""

import pandas as pd
import pytest

import basketry
from tests.support.baskets import baskets_of

BASKETS = baskets_of("abc*5 bd*3 cde*4 ab*2 ace e")
SUPPORT, CONFIDENCE = 0.15, 0.55


def sets(frame, *columns):
    return set(zip(*(map(frozenset, frame[column]) for column in columns), strict=True))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_mlxtend():
    patterns = pytest.importorskip("mlxtend.frequent_patterns")
    encoder = pytest.importorskip("mlxtend.preprocessing").TransactionEncoder()
    one_hot, baskets = pd.DataFrame(encoder.fit_transform(BASKETS), columns=encoder.columns_), basketry.read(BASKETS)
    calls = [(name, "all", most) for name in ("apriori", "fpgrowth", "hmine") for most in (None, 2)]
    for name, kind, most in [*calls, ("fpmax", "maximal", None)]:
        theirs = getattr(patterns, name)(one_hot, min_support=SUPPORT, use_colnames=True, max_len=most)
        ours = baskets.itemsets(kind=kind, min_support=SUPPORT, max_size=most).to_pandas()
        assert sets(ours, "items") == sets(theirs, "itemsets")
    frequent = patterns.apriori(one_hot, SUPPORT, use_colnames=True)
    theirs = patterns.association_rules(frequent, metric="lift", min_threshold=1.1)
    for rules, options in (
        (theirs, {}),
        (theirs[theirs["consequents"] == {"a"}], {"consequent": "a", "max_consequent": 1}),
        (theirs.nlargest(2, "lift"), {"top": 2, "measure": "lift"}),
    ):
        ours = baskets.rules(min_support=SUPPORT, min_confidence=0, min_lift=1.1, all_rules=True, **options).to_pandas()
        assert sets(ours, "antecedent", "consequent") == sets(rules, "antecedents", "consequents") != set()


@pytest.mark.spark
def test_mllib(spark):
    from pyspark.ml.fpm import FPGrowth

    def rows(frame, *columns):
        cells = frame.select(*columns).collect()
        return {tuple(frozenset(c) if isinstance(c, list) else round(c, 9) for c in row) for row in cells}

    frame = spark.createDataFrame(list(enumerate(BASKETS)), "id long, items array<string>")
    model = FPGrowth(itemsCol="items", minSupport=SUPPORT, minConfidence=CONFIDENCE).fit(frame)
    baskets = basketry.read(frame, items="items")
    itemsets = baskets.itemsets(kind="all", min_support=SUPPORT).to_spark()
    assert rows(itemsets, "items", "count") == rows(model.freqItemsets, "items", "freq")
    rules = baskets.rules(min_support=SUPPORT, min_confidence=CONFIDENCE, all_rules=True, max_consequent=1).keep()
    assert rows(rules.to_spark(), *model.associationRules.columns) == rows(model.associationRules, "*")
    ours = basketry.read(frame, basket="id").recommend(rules=rules, k=9).to_pandas()
    theirs = {(row.id, item) for row in model.transform(frame).collect() for item in row.prediction}
    assert set(zip(ours["id"], ours["item"], strict=True)) == theirs != set()
