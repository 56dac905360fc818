"""Exact transition matrices of the kernels' own moves: their source is interpreted, once for every fall of the dice."""

import math
import random

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from basketry.transversals.hypergraph import Hypergraph
from basketry.transversals.sampling import hits
from basketry.transversals.sampling.chain import state, steps, tempering, trees
from basketry.transversals.sampling.chain.blocks import Blocks
from basketry.transversals.sampling.chain.legs import Component
from basketry.transversals.sampling.dice import seeded
from tests.oracles.transversals import by_trying_all
from tests.transversals.test_listing import rows_of

FANO = [[0, 1, 2], [0, 3, 4], [0, 5, 6], [1, 3, 5], [1, 4, 6], [2, 3, 6], [2, 4, 5]]


class Falls:
    """Dice that go through all their outcomes, depth first."""

    def outcomes(self, play):
        self.pending = [[]]
        while self.pending:
            self.script, self.at, self.chance = self.pending.pop(), 0, 1.0
            yield play(), self.chance

    def among(self, weights):
        if self.at == len(self.script):
            first, *others = [side for side, weight in enumerate(weights) if weight > 0]
            self.pending += [[*self.script, side] for side in others]
            self.script.append(first)
        side = self.script[self.at]
        self.at, self.chance = self.at + 1, self.chance * weights[side] / sum(weights)
        return side

    def roll(self, _dice, sides):
        return self.among([1] * sides)

    def happens(self, _dice, chance):
        return self.among([1 - min(chance, 1), min(chance, 1)]) == 1

    def choose(self, _dice, running, count):
        return self.among(np.diff([0, *running[:count]]).tolist())


@pytest.fixture
def interpreted(monkeypatch):
    """Returns a function that gives the transition matrix of a move."""

    def matrix(case, move):
        falls, found = Falls(), np.zeros((len(case.answers),) * 2)
        chain = case.component.chain(case.inside(case.answers[0]), 0)._replace(oversize_odds=case.odds)

        def play(answer):
            hits.become(chain.cover, case.inside(answer))
            chain.size[0] = len(answer)
            move(chain, falls)
            assert chain.size[0] == chain.cover.inside.sum() and not chain.fate.any()
            return case.answers.index(set(np.flatnonzero(chain.cover.inside).tolist()))

        with monkeypatch.context() as patch:
            for module in (state, steps, trees, tempering):
                for name, value in list(vars(module).items()):
                    if hasattr(value, "py_func"):
                        patch.setattr(module, name, getattr(falls, name, value.py_func))
            for name in ("members", "add", "remove"):
                patch.setattr(hits, name, getattr(hits, name).py_func)
            for row, answer in enumerate(case.answers):
                for column, chance in falls.outcomes(lambda answer=answer: play(answer)):
                    found[row, column] += chance
        return found

    return matrix


class Case:
    """Two cases in three have twins, and some of those a required vertex or a limit on size."""

    def __init__(self, seed, edges=None, most=8):
        rng = random.Random(seed)
        while not edges or len(by_trying_all(edges)) < 4:
            width = rng.randint(5, most)
            drawn = {
                frozenset(rng.sample(range(width), rng.choice([2, 2, 3, 3, 4]))) for _ in range(rng.randint(4, 10))
            }
            simple = sorted(sorted(edge) for edge in drawn if not any(other < edge for other in drawn))
            used = sorted(set().union(*simple))
            edges = [[used.index(vertex) for vertex in edge] for edge in simple]
        self.width, self.odds, plain = max(map(max, edges)) + 1, 0.3, seed % 3 == 0
        required = [rng.randrange(self.width)] if not plain and rng.random() < 0.4 else []
        self.answers = sorted((set(found) for found in by_trying_all(edges) if found.issuperset(required)), key=sorted)
        room = len(rng.choice(self.answers)) if not plain and rng.random() < 0.4 else self.width
        weights = np.array([1 if plain else rng.choice([1, 1, 2, 5]) for _ in range(self.width)])
        graph = Hypergraph(rows_of(edges), np.arange(self.width), required=np.array(required, np.int32), room=room)
        self.component = Component.of(graph, weights)
        masses = [math.prod(weights[sorted(s)]) * self.odds ** max(len(s) - room, 0) for s in self.answers]
        self.chances = np.array(masses) / sum(masses)

    def inside(self, answer):
        return np.isin(np.arange(self.width), list(answer))

    def check(self, matrix):
        """Detailed balance, and so stationarity."""
        flows = self.chances[:, None] * matrix
        assert np.allclose(matrix.sum(axis=1), 1, rtol=0, atol=1e-12)
        assert np.allclose(flows, flows.T, rtol=0, atol=1e-12)
        assert np.allclose(self.chances @ matrix, self.chances, rtol=0, atol=1e-12)
        return matrix


def any_step(chain, falls):
    steps.neighbour_step(chain, falls.roll(None, len(chain.weights)))


def is_connected(matrix):
    return connected_components(matrix > 0, connection="strong")[0] == 1


def test_neighbour_steps_keep_the_distribution_and_connect_all_sets(interpreted):
    for seed, case in enumerate([Case(0, FANO), *map(Case, range(1, 60))]):
        assert is_connected(case.check(interpreted(case, any_step))), seed


def test_redrawing_a_tree_keeps_the_distribution(interpreted):
    moving = 0
    for seed in range(24):
        case = Case(seed)
        edges, stars = case.component.graph.edges, case.component.stars
        block = Blocks.around(np.array([seed % case.width]), edges, stars, 2 + seed % 5, seeded(seed), trees=True)
        tables = trees.Tables.of(case.width, edges.size, len(block.nodes.items))

        def move(chain, _falls, block=block, tables=tables):
            trees.redraw(chain, block.nodes.items, block.parents.items, tables)

        moving += case.check(interpreted(case, move)).trace() < len(case.answers) - 0.1
    assert moving >= 16


@pytest.mark.parametrize(("vertices", "heats"), [(2, [0.2, 0.6]), (3, [0.5])])
def test_tempering_keeps_the_distribution(interpreted, vertices, heats):
    moving = 0
    for seed in range(4):
        case = Case(seed, most=5)
        region = np.array(list(dict.fromkeys(case.component.graph.edges.items.tolist()))[:vertices])

        def move(chain, _falls, region=region):
            tempering.temper(chain, region, np.array(heats), np.empty(vertices, bool))

        moving += not np.allclose(case.check(interpreted(case, move)).diagonal(), 1)
    assert moving >= 2


def test_tempering_a_whole_component_leads_from_every_set_to_every_other(interpreted):
    case = Case(0, [[0, 1], [1, 2], [2, 3], [0, 2], [0, 3], [1, 3]])

    def move(chain, _falls):
        tempering.temper(chain, np.arange(4), np.array([0.5]), np.empty(4, bool))

    assert case.check(interpreted(case, move)).all()
