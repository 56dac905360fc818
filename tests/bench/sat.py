import re
import time
from decimal import Decimal
from functools import partial

import numpy as np
import pyarrow as pa

import basketry
from basketry.solvers.sat.dpll import BRANCHINGS
from tests.bench.harness import Timing, command, compare, data, measure, program, scratch, verdict

SOLVERS = {
    "search": {"solver": "search"},
    **{f"dpll {name}": {"solver": "dpll", "branching": name} for name in BRANCHINGS},
    "cdcl": {"solver": "cdcl"},
}
GIVE_UP = 3
"""A solver is not tried at lower thresholds once it takes this many seconds."""


def closed(path, min_count, **options):
    return basketry.read(path).itemsets(min_count=min_count, **options).count()


def satchuim(path, min_count):
    """It mines by utility. An extra item in every basket, worth more than all the rest, turns that into a count."""
    baskets = [sorted({int(item) + 1 for item in line.split()}) for line in path.read_text().splitlines()]
    extra, worth = max(map(max, baskets)) + 1, min_count * max(map(len, baskets))
    rows = ([*basket, extra, -1, len(basket) + worth, -1, *[1] * len(basket), worth, 0] for basket in baskets)
    utilities = scratch(f"{path.stem}.utilities")
    utilities.write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))
    timing = program("SATCHUIM", f"-minutil={min_count * worth}", "-closed=1", utilities)
    if timing and timing.finished:
        timing.answer = int(re.search(r"#patterns\D*(\d+)", timing.answer)[1]) - 1
    return timing


def bench_dpll():
    for name, min_count in (("retail", 10), ("chess", 1500)):
        path = data(f"fimi/{name}.dat")
        compare(
            f"dpll on one core, {name} at {min_count}",
            measure(partial(closed, path, min_count, solver="dpll", threads=1), warm=True),
            {"SATCHUIM": satchuim(path, min_count)},
            target=2,
            whole=command("itemsets", path, "--min-count", min_count, "--solver", "dpll", "--count", "--threads", 1),
        )
    details = basketry.read(data("fimi/retail.dat")).itemsets(min_count=10, solver="dpll").details
    verdict("retail at 10, millions of clauses:", details["clauses"] / 1e6, at_most=30)


def bench_constraints():
    for name, min_count, budget in (("chess", 1000, 15), ("retail", 2, 3), ("mushroom", 5, 10)):
        path = data(f"fimi/{name}.dat")
        items = sorted(set(path.read_text().split()))
        cents = np.random.default_rng(0).integers(50, 1000, len(items))
        prices = pa.table({"item": items, "price": [Decimal(int(each)) / 100 for each in cents]})
        for solver in ("auto", "dpll"):
            mine = partial(listed, path, min_count=min_count, solver=solver)
            compare(
                f"sum(price) <= {budget}, {solver}, {name} at {min_count}",
                measure(partial(mine, constraint=f"sum(price) <= {budget}", attributes=prices), warm=True),
                {"filtering": measure(partial(mine, partial(affordable, prices["item"], cents, 100 * budget)))},
                target=5,
            )


def listed(path, count=len, **options):
    return sum(map(count, basketry.read(path).itemsets(**options).batches()))


def affordable(items, cents, most, batch):
    from pyarrow import compute

    places = compute.index_in(batch["items"].flatten(), value_set=items).to_numpy()
    starts = batch["items"].offsets.to_numpy()
    return int((np.add.reduceat(cents[places], starts[:-1] - starts[0]) <= most).sum())


def bench_solvers():
    """Closed sets by every solver, on one thread, over a range of thresholds."""
    ranges = {"retail": (100, 30, 10), "chess": (2500, 2000, 1500, 1000), "mushroom": (1000, 300, 50, 5)}
    for name, thresholds in ranges.items():
        baskets, solvers = basketry.read(data(f"fimi/{name}.dat"), threads=1), dict(SOLVERS)
        for options in solvers.values():  # This reads the file and loads the kernels.
            once(baskets, min_count=thresholds[0], **options)
        for min_count in thresholds:
            timings = {label: once(baskets, min_count=min_count, **options) for label, options in solvers.items()}
            (answer,) = {timing.answer for timing in timings.values()}
            times = "; ".join(f"{label} {timing.seconds:.3f} s" for label, timing in timings.items())
            print(f"{name} at {min_count}, {answer:,} sets: {times}", flush=True)
            solvers = {label: options for label, options in solvers.items() if timings[label].seconds < GIVE_UP}


def once(baskets, **options):
    began = time.perf_counter()
    answer = baskets.itemsets(**options).count()
    return Timing(time.perf_counter() - began, answer)
