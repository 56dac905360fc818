"""One set for each orbit against the plain run, from the file's path to the listed rows."""

import random
from itertools import combinations, product

import basketry
from tests.bench.harness import data, measure, scratch, verdict


def interchangeable():
    """Three classes of eight items: each basket lacks one item of each."""
    return [[item for item in range(24) if item % 8 != gaps[item // 8]] for gaps in product(range(8), repeat=3)]


def copies():
    """Forty shops with the same dense baskets, each under its own item names."""
    rng = random.Random(0)
    shop = [rng.sample(range(30), 21) for _ in range(60)]
    return [[30 * copy + item for item in basket] for copy in range(40) for basket in shop]


def ring():
    """Every rotation of a few long baskets."""
    rng = random.Random(0)
    shapes = [rng.sample(range(211), 85) for _ in range(2)]
    return [[(item + turn) % 211 for item in shape] for shape in shapes for turn in range(211)]


def subsets():
    return combinations(range(22), 19)


def listed(path, **options):
    return sum(map(len, basketry.read(path).itemsets(**options).batches()))


def bench_orbits():
    cases = [
        (subsets, "closed", 1, 10),
        (interchangeable, "closed", 24, 10),
        (interchangeable, "all", 24, 10),
        (copies, "closed", 8, 10),
        (copies, "closed", 5, 10),
        (ring, "closed", 20, None),
    ]
    for make, kind, min_count, target in cases:
        path = scratch(f"symmetric_{make.__name__}.dat")
        path.write_text("".join(" ".join(map(str, basket)) + "\n" for basket in make()))
        options = {"path": path, "kind": kind, "min_count": min_count}
        ours = measure(lambda options=options: listed(**options, break_symmetry=True), warm=True)
        plain = measure(lambda options=options: listed(**options))
        lake, options = basketry.read(path), {"kind": kind, "min_count": min_count}
        assert lake.itemsets(**options, expand=lake.itemsets(**options, break_symmetry=True)).count() == plain.answer
        sides = f"{ours.answer:,} sets in {ours.seconds:.3f} s; plain {plain.answer:,} in {plain.seconds:.3f} s"
        verdict(
            f"{make.__name__}, {kind} at {min_count}: {sides}; ratio", plain.seconds / ours.seconds, at_least=target
        )


def bench_finding():
    for name in ("retail", "mushroom", "connect"):
        path = data(f"fimi/{name}.dat")
        timing = measure(lambda path=path: basketry.read(path).symmetries().details["symmetries"], warm=True)
        print(f"{name}: {timing.answer} symmetries in {timing.seconds:.3f} s")
