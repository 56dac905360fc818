from itertools import combinations

import pytest

import basketry
from tests.oracles.transversals import is_minimal
from tests.transversals.cases import pairs, problem, random_edges, sets_of

DIVERSE = {"method": "diverse"}


def least_distance(sets):
    return min(len(one ^ other) for one, other in combinations(sets, 2))


def test_two_diverse_sets_are_the_farthest_apart_and_three_nearly():
    for seed in range(16):
        edges, options, answers = problem(seed)
        for wanted in (1, 2, 3):
            result = basketry.read(edges).transversals(sample=wanted, seed=seed, **DIVERSE, **options)
            found = sets_of(result)
            assert found <= answers and len(found) == min(wanted, len(answers)), seed
            assert result.status == ("complete" if wanted >= len(answers) else "heuristic")
            if 1 < wanted <= len(answers) <= 60:
                best = max(map(least_distance, combinations(answers, wanted)))
                assert result.details["distance"]["least"] == least_distance(found) >= best - (wanted - 2), seed


def test_opposite_sets_are_found_among_more_than_any_pool_holds():
    one, other = sets_of(basketry.read(pairs(200)).transversals(sample=2, **DIVERSE))
    assert one.isdisjoint(other)


def test_diverse_sets_are_farther_apart_than_random_ones_and_keep_the_constraints(read):
    edges, options = random_edges(1, 150, 120, 4), {"sample": 6, "require": [3], "exclude": [4], "max_size": 45}
    baskets = basketry.read(edges)
    found = sets_of(read(edges[::-1]).transversals(**options, **DIVERSE))
    assert found == sets_of(baskets.transversals(**options, **DIVERSE)) and len(found) == 6
    assert all(is_minimal(items, edges) and 3 in items and 4 not in items and len(items) <= 45 for items in found)
    assert least_distance(found) > 1.25 * least_distance(sets_of(baskets.transversals(**options)))


@pytest.mark.parametrize(("options", "cause"), [({"sample": 501}, "at most 500"), ({"neighbours": 1}, "is for")])
def test_bad_options(options, cause):
    with pytest.raises(basketry.InputError, match=cause):
        basketry.read(pairs(2)).transversals(**{"sample": 2} | options, **DIVERSE)
