import math
from functools import cache

import numpy as np
import pytest

import basketry
from basketry.core.model.run import Run
from basketry.transversals.criteria import representativeness
from basketry.transversals.sampling import comparison, estimate, uniform
from basketry.transversals.sampling.chain import ensemble
from basketry.transversals.simplify import hypergraph_of
from tests.oracles.transversals import distances, is_minimal
from tests.transversals.cases import path, path_answers, random_edges, sets_of

TANGLE = [[*edge, 50, 51] if 0 in edge else edge for edge in random_edges(2, 28, 50, 4)] + [[60, 61], [60, 62]]


@pytest.fixture
def no_walks(monkeypatch):
    for name in ("QUICK", "PATIENT"):
        monkeypatch.setattr(uniform, name, getattr(uniform, name)._replace(work=0, whole_tree_work=0))


def frequencies(result, baskets):
    table, items = result.to_arrow(), baskets.lake.items
    return np.bincount(items.find(table["items"].combine_chunks().flatten()), minlength=len(items)) / len(table)


@pytest.mark.parametrize(
    "options",
    [{}, {"require": [3, 7]}, {"exclude": [5]}, {"max_size": 12}, {"require": [50], "exclude": [2], "max_size": 13}],
    ids=str,
)
def test_chains_match_the_whole(no_walks, options):
    baskets = basketry.read(TANGLE)
    whole = sets_of(baskets.transversals(**options))
    result = baskets.transversals(sample=min(len(whole) // 4, 1500), **options)
    sample = sets_of(result)
    assert len(sample) >= 500 and sample <= whole and result.details["components"].keys() == {"chained"}
    assert max(distances(list(sample), list(whole))) < 2 / math.sqrt(len(sample))


@cache
def retail(data):
    return [set(map(int, line.split())) for line in (data / "fimi/retail.dat").read_text().splitlines()]


@pytest.mark.parametrize("skipped", [0, 300])
def test_chains_match_the_listing_of_a_piece_of_retail(data, no_walks, skipped):
    """A piece is connected, and grows by the baskets that overlap it most until it has 100,000 answers."""
    forced = set().union(*(basket for basket in retail(data) if len(basket) == 1))
    rest = [basket for basket in retail(data) if forced.isdisjoint(basket) and 2 < len(basket) < 7][skipped:]
    piece = [rest.pop(0)]
    while (baskets := basketry.read(list(map(sorted, piece)))).transversals(count=True).count() < 100_000:
        items = set().union(*piece)
        piece.append(rest.pop(max(range(len(rest)), key=lambda k: len(rest[k] & items) / len(rest[k]))))
    sample = baskets.transversals(sample=10_000)
    assert sample.details["components"].keys() == {"chained"}
    assert np.abs(frequencies(sample, baskets) - frequencies(baskets.transversals(), baskets)).max() < 0.02


def test_a_seed_gives_the_same_sets_and_checks_on_any_engine(read, no_walks, monkeypatch):
    monkeypatch.setattr(ensemble, "SMALL_ROUND", 1.2e5)
    edges = random_edges(0, 60, 50, 3)
    expected = basketry.read(edges, threads=1).transversals(sample=50, seed=7)
    result = read(edges[::-1], threads=2).transversals(sample=50, seed=7)
    assert result.to_arrow()["items"].to_pylist() == expected.to_arrow()["items"].to_pylist()
    assert result.details == expected.details
    assert sets_of(basketry.read(edges).transversals(sample=50, seed=8)) != sets_of(expected)


def test_the_default_gives_chains_what_the_walks_cannot_do_and_reports_their_checks(monkeypatch):
    monkeypatch.setattr(comparison, "_WHOLE", 500)
    edges = [*random_edges(0, 700, 500, 3), [1000, 1001], [2000]]
    result = basketry.read(edges).transversals(sample=200, compare=True)
    found, details = sets_of(result), result.details
    assert len(found) == 200 and all(is_minimal(items, edges) for items in list(found)[:10])
    assert (result.status, details["method"], details["components"]["chained"]) == ("sampled", "uniform", 1)
    assert 1 <= details["r_hat"]["size"] <= 1.05 and 1 <= details["r_hat"]["items"] <= 1.05
    assert min(details["effective_sample_size"].values()) >= 200 and len(details["slowest_items"]) == 5
    compared = details["representativeness"]
    assert compared["reference"] == "estimated" and 0 < compared["item"]["distance"] < 0.16


def test_the_bias_of_local_search_shows_against_chains(no_walks, monkeypatch):
    monkeypatch.setattr(comparison, "_WHOLE", 3000)
    baskets = basketry.read(TANGLE)
    sample = sets_of(baskets.transversals(sample=500, method="local-search"))
    found = representativeness(baskets, list(map(sorted, sample)))
    expected = distances(list(sample), list(sets_of(baskets.transversals())))
    assert (found["size"]["distance"], found["item"]["distance"]) == pytest.approx(expected, abs=0.05)


def test_in_a_group_chains_that_stop_early_give_a_rough_comparison(no_walks, monkeypatch):
    monkeypatch.setattr(ensemble, "_MOST_SWEEPS", 1000)
    edges = [sorted(edge) for edge in random_edges(0, 200, 300, 3)]
    baskets = basketry.read({"items": edges, "store": ["north"] * len(edges)}, by="store")
    (group,) = baskets.transversals(sample=50, method="local-search", compare=True).details["by_group"]
    assert (
        group["representativeness"]["reference"] == "rough" and 0 < group["representativeness"]["item"]["distance"] < 1
    )


def test_a_failed_check_stops_with_advice_and_no_rows(no_walks, monkeypatch, cli, tmp_path):
    monkeypatch.setattr(ensemble, "_MOST_SWEEPS", 50)
    source = tmp_path / "edges.dat"
    source.write_text("".join(" ".join(map(str, edge)) + "\n" for edge in random_edges(0, 200, 300, 3)))
    outcome = cli("transversals", source, "--sample", 1000, "--out", tmp_path / "sets.parquet")
    assert outcome.code == 3 and not (tmp_path / "sets.parquet").exists()
    assert all(words in outcome.err for words in ("no uniform sample", "--method uniform", "--method local-search"))


@pytest.mark.parametrize(
    ("options", "cause"), [({"max_size": 5}, "within .?max_size"), ({"require": [10, 11, 12]}, "all the items")]
)
def test_constraints_that_no_chain_can_meet_are_named(no_walks, monkeypatch, options, cause):
    monkeypatch.setattr(ensemble, "_MOST_SWEEPS", 500)
    with pytest.raises(basketry.StoppedError, match=cause):
        basketry.read(path(40)).transversals(sample=5, **options)


def test_a_timeout_gives_no_unchecked_sets(no_walks):
    result = basketry.read(random_edges(0, 3000, 9000, 3)).transversals(sample=1000, timeout=0.3)
    assert (result.count(), result.status) == (0, "stopped")


NO_WALKS = estimate.GOAL._replace(work=0, whole_tree_work=0)


@pytest.mark.parametrize("options", [{}, {"require": [3], "max_size": 13}], ids=str)
def test_annealing_brackets_the_count(options):
    """There are two components at most, and each one aims at a factor of 1.65."""
    baskets = basketry.read(TANGLE)
    lake, truth, covered = baskets.lake, baskets.transversals(count=True, **options).count(), 0
    required = lake.items.codes(options.get("require", ()), "--require")
    graph = hypergraph_of(lake, Run(), canonical=True).constrained(required, options.get("max_size"))
    for seed in range(3):
        found = estimate.estimate(lake.engine, graph, run := Run(seed), NO_WALKS)
        low, high = run.details["interval"]
        assert low < found < high < 1.67**2 * low and found == pytest.approx(truth, rel=0.25)
        covered += low <= truth <= high
    assert covered >= 2


def test_a_count_beyond_floating_point_has_a_logarithm():
    edges = [[first + 1000 * copy, second + 1000 * copy] for first, second in path(60) for copy in range(50)]
    lake, run = basketry.read(edges).lake, Run()
    count = estimate.estimate(lake.engine, hypergraph_of(lake, run, canonical=True), run, NO_WALKS)
    low, high = run.details["log10_interval"]
    assert low < 50 * math.log10(path_answers(60)) < high < 1.04 * low
    assert run.details["log10"] == pytest.approx(math.log10(count), abs=0.001) and run.status == "sampled"
