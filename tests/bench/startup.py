import subprocess
import sys

from tests.bench.harness import command, data, measure, verdict

MLXTEND = """
import sys
import pandas as pd
from mlxtend.frequent_patterns import fpgrowth
from mlxtend.preprocessing import TransactionEncoder

rows = [line.strip().split(",") for line in open(sys.argv[1])]
encoder = TransactionEncoder().fit(rows)
found = fpgrowth(pd.DataFrame(encoder.transform(rows), columns=encoder.columns_), 0.01, use_colnames=True)
print(found.to_json(orient="records", lines=True))
"""


def bench_small_file():
    path = data("baskets/groceries.csv")
    ours = command("itemsets", path, "--lines", "--kind", "all", "--min-support", 0.01)
    theirs = measure(lambda: subprocess.run([sys.executable, "-c", MLXTEND, path], capture_output=True, check=True))
    print(f"groceries at 1%: the command {ours.seconds:.2f} s, a script with pandas and mlxtend {theirs.seconds:.2f} s")
    verdict("share of its time", ours.seconds / theirs.seconds, at_most=0.6)
