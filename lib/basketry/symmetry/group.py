"""The symmetries of a lake: the permutations of items that map its weighted baskets onto themselves.

BLISS needs time and memory for each generator, and real data has thousands of trivial ones. So twins, which are in
the same baskets, become one item; items that can then be swapped become one family; and BLISS permutes families.
"""

import math
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from basketry.data.lake import Lake
from basketry.data.rows import Rows, offsets_of
from basketry.errors import InputError, StoppedError
from basketry.run import Run
from basketry.symmetry.cells import interchangeable, numbered, refined, row_kinds, shared

MAX_ENTRIES = 50_000_000
MAX_DIGITS = 4_000


class Group(NamedTuple):
    """A class is a set of interchangeable items. A family is a set of classes that are interchangeable as wholes."""

    classes: Rows
    """The codes in each. Only items that some symmetry may move have one."""
    families: np.ndarray
    """Family `f` is the classes from `families[f]` to before `families[f + 1]`."""
    moves: np.ndarray
    """Generators of the other symmetries: a row for each, of every class's image."""
    move_order: int
    """How many permutations the moves generate."""

    @staticmethod
    def trivial() -> "Group":
        return Group(Rows.concat([]), np.zeros(1, np.int64), np.empty((0, 0), np.int64), 1)

    def order(self) -> int | str:
        """The number of symmetries, in words if it is beyond 64 bits."""
        sizes = [size for size in (*self.classes.lengths().tolist(), *np.diff(self.families).tolist()) if size > 1]
        digits = math.log10(self.move_order) + sum(math.lgamma(size + 1) for size in sizes) / math.log(10)
        if digits < 18.9:
            return self.move_order * math.prod(map(math.factorial, sizes))
        return f"about {10 ** (digits % 1):.2f}e{int(digits)}"


def find_group(lake: Lake, codes: np.ndarray, colours: np.ndarray, run: Run) -> Group:
    """The symmetries of the baskets over the ascending `codes` that keep each item's colour."""
    if len(codes) < 2:
        return Group.trivial()
    pieces = lake.engine.of([lake.gather(codes)]) if lake.fits(codes) else lake.rows(codes)
    colours = refined(pieces, numbered(colours, lake.items.counts[codes]), run.out_of_time)
    if run.out_of_time():
        raise StoppedError("--timeout ran out before the symmetries were found")
    movable = shared(colours)
    if not movable.any():
        return Group.trivial()
    rows = _gathered(pieces.each(partial(_touching, movable))).sorted()
    twins = numbered(colours, row_kinds(rows.transpose(len(codes))))
    blocks = Rows.grouping(twins, int(twins.max()) + 1)
    heads = blocks.items[blocks.offsets[:-1]]
    places = np.full(len(codes), -1)
    places[heads] = np.arange(len(heads))
    rows, tints = rows.recode(places), numbered(colours[heads], blocks.lengths())
    family_of = numbered(interchangeable(rows, tints))
    sizes = np.bincount(family_of)
    shades = np.zeros(len(sizes), np.int64)
    shades[family_of] = tints
    moves, order = _permute_families(rows, family_of, numbered(shades, sizes))
    return _in_classes(codes, movable, twins, family_of[twins], moves, order)


def _touching(movable: np.ndarray, rows: Rows) -> Rows:
    return rows.take(np.flatnonzero(np.diff(offsets_of(movable[rows.items])[rows.offsets]))).merge_equal()


def _gathered(pieces: Iterable[Rows]) -> Rows:
    held, entries = [], 0
    for piece in pieces:
        held.append(piece)
        entries += len(piece.items)
        if entries > 2 * MAX_ENTRIES:
            held = [Rows.concat(held).merge_equal()]
            entries = len(held[0].items)
            if entries > MAX_ENTRIES:
                raise InputError(f"the distinct baskets of look-alike items hold over {MAX_ENTRIES:,} items in all")
    return Rows.concat(held).merge_equal()


def _permute_families(rows: Rows, family_of: np.ndarray, colours: np.ndarray) -> tuple[np.ndarray, int]:
    """Generators of the families' symmetries, and the number of those.

    A basket is known by how many it takes of each family. The graph joins it to a vertex for each such share, and
    that to its family. Families of a colour of their own cannot move, so their shares only colour the basket.
    """
    width, movable = len(colours), shared(colours)
    if not movable.any():
        return np.empty((0, width), np.int64), 1
    baskets, family, taken = _shares(rows, family_of)
    vertices = np.where(movable[family], np.cumsum(movable[family]) - 1, -1)
    fixed_parts = row_kinds(baskets.recode(np.where(movable[family], -1, np.arange(len(family)))))
    links = baskets.recode(vertices)
    linked = np.flatnonzero(links.lengths())
    links, own = links.take(linked), np.flatnonzero(movable)
    family, taken = np.searchsorted(own, family[vertices >= 0]), taken[vertices >= 0]
    layers = [colours[own], taken, numbered(fixed_parts[linked], links.weights)]
    starts = offsets_of(np.array([len(layer) for layer in layers]))
    edges = np.column_stack(
        [
            np.concatenate([family, starts[1] + links.items]),
            np.repeat(np.arange(starts[1], starts[3]), np.append(np.ones(len(family), np.int64), links.lengths())),
        ]
    )
    found, order = _bliss(edges, numbered(np.repeat(np.arange(3), np.diff(starts)), np.concatenate(layers)))
    moves = np.tile(np.arange(width), (len(found), 1))
    for move, images in zip(moves, found, strict=True):
        move[own] = own[images[: len(own)]]
    return moves, order


def _shares(rows: Rows, family_of: np.ndarray) -> tuple[Rows, np.ndarray, np.ndarray]:
    """The distinct baskets as rows of shares, and each share's family and number of items."""
    width = len(family_of)
    cells = np.repeat(np.arange(rows.size), rows.lengths()) * width + family_of[rows.items]
    cells, taken = np.unique(cells, return_counts=True)
    shares, items = np.unique(cells % width * (width + 1) + taken, return_inverse=True)
    baskets = Rows.of(offsets_of(np.bincount(cells // width, minlength=rows.size)), items, rows.weights)
    return baskets.take(np.unique(row_kinds(baskets), return_index=True)[1]), *np.divmod(shares, width + 1)


def _bliss(edges: np.ndarray, colours: np.ndarray) -> tuple[list[list[int]], int]:
    from igraph import Graph

    graph, tints = Graph(len(colours), edges), colours.tolist()
    try:
        order = graph.count_automorphisms(color=tints)
    except ValueError:  # igraph hands the number over as text, and Python may refuse to read one so long.
        order = 10**MAX_DIGITS
    if order >= 10**MAX_DIGITS:
        raise InputError(f"the input has over 10^{MAX_DIGITS} symmetries besides those of interchangeable items")
    return graph.automorphism_group(color=tints) if order > 1 else [], order


def _in_classes(
    codes: np.ndarray, movable: np.ndarray, twins: np.ndarray, family: np.ndarray, moves: np.ndarray, order: int
) -> Group:
    """`twins` and `family` number each item's. Twins are a class each; a family without twins is a single class."""
    codes, twins, family = codes[movable], np.where(shared(twins), twins, -1)[movable], family[movable]
    class_of, kept = numbered(family, twins), np.unique(family)
    members = Rows.grouping(class_of, int(class_of.max()) + 1)
    own = np.searchsorted(kept, family[members.items[members.offsets[:-1]]])
    starts = offsets_of(np.bincount(own))
    images = starts[np.searchsorted(kept, moves[:, kept[own]])] + np.arange(len(own)) - starts[own]
    return Group(members._replace(items=codes[members.items].astype(np.int32)), starts, images, order)
