"""Transversals against SHD.

*Visiting* finds every answer by search and counts it, as SHD does without an output file: no components or twins
are factored out. *Writing* builds the rows too, ours as Parquet and SHD's as text.
"""

import random
from functools import cache, partial
from itertools import combinations

import numpy as np

import basketry
from basketry.core.model.run import Run
from basketry.transversals import counting
from basketry.transversals.criteria import representativeness
from basketry.transversals.sampling import estimate, neighbours
from basketry.transversals.simplify import hypergraph_of
from basketry.transversals.tree import Tree
from tests.bench._memory import peak_memory
from tests.bench.harness import command, compare, data, lake, mean_ratio, measure, program, scratch, verdict
from tests.support.baskets import known_answers
from tests.transversals import cases

PEER_TIMEOUT = 20
ALLOWANCE = 0.02


def files(*prefixes):
    """The public hypergraphs, and how many answers each has."""
    known = {data(name): answer for name, _, _, answer in known_answers(data(), "transversals")}
    return {path: answer for path, answer in known.items() if path.name.startswith(prefixes or "")}


def read_edges(path):
    return [list(map(int, line.split())) for line in path.read_text().splitlines()]


def written(name, edges):
    path = scratch(f"hypergraph_{name}.dat")
    if not path.exists():
        path.write_text("".join(" ".join(map(str, sorted(edge))) + "\n" for edge in edges()))
    return path


def complements(name, min_count):
    """The complements of a file's maximal frequent itemsets."""
    rows = basketry.read(data(name)).itemsets(kind="maximal", min_count=min_count).to_arrow()["items"].to_pylist()
    sets = sorted(sorted(map(int, items)) for items in rows)
    every = set().union(*sets)
    return (every.difference(items) for items in sets)


def random_graph(vertices, density):
    rng = random.Random(0)
    return (pair for pair in combinations(range(vertices), 2) if rng.random() < density)


def self_dual_threshold(n):
    """SDTH: the threshold graph and its dual, each with a new vertex, and the edge of those two."""
    graph = [[i, j] for j in range(2, n + 1, 2) for i in range(1, j)]
    dual = [[*range(1, 2 * k), *range(2 * k + 2, n + 1, 2)] for k in range(1, n // 2 + 1)] + [[*range(2, n + 1, 2)]]
    return [[*edge, n + 1] for edge in graph] + [[*edge, n + 2] for edge in dual] + [[n + 1, n + 2]]


FAMILIES = {
    "dense_random": partial(cases.random_edges, 0, 200, 1500, 180),
    "dense_retail": lambda: complements("fimi/retail.dat", 60),
    "dense_mushroom": lambda: complements("fimi/mushroom.dat", 20),
    "sparse_threshold": lambda: ([i, j] for j in range(2, 1201, 2) for i in range(1, j)),
    "sparse_self_dual": lambda: self_dual_threshold(800),
    "sparse_triples": partial(cases.random_edges, 0, 44, 400, 3),
    "long_graph": lambda: random_graph(300, 0.55),
    "long_path": partial(cases.path, 60),
    "long_pairs": partial(cases.pairs, 25),
}


@cache
def shd(path, *output, timeout=PEER_TIMEOUT):
    """The better of SHD's two modes. The second gets no longer than the first took."""
    best = None
    for mode in ("D", "0"):
        timing = program("shd", mode, path, *output, timeout=best.seconds + 0.2 if best else timeout)
        if timing and timing.finished:
            timing.answer = int(timing.answer.split()[0])
        best = timing if timing and (not best or timing.seconds < best.seconds) else best
    return best


def visit(path, **options):
    lake, run = basketry.read(path, **options).lake, Run()
    tree = Tree.of(hypergraph_of(lake, run, canonical=False))
    return counting.by_search(lake.engine, {0: (tree, None)}, run)[0].total()


def against_shd(paths, peer_of, mean_target=None):
    ratios = []
    for path in paths:
        ours, peer = measure(partial(visit, path), warm=True), peer_of(path)
        slow = peer and peer.seconds >= 1
        alone = measure(partial(visit, path, threads=1))
        ratio = compare(path.stem, ours, {"SHD": peer}, 2 if slow else None, one_thread=alone)
        if slow:
            ratios.append(ratio)
        elif peer:
            verdict("  seconds behind SHD", ours.seconds - peer.seconds, at_most=ALLOWANCE)
    mean_ratio("where SHD needs a second", ratios, mean_target)


def bench_visiting():
    against_shd(files(), shd, 10)


def bench_visiting_other_families():
    against_shd((written(*family) for family in FAMILIES.items()), partial(shd, timeout=PEER_TIMEOUT // 2))


def bench_writing():
    target = scratch("transversals.parquet")
    target.unlink(missing_ok=True)

    def write(path):
        result = basketry.read(path).transversals()
        result.write(target, overwrite=True)
        return result.count()

    for path in files("lose3200", "p8_1000", "matching"):
        ours, peer = measure(partial(write, path), warm=True), shd(path, scratch("transversals.txt"))
        compare(path.stem, ours, {"SHD": peer}, whole=command("transversals", path, "--out", target, "--overwrite"))
    peak = peak_memory("transversals", *files("p8_32000"), "--out", target, "--overwrite")
    verdict("16 million sets to Parquet, peak GB", peak, at_most=1)


def shares(result, labels):
    """The share of a result's sets that have each size, and that hold each item."""
    sizes, items = np.zeros(len(labels) + 1), np.zeros(len(labels))
    for batch in result.batches():
        sizes += np.bincount(batch["size"].to_numpy(), minlength=len(sizes))
        held = batch["items"].flatten().dictionary_encode()
        items[labels.find(held.dictionary)] += np.bincount(held.indices.to_numpy())
    return sizes / sizes.sum(), items / sizes.sum()


def bench_uniform():
    for path in files():
        baskets = basketry.read(path)
        whole = shares(baskets.transversals(), baskets.lake.items)
        sizes, items = shares(baskets.transversals(sample=10_000, method="uniform"), baskets.lake.items)
        verdict(f"{path.stem}: size distance", abs(sizes - whole[0]).sum() / 2, at_most=0.03)
        verdict(f"{path.stem}: item distance", abs(items - whole[1]).max(), at_most=0.03)
    for path in files("lose6400", "p8_32000"):
        ours = measure(lambda: len(basketry.read(path).transversals(sample=10_000).to_arrow()))  # noqa: B023
        if peer := shd(path):
            verdict(
                f"{path.stem}: {ours.seconds:.2f} s; share of SHD's listing", ours.seconds / peer.seconds, at_most=0.2
            )


def bench_estimates():
    """`--estimate` counts a cheap tree exactly. Here that is left to trees that the walks would cover anyway."""
    chain = {written("long_path", FAMILIES["long_path"]): cases.path_answers(60)}
    for path, truth in (files("p8_32000", "SDFP37") | chain).items():
        lake, errors, covered = basketry.read(path).lake, [], 0
        graph = hypergraph_of(lake, Run(), canonical=True)
        for run in (runs := [Run(seed) for seed in range(100)]):
            errors.append(
                abs(estimate.estimate(lake.engine, graph, run, estimate.GOAL._replace(whole_tree_work=0)) / truth - 1)
            )
            covered += run.details["interval"][0] <= truth <= run.details["interval"][1]
        exact = sum(run.status == "complete" for run in runs)
        verdict(f"{path.stem} ({exact} of 100 exact): worst error", max(errors), at_most=0.05)
        verdict(f"{path.stem}: intervals that cover the truth", covered, at_least=90)


def bench_local_search():
    for name, path in {"retail": data("fimi/retail.dat"), "lake of 5 million": lake(5_000_000)}.items():
        baskets = basketry.read(path)
        graph = hypergraph_of(baskets.lake, Run(), canonical=True)
        entries = len(graph.edges.items)
        few, many = (
            measure(lambda: baskets.transversals(sample=wanted, method="local-search").count(), warm=True)  # noqa: B023
            for wanted in (1000, 2000)
        )
        each = (many.seconds - few.seconds) / 1000 / (entries + len(graph.forced)) * 1e9
        print(f"{name}: {few.answer} samples in {few.seconds:.2f} s; {each:.1f} ns a sample and incidence")


def papers_sample(graph, rng):
    """Algorithm 4 as published: a seed for every edge and vertex under one order, and three neighbours of each."""
    cover, order = (
        neighbours.Cover.of(graph.edges, graph.edges.transpose(graph.width)),
        rng.permutation(graph.width).astype(np.int32),
    )
    seeds, found = {}, set()
    for edge in range(graph.edges.size):
        for vertex in graph.edges.row(edge).tolist():
            neighbours.seed(cover, edge, vertex, order)
            if (key := cover.inside.tobytes()) in seeds:
                continue
            seeds[key], frequency = True, cover.inside.astype(int)
            for _ in range(3):
                shuffled = rng.permutation(order)
                rarest = shuffled[np.argsort(frequency[shuffled], kind="stable")]
                neighbours.neighbour(cover, rarest, shuffled, np.empty_like(order))
                found.add(cover.inside.tobytes())
                frequency += cover.inside
    return seeds.keys(), found | seeds.keys()


def bench_papers_table():
    print("| file | all | by seeds | with neighbours | paper | local search | uniform |")
    for path, total in files("lose", "p8_1000").items():
        baskets = basketry.read(path)
        graph = hypergraph_of(baskets.lake, Run(), canonical=True)
        seeds, found = papers_sample(graph, np.random.default_rng(0))
        labels = np.array(baskets.lake.items.labels.to_pylist())
        sets = [labels[[*graph.forced, *graph.codes[np.frombuffer(key, bool)]]].tolist() for key in sorted(found)]
        ours = [baskets.transversals(sample=len(found), method=method) for method in ("local-search", "uniform")]
        reports = [representativeness(baskets, sample) for sample in (sets, *ours)]
        cells = [
            ", ".join(f"{report[name]['distance']:.2f}" for name in ("size", "item", "rank")) for report in reports
        ]
        print(f"| {path.stem} | {total:,} | {len(seeds):,} | {len(found):,} | {' | '.join(cells)} |", flush=True)
