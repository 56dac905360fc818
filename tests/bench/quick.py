"""Every question once, with no peer. With AGAINST=COMMIT in the environment, that commit is timed beside this tree."""

import json
import os
import statistics
import subprocess
import sys
from contextlib import ExitStack, contextmanager

from tests.bench.harness import REPEATS, ROOT, data, lake, scratch

_SHOP = "read(data / 'baskets/online_retail_by_day', basket='InvoiceNo', item='StockCode'{})"
SHOP, BY_COUNTRY = _SHOP.format(""), _SHOP.format(", by='Country'")
MONEY = _SHOP.format(", quantity='Quantity', value='Quantity * UnitPrice'")
RETAIL, CHESS, LAKE = "read(data / 'fimi/retail.dat')", "read(data / 'fimi/chess.dat')", "read(lake)"
CASES = {
    "profile": f"{RETAIL}.profile()",
    "pairs": f"{LAKE}.pairs(min_count=100)",
    "pairs by country": f"{BY_COUNTRY}.pairs(min_count=20)",
    "counts": f"{RETAIL}.counts()",
    "closed": f"{LAKE}.itemsets(min_count=100)",
    "closed, dense": f"{CHESS}.itemsets(min_count=1500)",
    "maximal": f"{RETAIL}.itemsets(min_count=3, kind='maximal')",
    "dpll": f"{CHESS}.itemsets(min_count=2200, solver='dpll')",
    "cdcl": f"{CHESS}.itemsets(min_count=2700, solver='cdcl')",
    "symmetries": f"{RETAIL}.symmetries()",
    "by value": f"{MONEY}.itemsets(top=100, measure='value')",
    "top": f"{RETAIL}.top(size=4)",
    "top, annealed": f"{SHOP}.top(size=4, sampler='anneal')",
    "rules": f"{SHOP}.rules(min_count=100, min_confidence=0.5)",
    "findings": f"{SHOP}.findings()",
    "compare": f"{BY_COUNTRY}.compare(base='United Kingdom', against='Germany')",
    "recommend": f"{SHOP}.recommend(min_count=200, min_confidence=0.5)",
    "related": f"{SHOP}.related()",
    "evaluate": _SHOP.format(", date_column='InvoiceDate'") + ".evaluate(split='2011-10-01')",
    "transversals": "read(data / 'hypergraphs/lose1600.dat').transversals()",
    "transversals, counted": "read(data / 'hypergraphs/lose6400.dat').transversals(count=True)",
    "transversals, sampled": "read(data / 'hypergraphs/lose3200.dat').transversals(sample=1000)",
    "cheapest": "read(data / 'covers/scp41.dat').transversals(cheapest=1, costs=data / 'covers/scp41.costs.csv')",
}
_WORKER = """
import json, pathlib, sys, time
from basketry import read
data, lake = map(pathlib.Path, sys.argv[1:])
for case in sys.stdin:
    began = time.perf_counter()
    try:
        result = eval(case)
        rows = result.count() if "count=True" in case else result.to_arrow().num_rows
    except Exception as error:
        rows = f"{type(error).__name__}: {error}"
    print(json.dumps([time.perf_counter() - began, rows]), flush=True)
"""


def exported(commit):
    """The folder with that commit's package."""
    git = ["git", "-C", ROOT]
    folder = scratch("commit_" + subprocess.check_output([*git, "rev-parse", "--short", commit], text=True).strip())
    if not folder.exists():
        packed = subprocess.check_output([*git, "archive", f"--prefix={folder.name}/", commit, "lib"])
        subprocess.run(["tar", "-x", "-C", folder.parent], input=packed, check=True)
    return folder / "lib"


@contextmanager
def worker(package):
    """A function that times a case in a process with that package, and gives the seconds and the number of rows."""
    call = [sys.executable, "-c", _WORKER, data(), lake(1_000_000)]
    environment = os.environ | {"PYTHONPATH": str(package)}
    with subprocess.Popen(call, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment) as process:

        def timed(case):
            print(case, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield timed


def bench_every_question():
    commits = os.environ.get("AGAINST", "").split()
    packages = {"now": ROOT / "lib"} | {commit: exported(commit) for commit in commits}
    with ExitStack() as stack:
        sides = {name: stack.enter_context(worker(package)) for name, package in packages.items()}
        for title, case in CASES.items():
            rows = {name: timed(case)[1] for name, timed in sides.items()}
            assert isinstance(rows["now"], int), f"{title}: {rows['now']}"
            able = [name for name in sides if isinstance(rows[name], int)]
            # The sides take turns, so that a slow spell of the machine falls on all of them.
            rounds = [{name: sides[name](case)[0] for name in able} for _ in range(REPEATS)]
            seconds = {name: statistics.median(times[name] for times in rounds) for name in able}
            line = f"{title}: {rows['now']:,} rows in {seconds['now']:.3f} s"
            for name in able[1:]:
                other = "" if rows[name] == rows["now"] else f", but {rows[name]:,} rows"
                line += f"; {name} takes {seconds[name] / seconds['now']:.2f} times as long{other}"
            print(line, flush=True)
