import random
from fractions import Fraction

import pytest

import basketry
from basketry.core.model.errors import InputError
from basketry.transversals.cheapest import coverage
from tests.oracles.transversals import share_touched, touching
from tests.transversals.cases import random_edges, sets_of, small


def weighted(read, edges, weights):
    return read([{"items": edge, "n": weight} for edge, weight in zip(edges, weights, strict=True)], weight="n")


def problem(seed):
    rng = random.Random(seed)
    edges = small(rng)
    vertices, heaviest = sorted(set().union(*edges)), rng.choice([1, 9, 10**15])
    weights, prices = [rng.randint(1, heaviest) for _ in edges], rng.choice([[1], [0, 1, 2], [3, 5, 8, 100]])
    options = {"require": rng.sample(vertices, 1), "exclude": rng.sample(vertices, 1), "max_size": rng.randint(1, 4)}
    options = {name: value for name, value in options.items() if rng.random() < 0.25}
    return rng, edges, weights, {item: rng.choice(prices) for item in vertices}, options


def check_against_brute_force(read, seed):
    rng, edges, weights, costs, options = problem(seed)
    reached = share_touched(rng.sample(sorted(costs), 2), edges, weights)
    share, wanted = (
        rng.choice([1, reached, min(reached + Fraction(1, 10**18), 1), Fraction(4, 5)]),
        rng.choice([1, 1, 5]),
    )
    answers = touching(edges, weights, share, **options)
    result = weighted(read, edges, weights).transversals(cheapest=wanted, costs=costs, coverage=share, **options)
    rows = result.to_arrow().to_pylist()
    assert sets_of(result) <= answers and result.status == "complete", seed
    assert [row["cost"] for row in rows] == sorted(sum(map(costs.get, items)) for items in answers)[:wanted], seed
    for row in rows:
        assert row["proven"] and row["covered"] == float(share_touched(row["items"], edges, weights))


def test_equals_brute_force(read, seeds):
    for seed in seeds:
        check_against_brute_force(read, seed + 200)


def test_each_method_equals_brute_force(method):
    for seed in method:
        check_against_brute_force(basketry.read, seed)


def test_the_curve_has_the_cheapest_set_for_every_step(read, seeds):
    for seed in seeds[:8]:
        _, edges, weights, costs, options = problem(seed)
        rows = weighted(read, edges, weights).transversals(cheapest=1, costs=costs, curve=True, **options)
        rows = rows.to_arrow().to_pylist()
        assert all(row["proven"] and row["covered"] >= row["coverage"] for row in rows)
        for step in range(1, 21):
            prices = [sum(map(costs.get, items)) for items in touching(edges, weights, Fraction(step, 20), **options)]
            assert [row["cost"] for row in rows if row["coverage"] >= step / 20][:1] == sorted(prices)[:1], seed


def test_the_order_of_the_baskets_does_not_change_the_sets(read, monkeypatch):
    monkeypatch.setattr(coverage, "_BUCKET_BASKETS", 10)
    edges, options = random_edges(3, 20, 60, 3) * 2, {"cheapest": 4, "coverage": 0.7}
    rows = read(edges[::-1]).transversals(**options).to_arrow().to_pylist()
    assert rows == basketry.read(edges).transversals(**options).to_arrow().to_pylist()
    assert [row["covered"] for row in rows] == [float(share_touched(row["items"], edges, [1] * 120)) for row in rows]


def test_a_share_is_met_by_the_ratio_that_rounds_to_it():
    rows = basketry.read([["a"]] * 5 + [["b"]]).transversals(cheapest=1, coverage=5 / 6).to_arrow().to_pylist()
    assert [(row["items"], row["covered"]) for row in rows] == [(["a"], 5 / 6)]


def test_a_large_input_ends_unproved_and_no_worse_than_greedy():
    edges = left = list(map(set, random_edges(0, 150, 1500, 8)))
    picks = 0
    while len(left) > 150:
        best = max(range(150), key=lambda item: sum(item in edge for edge in left))
        left, picks = [edge for edge in left if best not in edge], picks + 1
    result = basketry.read(list(map(sorted, edges))).transversals(cheapest=1, coverage=0.9)
    (row,) = result.to_arrow().to_pylist()
    assert (result.status, row["proven"]) == ("heuristic", False)
    assert 0 < row["lower_bound"] < row["cost"] <= picks and row["covered"] >= 0.9


def test_empty_baskets_count_as_missed_unless_they_are_skipped():
    baskets = basketry.read([["a"], ["a"], ["b"], []])
    assert baskets.transversals(cheapest=1, coverage=0.6).to_arrow()["covered"].to_pylist() == [0.75]
    assert baskets.transversals(cheapest=1, coverage=0.6, skip_empty=True).to_arrow()["covered"].to_pylist() == [2 / 3]
    with pytest.raises(InputError, match="1 basket is empty"):
        baskets.transversals(cheapest=1, coverage=0.8)


def test_a_required_item_may_have_no_witness():
    result = basketry.read([["a", "b"], ["b"], ["c"]]).transversals(cheapest=1, coverage=1, require="a", explain=True)
    assert result.to_arrow()["witnesses"].to_pylist() == [[[], ["b"], ["c"]]]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--cheapest 1 --coverage 0", "above 0"),
        ("--cheapest 1 --coverage 90", "at most 1"),
        ("--coverage 0.5", "needs --cheapest"),
        ("--cheapest 2 --curve", "needs --cheapest 1"),
        ("--cheapest 1 --cost-column price", "needs --costs"),
    ],
)
def test_bad_options_get_one_line(cli, tmp_path, options, cause):
    (tmp_path / "edges.dat").write_text("a b\n")
    done = cli("transversals", tmp_path / "edges.dat", *options.split())
    assert (done.code, done.err.count("\n")) == (2, 1) and cause in done.err
