import random
from collections import Counter

import numpy as np
import pytest

import basketry
from basketry.core.model.errors import InputError, StoppedError
from basketry.core.model.run import Run
from basketry.transversals.criteria import representativeness
from basketry.transversals.sampling import estimate, neighbours, uniform
from basketry.transversals.simplify import hypergraph_of
from tests.oracles.transversals import by_berge, distances, is_minimal
from tests.support.baskets import baskets_of, public_input
from tests.transversals.cases import PAPER, pairs, path, path_answers, problem, random_edges, sets_of
from tests.transversals.test_listing import rows_of

LOCAL = {"method": "local-search"}


def paper_cover():
    edges = rows_of([[v - 1 for v in edge] for edge in PAPER])
    return neighbours.Cover.of(edges, edges.transpose(5))


def inside(cover):
    return (np.flatnonzero(cover.inside) + 1).tolist()


def test_example_2_of_the_paper():
    cover, found = paper_cover(), []
    for edge, vertices in enumerate(PAPER):
        for vertex in vertices:
            neighbours.seed(cover, edge, vertex - 1, np.arange(5, dtype=np.int32))
            found.append(inside(cover))
    assert found[:3] == [[1], [2, 3], [2, 4, 5]]
    assert all(items in found[:3] for items in found[3:])


def test_a_neighbour_adds_vertices_until_an_old_one_is_redundant():
    cover, order = paper_cover(), np.arange(5, dtype=np.int32)
    neighbours.seed(cover, 0, 2, order)
    neighbours.neighbour(cover, np.array([3, 4, 0, 1, 2], np.int32), order, np.empty(5, np.int32))
    assert inside(cover) == [2, 4, 5]


@pytest.mark.parametrize("method", ["uniform", "local-search"])
def test_samples_are_distinct_answers(read, seeds, method):
    for seed in seeds:
        edges, options, answers = problem(seed)
        wanted = random.Random(seed).choice([1, 3, 20])
        result = read(edges).transversals(sample=wanted, method=method, seed=seed, **options)
        found = sets_of(result)
        assert found <= answers and set(result.to_arrow()["method"].to_pylist()) <= {method}
        if method == "uniform" or not options:
            assert len(found) == min(wanted, len(answers)), seed
        expected = "sampled" if method == "local-search" or wanted < len(answers) else "complete"
        assert result.status == expected


@pytest.mark.parametrize(("edges", "method"), [(path(70), "uniform"), (random_edges(0, 3000, 9000, 3), "local-search")])
def test_a_seed_gives_the_same_sample_however_the_work_is_divided(read, edges, method):
    options = {"sample": 400, "method": method}
    expected = sets_of(basketry.read(edges, threads=1).transversals(seed=7, **options))
    baskets = read(edges[::-1], threads=2)
    assert sets_of(baskets.transversals(seed=7, **options)) == expected
    assert sets_of(basketry.read(edges).transversals(seed=8, **options)) != expected
    assert len(expected) == 400 and all(is_minimal(items, edges) for items in list(expected)[:10])


def test_local_search_shows_every_item_that_can_appear():
    edges = [[0, leaf] for leaf in range(1, 30)] + [list(range(100, 160))]
    found = sets_of(basketry.read(edges).transversals(sample=60, **LOCAL))
    assert set().union(*found) == set().union(*edges)


def test_neighbours_spare_seeds():
    baskets = basketry.read(path(200))
    seeds = [baskets.transversals(sample=500, neighbours=n, **LOCAL).details["seeds"] for n in (0, 3, 20)]
    assert seeds[0] >= 500 > seeds[1] > seeds[2]


def test_a_thousand_samples_of_online_retail(data):
    source, options = public_input(data, "baskets/online_retail_by_day")
    baskets = basketry.read(source, **options)
    found = sets_of(baskets.transversals(sample=1000, **LOCAL))
    assert len(found) == 1000
    assert minimal_in(baskets, found)


def minimal_in(baskets, sets):
    """The definition, as sparse products over every basket."""
    from scipy import sparse

    labels = baskets.lake.items.labels.to_pylist()
    rows, code = baskets.lake.gather(np.arange(len(labels))), {label: k for k, label in enumerate(labels)}
    matrix = sparse.csr_array((np.ones(len(rows.items), np.int32), rows.items, rows.offsets))
    for items in sets:
        chosen = np.zeros(len(labels), np.int32)
        chosen[[code[item] for item in items]] = 1
        hits = matrix @ chosen
        if not hits.all() or not (matrix[hits == 1].sum(axis=0) >= chosen).all():
            return False
    return True


def test_one_sample_with_many_seeds_is_fair():
    baskets = basketry.read(baskets_of("ab ac ad"))
    drawn = Counter(next(iter(sets_of(baskets.transversals(sample=1, seed=seed)))) for seed in range(300))
    assert drawn.keys() == {frozenset("a"), frozenset("bcd")} and 120 < drawn[frozenset("a")] < 180


@pytest.mark.parametrize("whole_tree_work", [0, 1e10], ids=["walked", "enumerated"])
def test_uniform_samples_match_the_whole(monkeypatch, whole_tree_work):
    monkeypatch.setattr(uniform, "QUICK", uniform.QUICK._replace(whole_tree_work=whole_tree_work))
    edges = [[*edge, 50, 51] if 0 in edge else edge for edge in random_edges(2, 28, 50, 4)] + [[60, 61], [60, 62]]
    baskets = basketry.read(edges)
    whole, sample = list(sets_of(baskets.transversals())), sets_of(baskets.transversals(sample=5000))
    assert len(whole) > 15_000 and len(sample) == 5000 and sample <= set(whole)
    assert max(distances(list(sample), whole)) < 0.03


def test_an_enormous_sample_is_everything_or_is_refused():
    assert sets_of(basketry.read(PAPER).transversals(sample=10**18)) == by_berge(PAPER)
    with pytest.raises(InputError, match="ask for fewer"):
        basketry.read(pairs(40)).transversals(sample=10**11)


def test_components_are_drawn_independently():
    found = sets_of(basketry.read(pairs(200)).transversals(sample=4000, method="uniform"))
    assert all(len(items) == 200 for items in found)
    assert abs(sum({0, 2} <= items for items in found) / 4000 - 0.25) < 0.03


def test_an_estimate_of_what_cannot_be_enumerated(read):
    result = read([*path(100), [200, 201]]).transversals(count=True, estimate=True)
    truth, (low, high) = 2 * path_answers(100), result.details["interval"]
    assert result.status == "sampled" and abs(result.count() / truth - 1) < 0.05
    assert low < result.count() < high < 1.06 * low


def test_walks_that_reach_only_light_leaves_are_not_trusted(data):
    """Nearly all of these answers end a few branches of a tree that is full of dead ends."""
    lake = basketry.read(data / "hypergraphs/SDFP30.dat", threads=1).lake
    graph = hypergraph_of(lake, Run(), canonical=True)
    for seed in range(5):
        found = estimate.estimate(lake.engine, graph, Run(seed), estimate.GOAL._replace(whole_tree_work=0))
        assert found == pytest.approx(2430, rel=0.05)


def test_a_stopped_estimate_still_covers_every_component():
    baskets = basketry.read([*path(250), [900, 901]])
    basketry.read(path(60)).transversals(count=True, estimate=True).count()
    try:
        result = baskets.transversals(count=True, estimate=True, timeout=1.5)
    except StoppedError as error:
        assert "the time ran out" in str(error)
    else:
        assert result.count() == pytest.approx(2 * path_answers(250), rel=0.35)


def test_a_cheap_estimate_is_exact():
    for seed in range(20):
        edges, options, answers = problem(seed)
        result = basketry.read(edges).transversals(count=True, estimate=True, **options)
        assert (result.count(), result.status) == (len(answers), "complete")
        assert result.details["interval"] == [len(answers)] * 2


def test_intervals_cover_the_truth():
    lake = basketry.read(random_edges(3, 45, 70, 4), threads=1)
    truth, covered = lake.transversals(count=True).count(), 0
    graph = hypergraph_of(lake.lake, Run(), canonical=True)
    for seed in range(60):
        run = Run(seed)
        estimate.estimate(lake.lake.engine, graph, run, estimate.GOAL._replace(whole_tree_work=0, count_error=0.03))
        low, high = run.details["interval"]
        covered += low < truth < high
    assert covered >= 53


def test_representativeness():
    edges = random_edges(4, 16, 20, 3)
    baskets, whole = basketry.read(edges), list(by_berge(edges))
    sample = sorted(whole, key=len)[:20]
    found = representativeness(baskets, [sorted(items) for items in sample])
    assert found["reference"] == "exact"
    assert (found["size"]["distance"], found["item"]["distance"]) == pytest.approx(distances(sample, whole))
    same = representativeness(baskets, baskets.transversals())
    assert [same[name]["distance"] for name in ("size", "item", "rank")] == [0, 0, 0]


def test_compare_puts_the_criteria_in_the_details():
    found = basketry.read(pairs(150)).transversals(sample=2000, compare=True).details["representativeness"]
    assert found["reference"] == "estimated" and len(found["item"]["whole"]) == 200
    assert found["size"]["distance"] == 0 < found["item"]["distance"] < 0.06


def test_ranks_are_binary_fractions():
    rank = representativeness(basketry.read(PAPER), [[2, 3]])["rank"]
    # {1} is 16/32, {2, 3} is 12/32 and {2, 4, 5} is 11/32, in five intervals.
    assert rank == {"values": [1, 2], "sample": [1, 0], "whole": [2 / 3, 1 / 3], "distance": pytest.approx(1 / 3)}
