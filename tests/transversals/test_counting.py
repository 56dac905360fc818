import math
import random
from itertools import product

import pytest

import basketry
from basketry.core.model.errors import InputError
from basketry.transversals import counting
from basketry.transversals.diagrams import count as diagrams
from tests.transversals.cases import pairs, path, path_answers, problem, random_edges, subsets


def count(baskets, **options):
    return baskets.transversals(count=True, **options).count()


@pytest.mark.parametrize("work", [[diagrams.ENDLESS], []], ids=["diagram", "search"])
def test_both_methods_equal_brute_force(work, monkeypatch):
    monkeypatch.setattr(counting, "_GLANCE", 0)
    monkeypatch.setattr(counting, "_expected_work", lambda tree, run: work)
    for edges, options, answers in map(problem, range(40)):
        assert count(basketry.read(edges), **options) == len(answers), edges


def test_counts_of_any_size():
    assert count(basketry.read(pairs(20_000))) == 2**20_000
    twins = [[5 * i + k for i in edge for k in range(5)] for edge in subsets(40, 2)]
    assert count(basketry.read(twins)) == 40 * 5**39
    stars = [[3 * i, 3 * i + k] for i in range(100) for k in (1, 2)]
    assert count(basketry.read(stars), max_size=130) == sum(math.comb(100, k) for k in range(31))


def test_a_long_path_is_counted_under_every_constraint(read):
    """The vertices left out are two or three apart, and the first and last are at most one from an end."""
    baskets = read(path(400))
    assert count(baskets) == path_answers(400) > 2**64
    assert count(baskets, exclude=[200]) == path_answers(199) * path_answers(198)
    assert count(baskets, require=[200]) == path_answers(400) - path_answers(199) * path_answers(198)
    spans = [399, 398, 398, 397]
    within = sum(math.comb(gaps, span - 2 * gaps) for span in spans for gaps in range(169, span // 2 + 1))
    assert count(baskets, max_size=230) == within


def test_a_fault_tree_of_alternating_gates():
    """It fails if all of five subsystems do, each of which fails with any of six pairs. One subsystem must be saved."""
    labels = random.Random(0).sample(range(1000), 60)
    subsystems = [[labels[12 * s + 2 * k : 12 * s + 2 * k + 2] for k in range(6)] for s in range(5)]
    cut_sets = [[part for pair in choice for part in pair] for choice in product(*subsystems)]
    assert count(basketry.read(cut_sets)) == 5 * 2**6


def test_a_public_fault_tree_that_no_search_finishes(data):
    assert count(basketry.read(data / "faulttrees/baobab1.dat")) == 124_992


def test_a_hopeless_count_names_the_estimate():
    with pytest.raises(InputError, match="estimate"):
        count(basketry.read(random_edges(0, 200, 300, 3), memory="200MB"))


def test_a_count_that_runs_out_of_time_is_a_lower_bound():
    baskets = basketry.read(random_edges(0, 200, 300, 3))
    count(basketry.read(path(200)))
    result = baskets.transversals(count=True, timeout=0.4)
    assert result.count() > 0 and (result.status, result.stopped_by) == ("stopped", "timeout")
