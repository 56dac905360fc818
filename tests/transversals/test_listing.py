import math
import random

import numpy as np
import pytest

import basketry
from basketry.core.engines.local.engine import LocalEngine
from basketry.core.model.errors import InputError, StoppedError
from basketry.core.model.run import Run
from basketry.transversals import listing, search
from basketry.transversals.supersets import minimal_rows
from basketry.transversals.tree import Tree
from tests.oracles.transversals import by_berge, by_trying_all, is_minimal
from tests.support.baskets import known_answers, public_input
from tests.transversals.cases import (
    PAPER,
    graph_of,
    path,
    path_answers,
    problem,
    random_edges,
    rows_of,
    sets_of,
    subsets,
)


def frozen(chunks):
    return [frozenset(rows.row(r).tolist()) for rows in chunks for r in range(rows.size)]


def test_lists_and_counts_equal_brute_force(read, seeds):
    for seed in seeds:
        for edges, options, answers in map(problem, (2 * seed, 2 * seed + 1)):
            baskets = read(edges)
            assert sets_of(baskets.transversals(**options)) == answers, seed
            assert baskets.transversals(count=True, **options).count() == len(answers), seed


def test_a_search_split_at_every_step_finds_each_answer_once():
    for seed in range(40):
        edges, options, _ = problem(seed)
        graph = graph_of(edges, options.get("require", ()), max_size=options.get("max_size"))
        if not graph.width:
            continue
        tree, found = Tree.of(graph), []
        nodes = [tree.root]
        while nodes:
            walker = search.Mmcs(tree, nodes.pop(), collects=True)
            while not walker.done:
                walker.advance(300 * (seed % 5) + walker.work)
                found += frozen(listing.expand(graph, walker.found()))
                nodes += walker.give_away(seed % 3) if walker.walk.path.any() and not walker.done else []
        whole = frozen(listing.answers(LocalEngine(threads=1), graph, Run()))
        assert len(found) == len(whole) and set(found) == set(whole), seed


def test_workers_share_a_long_search(read):
    baskets = read(subsets(19, 10), threads=2)
    table = baskets.transversals().to_arrow()
    assert len(set(map(tuple, table["items"].to_pylist()))) == len(table) == math.comb(19, 10)
    assert set(table["size"].to_pylist()) == {10}
    assert baskets.transversals(count=True).count() == len(table)


def test_rows_in_memory():
    assert set(frozen(listing.minimal_transversals(rows_of(PAPER), Run()))) == by_trying_all(PAPER)
    assert frozen(listing.minimal_transversals(rows_of([]), Run())) == [frozenset()]
    assert frozen(listing.minimal_transversals(rows_of([[1], []]), Run())) == []


def test_no_edges_have_one_answer_and_an_empty_edge_is_named(read):
    with pytest.raises(InputError, match=r"1 basket is empty.*skip_empty"):
        read([["a"], []]).transversals()
    assert sets_of(read([["a"], []]).transversals(skip_empty=True)) == {frozenset("a")}
    nothing = read([[]])
    for options in ({}, {"sample": 2}, {"sample": 2, "method": "local-search"}, {"cheapest": 2}, {"explain": True}):
        assert sets_of(nothing.transversals(skip_empty=True, **options)) == {frozenset()}
    assert nothing.transversals(skip_empty=True, count=True, estimate=True).count() == 1


def test_a_limit_gives_the_same_rows_for_any_order_of_the_baskets(read):
    edges = random_edges(1, 300, 500, 3)
    expected = sets_of(basketry.read(edges, threads=1).transversals(limit=25))
    result = read(edges[::-1]).transversals(limit=25)
    assert (sets_of(result), result.status, result.stopped_by) == (expected, "stopped", "limit")
    assert len(expected) == 25 and all(is_minimal(items, edges) for items in expected)


def test_a_timeout_keeps_what_was_found():
    edges = path(300)
    baskets = basketry.read(edges, threads=2)
    baskets.transversals(limit=1).count()
    result = baskets.transversals(timeout=0.1)
    assert (result.status, result.stopped_by) == ("stopped", "timeout")
    assert is_minimal(next(result.batches())["items"][0].as_py(), edges)
    assert 0 < baskets.transversals(count=True, timeout=0.1).count() <= path_answers(300)


def test_a_lake_is_simplified_in_its_partitions(read):
    rng = random.Random(5)
    core = [[0], *(rng.sample(range(1, 14), rng.randint(2, 4)) for _ in range(10))]
    lake = core + [sorted({*rng.choice(core), *rng.sample(range(40), 4)}) for _ in range(3000)]
    baskets = read(lake, memory="8KB")
    assert sets_of(baskets.transversals()) == by_berge(core)
    assert sets_of(baskets.transversals(exclude=[1, 2])) == {a for a in by_berge(core) if a.isdisjoint([1, 2])}
    local = {"sample": 5, "method": "local-search"}
    assert sets_of(baskets.transversals(**local)) == sets_of(basketry.read(lake).transversals(**local))


def test_partitions_simplify_as_the_driver_does(monkeypatch):
    monkeypatch.setattr("basketry.transversals.simplify._GATHERED_AT_ONCE", 0)
    monkeypatch.setattr("basketry.transversals.supersets._SHORT_PER_ITEM", 2)
    for edges, options, answers in map(problem, range(60)):
        assert sets_of(basketry.read(edges).transversals(**options)) == answers, edges


@pytest.mark.parametrize(("width", "sizes"), [(24, (7, 14)), (600, (2, 5))], ids=["dense", "sparse"])
def test_supersets_are_dropped(width, sizes):
    rng = random.Random(width)
    edges = {frozenset(rng.sample(range(width), rng.randint(*sizes))) for _ in range(4500)}
    masks = np.array([[v in edge for v in range(width)] for edge in edges], np.float32)
    held = (masks @ (1 - masks).T == 0).sum(axis=0)
    minimal = {edge for edge, count in zip(edges, held, strict=True) if count == 1}
    assert set(frozen([minimal_rows(rows_of(edges), width, Run())])) == minimal and len(minimal) < len(edges)


def test_a_hypergraph_too_large_for_a_worker_stops_with_its_size():
    with pytest.raises(StoppedError, match=r"need up to 31\.3kB.*memory"):
        basketry.read(subsets(14, 4), memory="8KB").transversals(sample=1)


def test_groups_are_answered_apart(read):
    table = [{"store": store, "items": edge} for store in range(4) for edge in problem(4 * store)[0]]
    rows = read(table, by="store").transversals().to_arrow().to_pylist()
    for store in range(4):
        assert {frozenset(row["items"]) for row in rows if row["store"] == store} == by_berge(problem(4 * store)[0])


def test_public_answers(data):
    for name, _, _, answer in known_answers(data, "transversals"):
        baskets = basketry.read(public_input(data, name)[0])
        assert baskets.transversals(count=True).count() == answer, name
        if answer < 3_000_000:
            assert sum(map(len, baskets.transversals().batches())) == answer, name


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"count": True, "sample": 3}, "give one"),
        ({"estimate": True}, "needs count=True"),
        ({"costs": {1: 2}}, "needs cheapest"),
        ({"neighbours": 2}, "needs sample"),
        ({"require": 77}, "no basket holds the item 77"),
    ],
)
def test_options_that_do_not_go_together(options, cause):
    with pytest.raises(InputError, match=cause):
        basketry.read(PAPER).transversals(**options)
