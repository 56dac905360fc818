import csv

import basketry
from tests.bench.harness import Unavailable, command, compare, data, flags, measure, scratch, spark
from tests.support.baskets import public_input

CASES = (("baskets/groceries.csv", 3, 0.3), ("baskets/online_retail_by_day", 60, 0.5))
"""Thresholds that give some hundreds of thousands of rules."""
FEW = "baskets/groceries.csv", 10, 0.5


def peer_baskets(name):
    """The baskets as a peer's user would read them."""
    source, options = public_input(data(), name)
    if options.get("lines"):
        with source.open() as file:
            return [[item for item in row if item] for row in csv.reader(file)]
    import duckdb

    query = f"SELECT list(DISTINCT StockCode) FROM read_csv('{source}/*', all_varchar = true) GROUP BY InvoiceNo"
    return [basket for (basket,) in duckdb.connect().sql(query).fetchall()]


def ours(name, min_count, min_confidence, threads=None, **more):
    source, options = public_input(data(), name)
    baskets = basketry.read(source, threads=threads, **options)
    return baskets.rules(min_count=min_count, min_confidence=min_confidence, all_rules=True, **more).to_arrow().num_rows


def pyfim(name, min_count, min_confidence):
    """Its rules have one item on the right. Mode "o" puts the threshold on both sides together."""
    import fim

    limits = {"supp": -min_count, "conf": 100 * min_confidence - 1e-9, "zmin": 2}
    return len(fim.fpgrowth(peer_baskets(name), target="r", report="ascl", mode="o", **limits))


def mlxtend(name, min_count, min_confidence):
    import pandas as pd
    from mlxtend.frequent_patterns import association_rules, fpgrowth
    from mlxtend.preprocessing import TransactionEncoder

    baskets, encoder = peer_baskets(name), TransactionEncoder()
    frame = pd.DataFrame(encoder.fit_transform(baskets), columns=encoder.columns_)
    sets = fpgrowth(frame, (min_count - 0.5) / len(baskets), use_colnames=True)
    return len(association_rules(sets, len(baskets), min_threshold=min_confidence - 1e-9))


def against(peer, target, cases, **more):
    for case in cases:
        name, min_count, min_confidence = case
        try:
            theirs = measure(lambda case=case: peer(*case))
        except ModuleNotFoundError as missing:
            raise Unavailable(f"{missing.name} is not installed") from missing
        source, options = public_input(data(), name)
        given = options | {"min_count": min_count, "min_confidence": min_confidence, "all_rules": True} | more
        compare(
            f"{name} at {min_count}, {theirs.answer:,} rules",
            measure(lambda case=case: ours(*case, **more), warm=True),
            {peer.__name__: theirs},
            target,
            one_thread=measure(lambda case=case: ours(*case, threads=1, **more)),
            whole=command("rules", source, *flags(given)),
        )


def bench_pyfim():
    against(pyfim, 3, (FEW, *CASES), max_consequent=1)


def bench_mlxtend():
    against(mlxtend, 50, CASES)


def bench_recommend_on_spark():
    """Both sides apply MLlib's own rules, and give every item that a basket's rules offer."""
    from pyspark.ml.fpm import FPGrowth
    from pyspark.sql import functions as sf

    session, path = spark(), str(scratch("recommend_baskets"))
    rows = list(enumerate(map(str.split, data("fimi/T10I4D100K.dat").read_text().splitlines())))
    session.createDataFrame(rows, "id long, items array<string>").write.mode("overwrite").parquet(path)
    model = FPGrowth(minSupport=69.5 / len(rows), minConfidence=0.5).fit(session.read.parquet(path))
    rules = model.associationRules.cache()

    carts = session.read.parquet(path).where("id % 5 = 0")

    def theirs():
        return model.transform(carts).agg(sf.sum(sf.size("prediction"))).first()[0]

    def every_offer():
        return basketry.read(carts, basket="id").recommend(rules=rules, k=10_000).count()

    case = f"{carts.count():,} baskets, {rules.count():,} rules"
    compare(case, measure(every_offer, warm=True), {"MLlib": measure(theirs)}, 10)
