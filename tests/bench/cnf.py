import time
from functools import partial

import numpy as np

from basketry.solvers.sat.dimacs import parse_cnf
from tests.bench._memory import peak_memory
from tests.bench.harness import data, scratch, verdict
from tests.oracles.cnf import dimacs, parities, pigeons, random_formula, unsharded


def encoding(name):
    return unsharded([line.split() for line in data(f"fimi/{name}.dat").read_text().splitlines()])


FAMILIES = {
    "unsharded chess": partial(encoding, "chess"),
    "unsharded mushroom": partial(encoding, "mushroom"),
    "pigeonhole, 126 holes": partial(pigeons, 126),
    "parity constraints of 8 variables": partial(parities, 8000, 8),
    "random 3-SAT": partial(random_formula, 1_000_000, 235_000, 3),
    "random 10-SAT": partial(random_formula, 1_000_000, 1500, 10),
}


def size(path):
    """Clauses, literals and bytes."""
    text = path.read_bytes()
    words = parse_cnf(text, path.name).clauses
    return np.array([(words == 0).sum(), (words != 0).sum(), len(text)])


def bench_local():
    """One run of the whole command."""
    source, target = scratch("formula.cnf"), scratch("compressed.cnf")
    for name, make in FAMILIES.items():
        source.write_text(dimacs(make()))
        began = time.perf_counter()
        peak = peak_memory("compress-cnf", source, "--out", target, "--overwrite")
        seconds, before = time.perf_counter() - began, size(source)
        _, literals, text = 1 - size(target) / before
        saved = f"{literals:.1%} of the literals and {text:.1%} of the bytes saved in {seconds:.1f} s"
        verdict(f"{name}, {before[0]:,} clauses: {saved}; peak GB:", peak, at_most=2)
