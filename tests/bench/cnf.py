from functools import partial

import basketry
from tests.bench._memory import peak_memory
from tests.bench.harness import data, measure, scratch, verdict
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


def bench_local():
    source, target = scratch("formula.cnf"), scratch("compressed.cnf")
    for name, make in FAMILIES.items():
        source.write_text(dimacs(make()))
        timing = measure(partial(basketry.compress_cnf, source, target, overwrite=True))
        before, after = timing.answer
        verdict(
            f"{name}, {before.clauses:,} clauses: {timing.answer.saving:.1%} of the literals and "
            f"{1 - after.bytes / before.bytes:.1%} of the bytes saved in {timing.seconds:.1f} s; peak GB:",
            peak_memory("compress-cnf", source, "--out", target, "--overwrite"),
            at_most=2,
        )
