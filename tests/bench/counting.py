"""`transversals --count` against HTC-BDD and Graphillion.

A peer is stopped once it has clearly lost. To time an earlier version too, set BASKETRY_BEFORE to its `lib` folder.
"""

import os
import random
import re
import sys
from functools import partial
from importlib.util import find_spec

import basketry
from tests.bench.harness import Timing, compare, data, mean_ratio, measure, program, verdict
from tests.bench.transversals import ALLOWANCE, files, read_edges, written
from tests.transversals import cases

PATIENCE = 1.5
GRAPHILLION = """
import sys, time
from graphillion import setset
began = time.perf_counter()
edges = [set(map(int, line.split())) for line in open(sys.argv[1])]
setset.set_universe(sorted(set().union(*edges)))
print(setset(edges).hitting().minimal().len(), time.perf_counter() - began)
"""
BEFORE = """
import sys
sys.path.insert(0, sys.argv[1])
import basketry, statistics, timeit
for path in sys.argv[2:]:
    count = lambda: basketry.read(path).transversals(count=True).count()
    print(count(), statistics.median(timeit.repeat(count, number=1, repeat=3)))
"""
FAMILIES = {
    "path": partial(cases.path, 1000),
    "tree": partial(cases.random_tree, random.Random(0), 1000),
    "grid": partial(cases.grid, 20, 8),
}


def ours(path):
    return measure(lambda: basketry.read(path).transversals(count=True).count(), warm=True)


def htcbdd(path, timeout):
    """It reads only sorted lines of vertices from 1 up."""
    shift = 1 - min(1, *map(min, read_edges(path)))
    tidy = written(f"{path.stem}_from_1", lambda: ([v + shift for v in edge] for edge in read_edges(path)))
    timing = program("htcbdd", tidy, timeout=timeout)
    if timing and timing.finished:
        timing.answer = int(re.findall(r"#sets\s+(\d+)", timing.answer)[-1])
    return timing


def graphillion(path, timeout):
    """Its time leaves out starting Python."""
    if not find_spec("graphillion"):
        print("  (graphillion cannot be imported, so it is left out)")
        return None
    timing = program(sys.executable, "-c", GRAPHILLION, path, timeout=timeout)
    found = timing.finished and re.fullmatch(r"(\d+) (\S+)\n", timing.answer)
    return Timing(float(found[2]), int(found[1])) if found else None if timing.finished else timing


def against_peers(answers, **peers):
    ratios = []
    for path, answer in answers.items():
        own = ours(path)
        assert answer in (None, own.answer), f"{path.stem}: we gave {own.answer}, not {answer}"
        timings = {name: peer(path, PATIENCE + own.seconds) for name, peer in peers.items()}
        ratios.append(ratio := compare(path.stem, own, timings))
        if ratio and ratio < 1:
            verdict("  seconds behind", own.seconds * (1 - ratio), at_most=ALLOWANCE)
    mean_ratio("counting, at least", ratios, 2)


def bench_public_files():
    against_peers(files() | {data("faulttrees/baobab1.dat"): None}, **{"HTC-BDD": htcbdd, "Graphillion": graphillion})


def bench_sparse_families():
    """HTC-BDD is left out, since its count is not exact past 64 bits."""
    against_peers({written(*family): None for family in FAMILIES.items()}, Graphillion=graphillion)


def bench_before():
    if not (earlier := os.environ.get("BASKETRY_BEFORE")):
        print("skipped: set BASKETRY_BEFORE to the lib folder of an earlier version")
        return
    lines = re.findall(r"^(\d+) (\S+)$", program(sys.executable, "-c", BEFORE, earlier, *files()).answer, re.MULTILINE)
    for path, (answer, seconds) in zip(files(), lines, strict=True):
        compare(path.stem, ours(path), {"before": Timing(float(seconds), int(answer))})
