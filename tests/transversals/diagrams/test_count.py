import math
import random
from collections import Counter

import numpy as np
import pytest

from basketry.core.engines.local.engine import LocalEngine
from basketry.core.model.run import Run
from basketry.transversals.counting import by_search
from basketry.transversals.diagrams import count, dual, orders
from basketry.transversals.factors import factors_of
from basketry.transversals.tree import Tree
from tests.transversals.cases import (
    graph_of,
    grid,
    path,
    path_answers,
    problem,
    random_edges,
    random_tree,
    tree_answers,
)

MEMORY = 1 << 28


def whole(edges, **options):
    graph = graph_of(edges, **options)
    return graph, factors_of(graph, split=False)[0] if graph.width else None


@pytest.mark.parametrize("order", orders.ORDERS)
def test_every_order_gives_the_sizes_of_brute_force(order, monkeypatch):
    monkeypatch.setattr(count, "ORDERS", [order])
    monkeypatch.setattr(dual, "_FIRST_PAUSE", 2)
    for seed in range(80):
        edges, options, answers = problem(seed)
        graph, factor = whole(edges, **options)
        if factor:
            found = count.count(factor, count.ENDLESS, MEMORY, Run())
            sizes = Counter(0 if graph.room is None else len(answer) - len(graph.forced) for answer in answers)
            assert found == sizes, seed


def test_edges_that_hold_others_change_nothing():
    graph, _ = whole(path(12))
    edges = graph.edges.concat([graph.edges, graph.edges.of(np.array([0, 3, 15]), np.array([0, 1, 2, *range(12)]))])
    (factor,) = factors_of(graph._replace(edges=edges), twins=False)
    assert count.count(factor, count.ENDLESS, MEMORY, Run()).total() == path_answers(12)


def test_a_tree_with_shuffled_labels_is_taken_apart():
    edges = random_tree(random.Random(0), 2000)
    assert count.count(whole(edges)[1], count.ENDLESS, MEMORY, Run()).total() == tree_answers(edges)


def test_a_grid_that_fills_many_tables_has_the_count_of_the_search():
    graph, factor = whole(grid(7, 8))
    searched = by_search(LocalEngine(threads=1), {0: (Tree.of(graph), None)}, Run())[0]
    assert count.count(factor._replace(graph=graph._replace(room=55)), count.ENDLESS, MEMORY, Run()) == searched


def test_a_diagram_gives_up_at_its_memory_its_work_and_its_deadline():
    factor = whole(random_edges(0, 60, 90, 3))[1]
    assert count.count(factor, math.inf, 1 << 22, Run()) is None
    assert count.count(factor, 1e8, MEMORY, Run()) is None
    assert count.count(factor, math.inf, MEMORY, Run(deadline=0)) is None
