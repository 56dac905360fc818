import random
from fractions import Fraction

import pytest

import basketry
from basketry.core.model.errors import InputError
from basketry.transversals.cheapest import branch_and_bound as cheapest
from tests.oracles.transversals import is_minimal
from tests.transversals.cases import pairs, path, problem, random_edges, sets_of


def check_against_brute_force(read, seed):
    edges, options, answers = problem(seed)
    rng = random.Random(seed)
    choices = rng.choice(
        [[0, 0, 1, 2], [0], [1], [0.1, 0.2, 0.3, 7.25], [3, 5, 1000], [rng.random() for _ in range(9)]]
    )
    costs, wanted = {item: rng.choice(choices) for edge in edges for item in edge}, rng.choice([1, 4, 30])

    def price(items):
        return float(sum(Fraction(str(costs[item])) for item in items))

    result = read(edges).transversals(cheapest=wanted, costs=None if choices == [1] else costs, **options)
    rows = result.to_arrow().to_pylist()
    assert sets_of(result) <= answers and result.status == "complete"
    assert [row["cost"] for row in rows] == pytest.approx(sorted(map(price, answers))[:wanted], rel=1e-14), seed
    assert [row["cost"] for row in rows] == pytest.approx([price(row["items"]) for row in rows], rel=1e-14)


def test_equals_brute_force(read, seeds):
    for seed in seeds:
        check_against_brute_force(read, seed)
        check_against_brute_force(read, seed + 100)


def test_maxsat_equals_brute_force(monkeypatch):
    monkeypatch.setattr(cheapest, "_SPARSE", 1)
    monkeypatch.setattr(cheapest, "_BEFORE_MAXSAT", 0)
    for seed in range(80):
        if seed % 4 != 3:
            check_against_brute_force(basketry.read, seed)


def test_the_greedy_choice_is_not_the_best(cli, tmp_path):
    (tmp_path / "edges.dat").write_text("1 2\n2 3\n")
    (tmp_path / "costs.csv").write_text("item,cost\n1,1\n2,5\n3,1\n")
    rows = cli("transversals", tmp_path / "edges.dat", "--cheapest", 5, "--costs", tmp_path / "costs.csv").rows
    assert [(row["items"], row["cost"]) for row in rows] == [(["1", "3"], 2), (["2"], 5)]


def test_large_hypergraphs():
    costs = {item: 1 + item % 2 * item for item in range(600)}
    assert basketry.read(pairs(300)).transversals(cheapest=4, costs=costs).to_arrow()["cost"].to_pylist() == [
        300,
        301,
        303,
        304,
    ]
    result = basketry.read(path(1001)).transversals(cheapest=3)
    assert result.to_arrow()["cost"].to_pylist() == [500, 501, 501]
    assert all(is_minimal(items, path(1001)) for items in sets_of(result))


def test_a_timeout_leaves_the_answer_marked_as_unproved():
    edges = random_edges(0, 400, 3000, 3)
    basketry.read(edges[:3]).transversals(cheapest=1).count()
    result = basketry.read(edges).transversals(cheapest=2, timeout=0.7)
    assert (result.status, result.stopped_by) == ("stopped", "timeout")
    assert [is_minimal(items, edges) for items in sets_of(result)] == [True, True]


@pytest.mark.parametrize("costs", [{"a": 1}, {"a": 1, "b": -1}, {"a": 1, "b": None}, {"a": "1", "b": "dear"}])
def test_a_bad_cost_names_its_item(costs):
    with pytest.raises(InputError, match="item 'b'"):
        basketry.read([["a", "b"]]).transversals(cheapest=1, costs=costs)
