"""A sweep: as many tries of a neighbour step as there are vertices, and some larger moves around the slow ones."""

import numpy as np

from basketry.core.native.jit import bare, step
from basketry.transversals.sampling.chain.moves import Moves
from basketry.transversals.sampling.chain.state import Chain
from basketry.transversals.sampling.chain.steps import neighbour_step
from basketry.transversals.sampling.chain.tempering import temper
from basketry.transversals.sampling.chain.trees import redraw
from basketry.transversals.sampling.dice import happens, roll
from basketry.transversals.sampling.hits import members


@bare
def sweep(chain: Chain, moves: Moves, states: np.ndarray) -> None:
    """Fill each row of `states` with the set after one more sweep."""
    trees = moves.trees
    for state in states:
        for _ in range(len(state)):
            neighbour_step(chain, roll(chain.dice, len(state)))
        for _ in range(_rounded(chain.dice, moves.trees_per_sweep)):
            tree = roll(chain.dice, len(trees.nodes.weights))
            redraw(chain, members(trees.nodes, tree), members(trees.parents, tree), moves.tables)
        for _ in range(_rounded(chain.dice, moves.regions_per_sweep)):
            region = roll(chain.dice, len(moves.regions.weights))
            temper(chain, members(moves.regions, region), moves.heats, moves.was_inside)
        for vertex in range(len(state)):
            state[vertex] = chain.cover.inside[vertex]


@step
def _rounded(dice: np.ndarray, mean: float) -> int:
    return int(mean) + happens(dice, mean % 1)
