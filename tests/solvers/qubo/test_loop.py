import random
from itertools import combinations

import dimod
import numpy as np
import pyarrow as pa
import pytest

import basketry
from basketry.core.mining.pair_matrix.kernel import Matrix
from basketry.core.model.run import Run
from basketry.solvers.qubo import clique
from basketry.solvers.qubo.graph import Graph, subgraphs
from basketry.top.loop import candidate
from basketry.top.options import Top
from tests.oracles.pairs import pair_counts
from tests.oracles.top import has_clique, is_best_weakest_pair, top
from tests.support.baskets import baskets_of, public_input, random_baskets
from tests.top.support import PLANTED, found, planted


def random_graph(seed, order):
    rng = np.random.default_rng(seed)
    return Graph(np.arange(order), *np.nonzero(np.triu(rng.random((order, order)) < rng.uniform(0.1, 0.9), 1)))


def is_clique(joined, vertices):
    return all(joined[a, b] for a, b in combinations(vertices, 2))


def test_the_minima_of_the_model_are_the_maximum_cliques():
    for seed in range(10):
        joined = random_graph(seed, 8).adjacency()
        lowest = clique.choices(dimod.ExactSolver().sample(clique.formulate(joined)).lowest(), 8)
        cliques = [own for size in range(9) for own in combinations(range(8), size) if is_clique(joined, own)]
        assert {tuple(np.flatnonzero(row)) for row in lowest} == {c for c in cliques if len(c) == len(cliques[-1])}


def test_any_sample_is_repaired_into_a_maximal_clique():
    joined = random_graph(1, 30).adjacency()
    for row in clique.repaired(np.random.default_rng(0).random((50, 30)) < np.linspace(0, 1, 50)[:, None], joined):
        assert is_clique(joined, np.flatnonzero(row))
        assert not joined[:, row].all(axis=1).any()


def test_splitting_keeps_a_clique_and_invents_none():
    for seed in range(60):
        graph, size, capacity = random_graph(seed, 14), 2 + seed % 6, 2 + seed % 5
        joined, kept = graph.adjacency(), False
        for fixed, piece in filter(None, subgraphs(graph, size, capacity)):
            assert piece.order <= capacity
            for own in combinations(range(piece.order), size - len(fixed)):
                if is_clique(piece.adjacency(), own):
                    assert is_clique(joined, [*fixed, *piece.vertices[list(own)]])
                    kept = True
        assert kept == has_clique(zip(graph.a, graph.b, strict=True), size), seed


@pytest.mark.parametrize("options", [{"sampler": "anneal"}, {"sampler": "tabu"}, {"max_variables": 5}], ids=str)
def test_the_loop_reaches_the_best_weakest_pair_from_a_matrix_alone(options):
    for seed in range(15):
        pairs, size = pair_counts(random_baskets(seed, most_items=20, most_baskets=60), 1), 2 + seed % 5
        matrix = Matrix(*np.array([(*pair, count) for pair, count in pairs.items()]).T)
        best = candidate(matrix, np.ones(100), size, Top(size=size, **options), Run(seed))
        if best is None:
            assert not has_clique(pairs, size)
        else:
            assert min(pairs[pair] for pair in combinations(best.items.tolist(), 2)) == best.weakest_pair
            assert len(best.items) == size
            assert is_best_weakest_pair(pairs, size, best.weakest_pair), seed


@pytest.mark.parametrize(
    "sampler", ["anneal", dimod.RandomSampler(), dimod.ExactSolver()], ids=["own", "poor", "exact"]
)
def test_the_proof_gives_the_exact_answer_whatever_the_sampler(sampler):
    for seed in range(12):
        baskets, size, k = random_baskets(seed, most_items=18), 1 + seed % 4, 1 + seed % 3
        assert found(basketry.read(baskets).top(size=size, k=k, sampler=sampler)) == top(baskets, size, k), seed


def test_the_proof_beats_a_candidate_that_never_occurs(read):
    baskets = read(baskets_of("ab*3 bc*3 ac*3 def*2"))
    proved, unproved = baskets.top(size=3, sampler="anneal"), baskets.top(size=3, no_proof=True)
    assert (found(proved), proved.status, proved.details["beaten"]) == ([(tuple("def"), 2)], "complete", True)
    assert (found(unproved), unproved.status) == ([(tuple("abc"), 0)], "heuristic")
    assert unproved.to_arrow()["proven"].to_pylist() == [False]
    step = proved.details["trace"][-1]
    assert step | {"seconds": 0} == {
        "threshold": 3,
        "vertices": 3,
        "edges": 3,
        "clique": 3,
        "submissions": 1,
        "seconds": 0,
    }


def test_unproved_rows_have_their_true_counts_and_required_items():
    for seed in range(10):
        baskets = random_baskets(seed, most_items=10)
        wanted, counts = baskets[0][0], dict(top(baskets, 3, 1000))
        for items, count in found(basketry.read(baskets).top(size=3, k=3, no_proof=True, require=wanted)):
            assert (count, wanted in items) == (counts.get(items, 0), True)


@pytest.mark.parametrize("sampler", ["anneal", "tabu"])
def test_a_seed_decides_the_candidate(sampler):
    rng = random.Random(0)
    baskets = [list(pair) for pair in combinations(range(60), 2) if rng.random() < 0.5]

    def answer(seed, threads):
        rng.shuffle(baskets)
        return found(basketry.read(baskets, threads=threads).top(size=5, sampler=sampler, no_proof=True, seed=seed))

    assert [answer(seed, 1) for seed in range(3)] == [answer(seed, 2) for seed in range(3)]


def test_the_loop_alone_finds_the_planted_set():
    baskets = basketry.read(planted(1))
    assert [found(baskets.top(size=20, no_proof=True, seed=seed)) for seed in range(5)] == [[(PLANTED, 1000)]] * 5


def test_the_cap_covers_all_groups(read):
    table = pa.table({"store": list(range(6)) * 3, "items": baskets_of("abc*12 abd*6")})
    result = read(table, by="store").top(size=3, sampler="anneal", max_submissions=2)
    assert found(result) == found(result) == [(tuple("abc"), 2)] * 6
    assert (result.details["submissions"], result.details["capped"], result.status) == (2, True, "complete")


def test_the_cap_stops_an_unproved_run():
    baskets = basketry.read([list(pair) for pair in combinations(range(40), 2) if (pair[0] - pair[1]) % 5])
    result = baskets.top(size=6, no_proof=True, max_variables=35, max_submissions=1)
    assert (result.stopped_by, result.details["submissions"]) == ("max-submissions", 1)


def test_the_loop_starts_from_stored_counts():
    stored = basketry.read(basketry.read(baskets_of("ab*3 bc*4 ac*5 def*2")).counts().to_arrow())
    (row,) = stored.top(size=3, no_proof=True).to_arrow().to_pylist()
    assert (row["items"], row["count"], row["weakest_pair"], row["proven"]) == (list("abc"), None, 3, False)
    assert found(stored.top(size=2, k=2)) == [(tuple("ac"), 5), (tuple("bc"), 4)]
    with pytest.raises(basketry.InputError, match="give no_proof=True"):
        stored.top(size=3)


def test_english_words(data):
    words = basketry.read(public_input(data, "words/words_alpha.txt")[0])
    for best, weakest_pair_best in (
        (("aeit", 50_128), ("aeir", 47_757)),
        (("aeint", 30_942), ("aeirt", 30_458)),
        (("aeinrt", 18_308), ("aeiort", 15_514)),
        (("aeinort", 10_097), ("aeinort", 10_097)),
    ):
        result = words.top(size=len(best[0]), sampler="anneal")
        (proposed,) = result.details["candidates"]
        assert found(result) == [(tuple(best[0]), best[1])]
        assert ("".join(proposed["items"]), proposed["count"]) == weakest_pair_best
        assert result.details["beaten"] == (best != weakest_pair_best)


@pytest.mark.parametrize("name", ["fimi/retail.dat", "baskets/online_retail_by_day"])
def test_the_best_weakest_pair_of_real_shops(data, name):
    source, options = public_input(data, name)
    baskets = basketry.read(source, **options)
    values = {
        size: baskets.top(size=size, no_proof=True).details["candidates"][0]["weakest_pair"] for size in range(3, 11)
    }
    rows = baskets.pairs(min_count=min(values.values())).to_arrow().to_pylist()
    pairs = {(row["a"], row["b"]): row["count"] for row in rows}
    assert all(is_best_weakest_pair(pairs, size, value) for size, value in values.items())
