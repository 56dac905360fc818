"""PAMI needs many packages, so it lives in an environment of its own: BASKETRY_PAMI_PYTHON names that one's Python."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

import basketry
from tests.bench.harness import Timing, command, compare, data, flags, measure, scratch

MIN_COUNTS = 1000, 200
PATIENCE = 20
MINERS = "PUFGrowth", "CUFPTree", "TubeP", "TubeS", "UFGrowth", "UVECLAT"
LONG = {"basket": "basket", "item": "item", "probability": "p"}


def inputs():
    """Retail with seeded probabilities: as a long table, and in each of PAMI's two layouts."""
    baskets = [line.split() for line in data("fimi/retail.dat").read_text().splitlines()]
    rng = np.random.default_rng(0)
    chances = [(rng.integers(1, 101, len(basket)) / 100).tolist() for basket in baskets]
    both = list(zip(baskets, chances, strict=True))
    long, split, paired = (scratch(f"uncertain_retail{end}") for end in (".parquet", "_split.txt", "_paired.txt"))
    rows = [(k, int(item), p) for k, own in enumerate(both) for item, p in zip(*own, strict=True)]
    parquet.write_table(pa.table(list(zip(*rows, strict=True)), list(LONG.values())), long)
    split.write_text("".join("\t".join(items) + ":" + "\t".join(map(str, ps)) + "\n" for items, ps in both))
    paired.write_text("".join("\t".join(map("{}({})".format, *own)) + "\n" for own in both))
    return long, split, paired


def ours(path, min_count, **options):
    return basketry.read(path, **LONG, **options).itemsets(kind="all", min_count=min_count).to_arrow()


def rounded(sets):
    return {tuple(sorted(map(int, items))): round(count, 3) for items, count in sets}


def pami(python, miner, path, min_count, answer, patience):
    """The miner's time, from the path to the answer, unless it fails or is wrong."""
    call = [python, Path(__file__).with_name("_pami.py"), miner, path, str(min_count)]
    try:
        done = subprocess.run(call, capture_output=True, text=True, timeout=patience, check=False)
    except subprocess.TimeoutExpired:
        return Timing(patience, finished=False)
    if done.returncode:
        print(f"  ({miner} fails: {done.stderr.strip().splitlines()[-1]})")
        return None
    seconds, sets = json.loads(done.stdout.splitlines()[-1])
    theirs = rounded(sets)
    if theirs.keys() != answer.keys() or any(abs(theirs[own] - answer[own]) > 0.01 for own in answer):
        print(f"  ({miner} is wrong in {seconds:.1f} s: {len(theirs)} sets, where there are {len(answer)})")
        return None
    return Timing(seconds, len(theirs))


def bench_retail():
    paths = inputs()
    for min_count in MIN_COUNTS:
        case(min_count, *paths)


def case(min_count, long, split, paired):
    timing = measure(lambda: ours(long, min_count), warm=True)
    answer = rounded(zip(*(timing.answer[name].to_pylist() for name in ("items", "expected_count")), strict=True))
    python, peers = os.environ.get("BASKETRY_PAMI_PYTHON", sys.executable), {}
    if subprocess.run([python, "-c", "import PAMI"], capture_output=True, check=False).returncode:
        print("  (PAMI is left out: install it apart, and set BASKETRY_PAMI_PYTHON to that environment's python)")
    else:
        for miner in MINERS:
            patience = min([PATIENCE, *(peer.seconds + 2 for peer in peers.values() if peer and peer.finished)])
            peers[miner] = pami(python, miner, paired if miner == "CUFPTree" else split, min_count, answer, patience)
    compare(
        f"retail at {min_count}, {len(answer)} sets",
        Timing(timing.seconds, len(answer)),
        peers,
        target=20,
        one_thread=measure(lambda: ours(long, min_count, threads=1)),
        whole=command("itemsets", long, *flags(LONG | {"kind": "all", "min_count": min_count})),
    )
