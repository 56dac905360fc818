import random
import sys
from itertools import combinations
from math import comb, factorial

import pyarrow as pa
import pytest

import basketry
from tests.oracles import symmetry as oracle
from tests.oracles.itemsets import itemsets
from tests.support.baskets import baskets_of

KINDS = "closed", "all", "maximal", "generators", "rare"


def symmetric_baskets(seed):
    """Random baskets and their images under a few permutations, some with twins, and some repeated."""
    rng = random.Random(seed)
    width, twins = rng.choice([(7, 0), (6, 0), (6, 1), (5, 2), (4, 3), (3, 3)])
    generators = []
    for _ in range(rng.randint(1, 2)):
        moved = rng.sample(range(width), rng.randint(2, width))
        generators.append(dict(zip(moved, rng.sample(moved, len(moved)), strict=True)))
    baskets = []
    for _ in range(rng.randint(2, 4)):
        images = oracle.generated(generators, rng.sample(range(width), rng.randint(1, width)))
        baskets += sorted({tuple(sorted(image)) for image in images}) * rng.randint(1, 2)
    names = rng.sample(range(50), width + twins)
    return [[names[item] for item in (*own, *(width + k for k in own if k < twins))] for own in baskets]


def found(result):
    rows = result.to_arrow().to_pylist()
    sets = {tuple(row["items"]): row["count"] for row in rows}
    assert len(sets) == len(rows)
    return sets


def permutation(cycles):
    return {item: cycle[(k + 1) % len(cycle)] for cycle in cycles for k, item in enumerate(cycle)}


def test_the_generators_give_every_symmetry(read, seeds):
    for seed in seeds:
        baskets, memory = symmetric_baskets(seed), None if seed % 2 else "0.01KB"
        group, result = oracle.symmetries(baskets), read(baskets, memory=memory).symmetries()
        rows = result.to_arrow().to_pylist()
        generators = [permutation(row["cycles"]) for row in rows if row["kind"] == "generator"]
        assert oracle.generated(generators, list(group[0])) == {tuple(to.values()) for to in group}
        assert [tuple(row["items"]) for row in rows if row["kind"] != "generator"] == oracle.interchangeable(group)
        assert result.details["symmetries"] == len(group)
        assert basketry.read(baskets[::-1]).symmetries().to_arrow().to_pylist() == rows


@pytest.mark.parametrize("memory", [None, "0.01KB"])
def test_one_set_of_each_orbit_and_back(read, seeds, memory):
    for seed in range(120) if len(seeds) > 1 else seeds:
        kind = KINDS[(seed + bool(memory)) % len(KINDS)]
        baskets = symmetric_baskets(seed)
        group, options = oracle.symmetries(baskets), {"kind": kind, "min_count": 1 + seed % 3}
        expected, lake = itemsets(baskets, options["min_count"], kind), read(baskets, memory=memory)
        result = lake.itemsets(**options, break_symmetry=True).keep()
        standing = found(result)
        assert standing.items() <= expected.items()
        orbits = {oracle.orbit(own, group) for own in expected}
        assert len({oracle.orbit(own, group) for own in standing}) == len(standing) == len(orbits)
        assert found(lake.itemsets(**options, expand=result)) == expected


def test_constraints_keep_only_the_symmetries_that_respect_them():
    for seed in range(150):
        baskets, rng = symmetric_baskets(seed), random.Random(seed)
        items, lake = sorted(set().union(*baskets)), basketry.read(baskets)
        prices = {item: rng.choice([-1, 2, 2, 2, 2, 2]) for item in items}
        options = {
            "kind": KINDS[seed % 3],
            "min_count": 1,
            "min_size": rng.randint(1, 2),
            "max_size": rng.randint(2, 7),
        }
        options |= rng.choice(
            [
                {},
                {"require": items[:2]},
                {"exclude": items[0]},
                {"constraint": "sum(value) <= 4 or sum(value) >= 8", "attributes": prices},
            ]
        )
        standing = lake.itemsets(**options, break_symmetry=True)
        assert standing.count() == len(found(standing))
        assert found(lake.itemsets(**options, expand=standing)) == found(lake.itemsets(**options))


@pytest.mark.parametrize(
    ("baskets", "order", "orbits"),
    [
        ([list(edge) for edge in zip(range(30), [*range(1, 30), 0], strict=True)], 60, 2),
        ([[(a, b) for b in range(5) if b != a] for a in range(5)], factorial(5), 4),
        ([[k, k + 100] for k in range(12)], 2**12 * factorial(12), 2),
    ],
    ids=["ring", "stars of a complete graph", "pairs"],
)
def test_larger_groups(baskets, order, orbits):
    lake = basketry.read([[str(sorted(item) if isinstance(item, tuple) else item) for item in own] for own in baskets])
    standing = lake.itemsets(min_count=1, kind="all", break_symmetry=True)
    assert (standing.count(), standing.details["symmetries"]) == (orbits, order)
    assert found(lake.itemsets(min_count=1, kind="all", expand=standing)) == found(
        lake.itemsets(min_count=1, kind="all")
    )


def test_relabelled_copies_add_no_orbits():
    for seed in range(40):
        rng, shop, copies = random.Random(seed), symmetric_baskets(seed), 2 + seed % 3
        items = sorted(set().union(*shop))
        shop.append(items)  # It is then connected.
        names = [dict(zip(items, rng.sample(range(k, 99, copies), len(items)), strict=True)) for k in range(copies)]
        lake = basketry.read([[own[item] for item in basket] for own in names for basket in shop])
        group, options = oracle.symmetries(shop), {"min_count": 1, "kind": KINDS[seed % 2]}
        standing = lake.itemsets(**options, break_symmetry=True)
        assert standing.details["symmetries"] == len(group) ** copies * factorial(copies)
        assert standing.count() == len({oracle.orbit(own, group) for own in itemsets(shop, 1, options["kind"])})
        assert found(lake.itemsets(**options, expand=standing)) == found(lake.itemsets(**options))


def test_parts_that_only_look_alike_are_not_exchanged():
    """Every vertex of a prism, and of K3,3, has three neighbours."""
    prism, bipartite = baskets_of("ab bc ca de ef fd ad be cf"), baskets_of("ad ae af bd be bf cd ce cf")
    baskets = []
    for k, graph in enumerate([prism, bipartite, prism, bipartite, prism]):
        names = dict(zip("abcdef", random.Random(k).sample(range(k, 99, 5), 6), strict=True))
        baskets += [[names[vertex] for vertex in edge] for edge in graph]
    result = basketry.read(baskets).itemsets(min_count=1, break_symmetry=True)
    assert (result.count(), result.details["symmetries"]) == (3 + 2, 12**3 * 6 * 72**2 * 2)


def test_graphs_on_five_vertices_up_to_isomorphism():
    """The items are edges, and the stars leave just the vertices free to be permuted."""
    edges = [f"{a}{b}" for a, b in combinations(range(5), 2)]
    lake = basketry.read([edges, *([edge for edge in edges if str(vertex) in edge] for vertex in range(5))])
    assert lake.itemsets(min_count=1, kind="all", break_symmetry=True).count() == 34 - 1


@pytest.mark.parametrize("kind", ["closed", "all"])
def test_the_search_never_visits_the_other_sets(kind):
    lake = basketry.read([list(own) for own in combinations(range(60), 59)])
    result = lake.itemsets(min_count=1, kind=kind, break_symmetry=True)
    assert found(result) == {tuple(range(size)): 60 - size for size in range(1, 60)}
    assert lake.itemsets(min_count=1, kind=kind, expand=[[0, 1, 2, 3]], count=True).count() == comb(60, 4)
    with pytest.raises(basketry.InputError, match="more than 1,000"):
        lake.itemsets(min_count=1, kind=kind, expand=result, max_rows=1000).to_arrow()


def test_weights_and_repeats_matter():
    def order(baskets, **options):
        return basketry.read(baskets, **options).symmetries().details["symmetries"]

    assert order(baskets_of("ab bc cd da")) == 8
    assert order(baskets_of("ab*2 bc cd*2 da")) == 4
    assert order(pa.table({"items": baskets_of("ab bc cd cd da"), "w": [2, 1, 1, 1, 1]}), weight="w") == 4
    assert order(baskets_of("a ab abc")) == 1


def test_groups_and_limits(read):
    table = pa.table({"items": baskets_of("ax bx ay ay by"), "shop": [1, 1, 2, 2, 2]})
    lake = read(table, by="shop")
    assert [(row["shop"], row["items"]) for row in lake.symmetries().to_arrow().to_pylist()] == [(1, ["a", "b"])] * 2
    assert lake.itemsets(min_count=1, break_symmetry=True).count() == 2 + 3
    ring = [[k, (k + 1) % 9, (k + 2) % 9, (k + 4) % 9] for k in range(9)]
    options = {"min_count": 1, "kind": "all", "break_symmetry": True, "limit": 4}
    assert found(read(ring[::-1]).itemsets(**options)) == found(basketry.read(ring).itemsets(**options))


@pytest.mark.parametrize("name", ["sets.parquet", "sets.jsonl", "sets.csv", "sets"])
def test_the_commands(cli, tmp_path, name):
    path, sets = tmp_path / "in.dat", tmp_path / name
    path.write_text("a b\nb c\nc d\nd a\n")
    assert cli("symmetries", path).rows[0] == {"kind": "interchangeable", "items": ["a", "c"], "size": 2, "cycles": []}
    assert cli("symmetries", path, "--out", tmp_path / f"group_{name}").code == 0
    asked = "itemsets", path, "--min-count", 1
    assert cli(*asked, "--break-symmetry", "--out", sets).code == 0
    assert cli(*asked, "--expand", sets).rows == cli(*asked).rows
    assert cli(*asked, "--expand", path).code == 2


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "igraph", None)
    with pytest.raises(basketry.InputError, match="'symmetry' extra"):
        basketry.read([["a"]]).symmetries()
