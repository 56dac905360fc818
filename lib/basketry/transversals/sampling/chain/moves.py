"""Which larger moves a chain makes, and how often."""

from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import Rows
from basketry.transversals.sampling.chain.blocks import Blocks
from basketry.transversals.sampling.chain.state import Chain
from basketry.transversals.sampling.chain.trees import Tables

_TREE_VERTICES = 150
_REGION_VERTICES = 100
_HEATS = 0.4 * np.linspace(0, 1, 51)[1:]
_MOST_BLOCKS = 2000
_USES_OF_A_BLOCK = 16
_TEMPER_SHARE = 0.15


class Moves(NamedTuple):
    """The larger moves. How many a sweep makes must not depend on the state, so it is settled by their sizes."""

    trees: Blocks
    trees_per_sweep: float
    tables: Tables
    regions: Rows
    regions_per_sweep: float
    heats: np.ndarray
    was_inside: np.ndarray

    @staticmethod
    def of(chain: Chain, focus: np.ndarray, sweeps: int, rng: np.random.Generator) -> "Moves":
        """Blocks for so many sweeps, around roots that are drawn in proportion to `focus`.

        Its sum scales the number of trees.
        """
        edges, stars = chain.cover.edges, chain.cover.stars
        degrees, entries = stars.lengths(), len(edges.items)
        nodes_each = min(_TREE_VERTICES, stars.size) * (1 + entries / stars.size)
        wanted = min(int(focus.sum() * sweeps * stars.size / nodes_each / _USES_OF_A_BLOCK) + 1, _MOST_BLOCKS)
        roots = rng.choice(stars.size, wanted, p=focus / focus.sum())
        trees = Blocks.around(roots, edges, stars, _TREE_VERTICES, chain.dice, trees=True)
        regions = Blocks.around(
            roots[::_USES_OF_A_BLOCK], edges, stars, _REGION_VERTICES, chain.dice, trees=False
        ).nodes
        nodes = trees.nodes.lengths()
        return Moves(
            trees=trees,
            trees_per_sweep=float(focus.sum() * stars.size / nodes.mean()),
            tables=Tables.of(stars.size, edges.size, nodes.max()),
            regions=regions,
            regions_per_sweep=float(_TEMPER_SHARE * 2 * entries / (len(_HEATS) * regions.sums(degrees).mean())),
            heats=_HEATS,
            was_inside=np.empty(_REGION_VERTICES, bool),
        )
