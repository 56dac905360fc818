import re

import numpy as np
import pytest

from basketry.core.engines.local.engine import LocalEngine
from basketry.core.model.errors import InputError
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.transversals import counting
from basketry.transversals.hypergraph import Hypergraph
from basketry.transversals.tree import Tree
from tests.transversals.cases import graph_of, problem


def test_a_search_with_a_small_pool_finds_the_same_answers():
    for seed in range(40):
        edges, options, answers = problem(seed)
        if (graph := graph_of(edges, **options)).width:
            tree = Tree.of(graph)._replace(pool=10 * (seed % 7))
            assert counting.by_search(LocalEngine(threads=1), {0: (tree, None)}, Run())[0].total() == len(answers)


def test_searches_that_would_pass_the_memory_are_refused_with_enough():
    edges = Rows.of(np.arange(0, 1_200_001, 2), np.arange(1_200_000))
    tree = Tree.of(Hypergraph(edges, np.arange(1_200_000)))
    with pytest.raises(InputError, match="600,000 baskets would not fit") as refusal:
        tree.within(LocalEngine(threads=8, memory=100 << 20))
    enough = int(re.search(r"--memory (\d+)GB", str(refusal.value))[1]) << 30
    assert 8 * tree.within(LocalEngine(threads=8, memory=enough)).pool <= enough // 8
