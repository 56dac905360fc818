"""Which larger moves a chain makes, and how often."""

from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import Rows
from basketry.transversals.sampling.chain.blocks import Blocks
from basketry.transversals.sampling.chain.state import Chain
from basketry.transversals.sampling.chain.trees import Tables

_TREE_VERTICES = 150
_USEFUL_TREE = 3
"""In a dense hypergraph any two vertices close a cycle. Trees with fewer vertices than this are not redrawn."""
_REGION_VERTICES = 100
_HEATS = np.linspace(0, 0.4, 51)[1:]
_TEMPERING = 0.15
"""The entries of the edges that tempering passes over in a sweep, each way, as a share of them all."""
_MOST_BLOCKS = 2000
_USES_OF_A_BLOCK = 16


class Moves(NamedTuple):
    """The larger moves. How many a sweep makes must not depend on the state, so it is settled by their sizes."""

    trees: Blocks
    trees_per_sweep: float
    tables: Tables
    regions: Rows
    """The vertices that one tempered transition heats."""
    regions_per_sweep: float
    heats: np.ndarray
    was_inside: np.ndarray

    @staticmethod
    def of(chain: Chain, focus: np.ndarray, sweeps: int, rng: np.random.Generator) -> "Moves":
        """Blocks for so many sweeps, around roots that are drawn in proportion to `focus`.

        A sweep's trees have as many nodes as the hypergraph has vertices, times the sum of `focus`.
        """
        edges, stars = chain.cover.edges, chain.cover.stars
        width, entries, nodes_per_sweep = stars.size, len(edges.items), focus.sum() * stars.size
        uses = sweeps * nodes_per_sweep / (min(_TREE_VERTICES, width) * (1 + entries / width))
        roots = rng.choice(width, min(int(uses / _USES_OF_A_BLOCK) + 1, _MOST_BLOCKS), p=focus / focus.sum())
        trees = Blocks.around(roots, edges, stars, _TREE_VERTICES, chain.dice, trees=True)
        regions = Blocks.around(roots[::8], edges, stars, _REGION_VERTICES, chain.dice, trees=False).nodes
        useful = np.count_nonzero(trees.nodes.items < width) >= _USEFUL_TREE * len(roots)
        return Moves(
            trees=trees,
            trees_per_sweep=float(useful * nodes_per_sweep / trees.nodes.lengths().mean()),
            tables=Tables.of(width, edges.size, trees.nodes.lengths().max()),
            regions=regions,
            regions_per_sweep=float(_TEMPERING * entries / len(_HEATS) / regions.sums(stars.lengths()).mean()),
            heats=_HEATS,
            was_inside=np.empty(_REGION_VERTICES, bool),
        )
