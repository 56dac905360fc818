import json
import random

import pyarrow as pa
import pytest
from pysat.formula import CNF
from pysat.solvers import Minisat22

import basketry
from basketry.itemsets.sat import plan, projection
from tests.oracles.itemsets import itemsets
from tests.support.baskets import baskets_of, known_answers, public_input, random_baskets

SOLVERS = [{"solver": "cdcl"}, *({"solver": "dpll", "branching": name} for name in ("jw", "vsids", "random"))]
KINDS = "closed", "maximal", "all"


def found(result):
    rows = result.to_arrow().to_pylist()
    assert len({tuple(row["items"]) for row in rows}) == len(rows)
    return {tuple(row["items"]): row["count"] for row in rows}


def spelt(sets):
    return " ".join(f"{''.join(items)}:{count}" for items, count in sorted(sets.items()))


@pytest.mark.parametrize("solver", ["cdcl", "dpll"])
def test_the_talks_databases(solver):
    first = basketry.read(baskets_of("abcd abce ae ade ab bd be"))
    assert spelt(found(first.itemsets(min_count=2, solver=solver))) == "a:5 ab:3 abc:2 ad:2 ae:3 b:5 bd:2 be:2 d:3 e:4"
    assert spelt(found(first.itemsets(min_count=2, kind="maximal", solver=solver))) == "abc:2 ad:2 ae:3 bd:2 be:2"
    second = basketry.read(baskets_of("cdefg*2 abcd*2 abcdf ce"))
    assert spelt(found(second.itemsets(min_count=2, solver=solver))) == "abcd:3 c:6 cd:5 cdefg:2 cdf:3 ce:3"


@pytest.mark.parametrize(("solvers", "memory"), [(SOLVERS[:1], None), (SOLVERS[1:], None), (SOLVERS, "0.01KB")])
def test_equals_brute_force(read, seeds, solvers, memory):
    for seed in seeds:
        rng = random.Random(seed)
        baskets = random_baskets(seed)
        weights = [rng.choice([1, 1, 3, [1, 500, 2**40][seed % 3]]) for _ in baskets]
        min_count, kind = rng.choice([1, 2, 3, 5, max(weights) + 2]), KINDS[seed // 3 % 3]
        lake = read(pa.table({"items": baskets, "n": weights}), weight="n", memory=memory)
        result = lake.itemsets(min_count=min_count, kind=kind, seed=seed, **rng.choice(solvers))
        assert found(result) == itemsets(baskets, min_count, kind, weights), seed


def test_sizes_and_required_items_filter():
    for seed in range(60):
        rng, baskets = random.Random(seed), random_baskets(seed)
        least, most, required = rng.randint(1, 3), rng.randint(3, 5), baskets[0][: seed % 3]
        least, most = (1, 1) if seed % 10 == 0 else (least, most)
        options = {"min_count": 2, "kind": rng.choice(KINDS), **rng.choice(SOLVERS)}
        result = basketry.read(baskets).itemsets(min_size=least, max_size=most, require=required, **options)
        expected = {
            items: count
            for items, count in itemsets(baskets, 2, options["kind"]).items()
            if least <= len(items) <= most and set(required) <= set(items)
        }
        assert (result.count(), found(result)) == (len(expected), expected), seed


@pytest.mark.parametrize("options", SOLVERS[::3])
def test_a_limit_gives_the_same_rows_in_any_order_of_baskets(options):
    baskets = random_baskets(5, most_items=14, most_baskets=60)
    variants = basketry.read(baskets), basketry.read(baskets[::-1], threads=2), basketry.read(baskets, memory="0.01KB")
    results = [found(lake.itemsets(min_count=1, limit=9, **options)) for lake in variants]
    assert len(results[0]) == 9 and results[0] == results[1] == results[2]


def test_threads_share_one_large_formula():
    lake = basketry.read([list(range(24))], threads=2)
    assert lake.itemsets(min_count=1, kind="all", require=[0], solver="dpll").count() == 2**23


@pytest.mark.parametrize("kind", KINDS)
def test_exported_shards_have_one_model_for_each_set(tmp_path, kind):
    for seed in range(8):
        baskets, folder, sets = random_baskets(seed, most_items=7), tmp_path / str(seed), []
        weights = [random.Random(seed + k).choice([1, 2, 70]) for k in range(len(baskets))]
        lake = basketry.read(pa.table({"items": baskets, "n": weights}), weight="n")
        result = lake.itemsets(min_count=73, kind=kind, constraint="size != 3", dimacs=folder)
        expected = {items: n for items, n in itemsets(baskets, 73, kind, weights).items() if len(items) != 3}
        assert found(result) == expected
        for path in folder.glob("*.cnf"):
            meanings = json.loads(path.with_suffix(".json").read_text())
            with Minisat22(bootstrap_with=CNF(from_file=path).clauses) as solver:
                for model in solver.enum_models():
                    items, counts = (
                        [value for variable, value in meanings[key].items() if int(variable) in model]
                        for key in ("items", "baskets")
                    )
                    sets.append((tuple(sorted(items)), sum(counts)))
        assert sorted(sets) == sorted(expected.items())


def test_export_never_mixes_with_other_files(read, tmp_path):
    lake = read(baskets_of("ab*2 ac"))
    assert (
        lake.itemsets(min_count=1, dimacs=tmp_path).keep().details["shards"] == len(list(tmp_path.glob("*.cnf"))) == 3
    )
    with pytest.raises(basketry.InputError, match="new or empty folder"):
        lake.itemsets(min_count=2, dimacs=tmp_path).count()


def test_export_builds_each_formula_once_and_writes_all_despite_a_limit(tmp_path, monkeypatch):
    built, encode = [], plan.encode
    monkeypatch.setattr(plan, "encode", lambda shard, request: built.append(shard.own[0]) or encode(shard, request))
    lake = basketry.read(baskets_of("abc*2 ab ac bd d"))
    rows = lake.itemsets(min_count=1, limit=2, dimacs=tmp_path).to_arrow()
    assert len(built) == len(set(built)) == len(list(tmp_path.glob("*.cnf"))) == 4
    assert rows == lake.itemsets(min_count=1, limit=2, solver="dpll").to_arrow()


def test_clauses_are_counted():
    details = basketry.read(baskets_of("ab a b*2")).itemsets(min_count=1, solver="dpll").details
    units, exclusions, covers, closures = 1 + 1, 1 + 0, 2 + 1, 2 + 2
    assert (details["shards"], details["clauses"]) == (2, units + exclusions + covers + closures)
    assert details["unsharded_clauses"] == 3 + 4 + 2


def test_clauses_are_counted_beside_rows_limits_and_groups(read):
    baskets, options = baskets_of("ab a b*2"), {"min_count": 1, "solver": "dpll"}
    whole = basketry.read(baskets).itemsets(**options).details
    for more in ({}, {"limit": 5}, {"timeout": 100}):
        assert read(baskets).itemsets(**options, **more).keep().details == whole
    twice = read(pa.table({"items": baskets * 2, "shop": [1] * 4 + [2] * 4}), by="shop").itemsets(**options).details
    assert all(twice[key] == 2 * whole[key] for key in ("shards", "clauses", "unsharded_clauses"))


def test_other_kinds_are_refused():
    with pytest.raises(basketry.InputError, match="generators"):
        basketry.read(baskets_of("ab")).itemsets(min_count=1, kind="generators", solver="dpll").count()


def test_a_formula_too_large_for_a_worker_is_refused():
    baskets = [*([0, item] for item in range(1, 6000)), list(range(1, 6000))]
    lake = basketry.read(pa.table({"items": baskets, "n": [1] * 5999 + [10**6]}), weight="n", memory="1GB")
    with pytest.raises(basketry.InputError, match="solver='search'"):
        lake.itemsets(min_count=1, solver="dpll", limit=10).count()


def test_public_answers(data):
    wanted = {("fimi/chess.dat", 1500), ("fimi/mushroom.dat", 3000), ("baskets/groceries.csv", 10)}
    for name, kind, min_count, answer in known_answers(data, *KINDS):
        if (name, min_count) in wanted:
            source, options = public_input(data, name)
            for solver in ("dpll", "cdcl") if answer < 1000 else ("dpll",):
                result = basketry.read(source, **options).itemsets(min_count=min_count, kind=kind, solver=solver)
                assert result.count() == answer, (name, kind, solver)


def test_retail_needs_a_hundredth_of_the_talks_clauses(data):
    result = basketry.read(data / "fimi/retail.dat").itemsets(min_count=10, solver="dpll")
    assert result.count() == 159_396
    assert result.details["unsharded_clauses"] == 1_451_119_564 + 88_162 + 16_470
    assert result.details["clauses"] < 14_500_000


def test_long_baskets_are_cut_to_the_items_that_matter(monkeypatch):
    monkeypatch.setattr(projection, "_LONG_BASKET", 0)
    for seed in range(120):
        rng, baskets = random.Random(seed), random_baskets(seed)
        monkeypatch.setattr(projection, "_SEARCH_STEPS", seed % 2)
        weights = [rng.choice([1, 1, 3, [1, 2**40][seed % 5 == 0]]) for _ in baskets]
        min_count, kind = max(1, int(sum(weights) * rng.random() * 0.6)), KINDS[seed % 3]
        lake = basketry.read(pa.table({"items": baskets, "n": weights}), weight="n", memory=[None, "0.01KB"][seed > 99])
        result = lake.itemsets(min_count=min_count, kind=kind, solver="dpll")
        assert found(result) == itemsets(baskets, min_count, kind, weights), seed
