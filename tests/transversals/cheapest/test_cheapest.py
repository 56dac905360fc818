import random
import signal
import subprocess
import sys
from fractions import Fraction
from itertools import combinations

import pytest
from scipy.optimize import LinearConstraint, milp

import basketry
from basketry.core.model.errors import InputError
from basketry.transversals.cheapest import search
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
    assert all(row["proven"] and row["lower_bound"] == row["cost"] for row in rows)


def test_equals_brute_force(read, seeds):
    for seed in seeds:
        check_against_brute_force(read, seed)
        check_against_brute_force(read, seed + 100)


def test_each_method_equals_brute_force(method):
    for seed in method:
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
    assert all(not row["proven"] and 0 <= row["lower_bound"] < row["cost"] for row in result.to_arrow().to_pylist())


def plain_highs(edges, costs):
    matrix = [[item in edge for item in costs] for edge in map(set, edges)]
    constraints, options = LinearConstraint(matrix, lb=1), {"mip_rel_gap": 0}
    return round(milp(list(costs.values()), constraints=constraints, integrality=1, options=options).fun)


@pytest.mark.parametrize("seed", range(4))
def test_priced_covers_equal_a_plain_program(seed):
    rng = random.Random(seed)
    edges = random_edges(seed, 300, 80, rng.choice([4, 15]))
    costs = {item: rng.randint(1, 40) for item in set().union(*edges)}
    rows = basketry.read(edges).transversals(cheapest=1 + seed % 2 * 4, costs=costs).to_arrow().to_pylist()
    assert rows[0]["cost"] == plain_highs(edges, costs)
    assert all(row["proven"] and is_minimal(row["items"], edges) for row in rows)


@pytest.mark.parametrize("seed", range(3))
def test_maxsat_equals_a_plain_program_on_graphs_with_cliques(seed, monkeypatch):
    monkeypatch.setattr(search, "_explore", lambda *_: (_ for _ in ()))
    monkeypatch.setattr(search, "_LONG_WORK", 0)
    edges = [[a, b] for first in range(0, 90, 3) for a, b in combinations(range(first, first + 3), 2)]
    edges += random_edges(seed, 90, 70 + 50 * seed, 2)
    rows = basketry.read(edges).transversals(cheapest=2).to_arrow().to_pylist()
    assert rows[0]["cost"] == plain_highs(edges, dict.fromkeys(range(90), 1))
    assert all(row["proven"] and is_minimal(row["items"], edges) for row in rows)


def test_components_as_tasks_give_the_same_rows_everywhere(read, monkeypatch):
    edges = [[1000 * part + item for item in edge] for part in range(3) for edge in random_edges(part, 70, 90, 3)]
    expected = basketry.read(edges, threads=1).transversals(cheapest=3).to_arrow()
    monkeypatch.setattr(search, "_DRIVER_ENTRIES", 0)
    assert read(edges[::-1]).transversals(cheapest=3).to_arrow().to_pylist() == expected.to_pylist()


def test_groups_have_their_own_cheapest_sets(read):
    table = [{"store": store, "items": edge} for store, edges in {1: path(5), 2: [[0, 4]]}.items() for edge in edges]
    rows = read(table, by="store").transversals(cheapest=1, costs=dict(enumerate([2, 9, 1, 1, 3]))).to_arrow()
    assert rows.select(["store", "items", "proven"]).to_pylist() == [
        {"store": 1, "items": [0, 2, 3], "proven": True},
        {"store": 2, "items": [0], "proven": True},
    ]


@pytest.mark.slow
def test_ctrl_c_ends_the_solver_too(tmp_path):
    (tmp_path / "edges.dat").write_text("".join(f"{a} {b} {c}\n" for a, b, c in random_edges(0, 400, 3000, 3)))
    script = (
        "import sys; from basketry.cli.main import main; from basketry.transversals.cheapest import search, exact\n"
        "search._LONG_WORK, solve = 1, exact.solve\n"
        "def announced(*given):\n"
        "    for event in solve(*given):\n"
        "        event and print('solving', flush=True)\n"
        "        yield event\n"
        "exact.solve = announced; main()"
    )
    call = [sys.executable, "-c", script, "transversals", tmp_path / "edges.dat", "--cheapest", "1"]
    with subprocess.Popen(call, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "solving\n"
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=20)  # The solver shares this pipe, so it must have ended too.
    assert (process.returncode, errors.split()[-1]) == (130, "interrupted")


@pytest.mark.parametrize(
    ("header", "options", "expected"),
    [
        ("stock,price", ["--cost-column", "Price"], ["b"]),
        ("stock,price", ["--cost-column", "stock"], ["a"]),
        ("stock,Cost", [], ["b"]),
        ("stock,cost", ["--cost-column", "stock"], ["a"]),
        ("stock,price", [], "['stock', 'price'] is the cost: name it with --cost-column"),
        ("stock,price", ["--cost-column", "prize"], "did you mean 'price'"),
    ],
)
def test_the_cost_column_is_named_or_clear(cli, tmp_path, header, options, expected):
    (tmp_path / "edges.dat").write_text("a b\n")
    (tmp_path / "costs.csv").write_text(f"item,name,{header}\na,tea,1,7\nb,jam,2,3\n")
    done = cli("transversals", tmp_path / "edges.dat", "--cheapest", 1, "--costs", tmp_path / "costs.csv", *options)
    assert done.rows[0]["items"] == expected if isinstance(expected, list) else done.code == 2 and expected in done.err


def test_the_only_column_of_numbers_is_the_cost():
    costs = [{"item": "a", "name": "7 Up", "price": 2.5}, {"item": "b", "name": "jam", "price": 1.5}]
    assert basketry.read([["a", "b"]]).transversals(cheapest=1, costs=costs).to_arrow()["cost"].to_pylist() == [1.5]


@pytest.mark.parametrize("costs", [{"a": 1}, {"a": 1, "b": -1}, {"a": 1, "b": None}, {"a": "1", "b": "dear"}])
def test_a_bad_cost_names_its_item(costs):
    with pytest.raises(InputError, match="item 'b'"):
        basketry.read([["a", "b"]]).transversals(cheapest=1, costs=costs)
