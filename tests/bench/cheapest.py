"""The cheapest set, against a plain call of HiGHS and the winner of PACE 2025's exact track for hitting sets."""

import csv
import shutil
import subprocess

import numpy as np
from scipy.optimize import LinearConstraint, milp
from scipy.sparse import csr_array

import basketry
from tests.bench.harness import SLOW_PEER, Timing, command, compare, data, mean_ratio, measure, scratch, verdict

PLAIN_SECONDS = 40
PACE_SECONDS, PACE_PEER_SECONDS = 20, 15
"""The target for the PACE files is a minute. What is not found sooner is given that long."""


def optima(suffix):
    with data("answers.tsv").open() as answers:
        rows = [row for row in csv.DictReader(answers, delimiter="\t") if row["question"] == "cheapest"]
    return {data(row["file"]): int(row["answer"]) for row in rows if row["file"].endswith(suffix)}


def ours(path, **options):
    (row,) = basketry.read(path).transversals(cheapest=1, **options).to_arrow().to_pylist()
    return row


def plain_highs(path):
    """The time is that of the call alone, with the files already read."""
    items, costs = np.loadtxt(path.with_suffix(".costs.csv"), np.int64, delimiter=",", skiprows=1).T
    edges = [np.array(line.split(), np.int64) for line in path.read_text().splitlines()]
    order, offsets = np.argsort(items), np.cumsum([0, *map(len, edges)])
    columns = order[np.searchsorted(items[order], np.concatenate(edges))]
    hits = LinearConstraint(csr_array((np.ones(len(columns)), columns, offsets), (len(edges), len(items))), lb=1)
    options = {"mip_rel_gap": 0, "time_limit": PLAIN_SECONDS}
    timing = measure(lambda: milp(costs, constraints=hits, integrality=1, bounds=(0, 1), options=options), slow=1)
    return Timing(timing.seconds, timing.answer.success and round(timing.answer.fun), timing.answer.success)


def against_highs(path, optimum=None):
    costs = path.with_suffix(".costs.csv")
    timing = measure(lambda: ours(path, costs=costs, timeout=120), slow=SLOW_PEER)
    assert timing.answer["proven"] and optimum in (None, timing.answer["cost"]), path.name
    whole = command("transversals", path, "--cheapest", 1, "--costs", costs) if timing.seconds < 1 else None
    return compare(path.stem, Timing(timing.seconds, timing.answer["cost"]), {"HiGHS": plain_highs(path)}, whole=whole)


def written(name, hits, costs):
    path = scratch(f"{name}.dat")
    path.write_text("".join(" ".join(map(str, np.flatnonzero(edge))) + "\n" for edge in hits))
    path.with_suffix(".costs.csv").write_text("item,cost\n" + "".join(f"{v},{c}\n" for v, c in enumerate(costs)))
    return path


def drawn():
    """Random covers with costs up to 100, and crew schedules: duties of trips close in time, costing 1 or 2."""
    rng = np.random.default_rng(1)
    for edges, vertices, density in [(200, 2000, 0.02), (200, 1000, 0.05), (300, 3000, 0.02), (300, 3000, 0.05)]:
        hits = rng.random((edges, vertices)) < density
        yield written(f"random_{edges}_{vertices}_{density * 100:.0f}", hits, rng.integers(1, 101, vertices))
    trips, duties, window = 300, 15_000, 60
    hits, ease = np.zeros((trips, duties), bool), rng.random(trips) ** 3 + 0.01
    for duty, first in enumerate(rng.integers(trips - window + 1, size=duties)):
        odds = ease[first : first + window]
        hits[first + rng.choice(window, rng.integers(2, 9), replace=False, p=odds / odds.sum()), duty] = True
    yield written(f"crews_{trips}_{duties}", hits[hits.any(axis=1)], rng.choice([1, 2], duties, p=[0.05, 0.95]))


def warm_up():
    ours(data("covers/scp61.dat"), costs=data("covers/scp61.costs.csv"))


def bench_or_library():
    warm_up()
    mean_ratio("OR-Library", [against_highs(path, optimum) for path, optimum in optima(".dat").items()], 2)


def bench_drawn():
    warm_up()
    mean_ratio("newly drawn", list(map(against_highs, drawn())), 2)


def pace_winner(path):
    if not shutil.which("uzl_hs"):
        return "is not on PATH"

    def run():
        with path.open() as text:
            return subprocess.run("uzl_hs", stdin=text, capture_output=True, timeout=PACE_PEER_SECONDS, check=True)

    try:
        return f"proves it in {measure(run, slow=1).seconds:.1f} s"
    except subprocess.TimeoutExpired:
        return f"has no answer after {PACE_PEER_SECONDS} s"


def bench_pace():
    warm_up()
    for path, optimum in optima(".hgr").items():
        for seconds in (PACE_SECONDS, 60):
            timing = measure(lambda path=path, seconds=seconds: ours(path, timeout=seconds), slow=1)
            if timing.answer["cost"] == optimum:
                break
        cost, bound, proven = (timing.answer[name] for name in ("cost", "lower_bound", "proven"))
        state = "proved" if proven else f"not proved (at least {bound:.0f})"
        case = f"{path.stem}: {cost:.0f}, {state} in {timing.seconds:.1f} s; the PACE winner {pace_winner(path)}"
        verdict(f"{case}; above the optimum by", cost - optimum, at_most=0)


def bench_coverage():
    sold = {"basket": "InvoiceNo", "item": "StockCode", "where": "Quantity > 0"}
    baskets = basketry.read(data("baskets/online_retail_by_day"), **sold)
    for options in ({"coverage": 0.1}, {"coverage": 0.9}, {"coverage": 1}, {"curve": True}):
        timing = measure(lambda options=options: baskets.transversals(cheapest=1, **options).to_arrow(), slow=1)
        sizes, bounds = (timing.answer[name].to_pylist() for name in ("size", "lower_bound"))
        print(f"Online Retail, {options}: {sizes} items, at least {list(map(round, bounds))}, {timing.seconds:.2f} s")
