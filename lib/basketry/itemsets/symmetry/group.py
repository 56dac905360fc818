"""The symmetries of a lake: the permutations of items that map its weighted baskets onto themselves.

BLISS needs time and memory for each generator, and real data has thousands of trivial ones. So twins, which are in
the same baskets, become one item; items that can then be swapped become one family; and a graph of the
families gives the rest.
"""

import math
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from basketry.core.model.errors import InputError, StoppedError
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows, offsets_of
from basketry.core.model.run import Run
from basketry.itemsets.symmetry.cells import interchangeable, refined, shared
from basketry.itemsets.symmetry.graph import Kind, kinds_of
from basketry.itemsets.twins import numbered, row_kinds

MAX_ENTRIES = 50_000_000


class Group(NamedTuple):
    """A class is a set of interchangeable items. A family is a set of classes that are interchangeable as wholes."""

    classes: Rows
    """The codes in each. Only items that some symmetry may move have one."""
    families: np.ndarray
    """Family `f` is the classes from `families[f]` to before `families[f + 1]`."""
    kinds: list[Kind]
    """The other symmetries, with classes as the vertices."""

    @staticmethod
    def trivial() -> "Group":
        return Group(Rows.concat([]), np.zeros(1, np.int64), [])

    def order(self) -> int | str:
        """The number of symmetries, in words if it is beyond 64 bits."""
        sizes = [size for size in (*self.classes.lengths().tolist(), *np.diff(self.families).tolist()) if size > 1]
        digits = sum(math.log10(kind.order) for kind in self.kinds)
        digits += sum(math.lgamma(size + 1) for size in sizes) / math.log(10)
        if digits < 18.9:
            return math.prod(kind.order for kind in self.kinds) * math.prod(map(math.factorial, sizes))
        return f"about {10 ** (digits % 1):.2f}e{int(digits)}"


def find_group(lake: Lake, codes: np.ndarray, colours: np.ndarray, run: Run) -> Group:
    """The symmetries of the baskets over the ascending `codes` that keep each item's colour."""
    if len(codes) < 2:
        return Group.trivial()
    coded = lake.rows(codes)
    if lake.fits(codes):
        coded = lake.engine.stream(coded.collect().copy, in_order=False)
    colours = refined(coded, numbered(colours, lake.items.counts[codes]), run.out_of_time)
    if run.out_of_time():
        raise StoppedError("--timeout ran out before the symmetries were found")
    movable = shared(colours)
    if not movable.any():
        return Group.trivial()
    rows = _gathered(coded.each(partial(Rows.with_any, marked=movable)).each(Rows.merge_equal)).sorted()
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
    kinds = _permute_families(rows, family_of, numbered(shades, sizes))
    return _in_classes(codes, movable, twins, family_of[twins], kinds)


def _gathered(coded: Iterable[Rows]) -> Rows:
    held, entries = [], 0
    for chunk in coded:
        held.append(chunk)
        entries += len(chunk.items)
        if entries > 2 * MAX_ENTRIES:
            held = [Rows.concat(held).merge_equal()]
            entries = len(held[0].items)
            if entries > MAX_ENTRIES:
                raise InputError(f"the distinct baskets of look-alike items hold over {MAX_ENTRIES:,} items in all")
    return Rows.concat(held).merge_equal()


def _permute_families(rows: Rows, family_of: np.ndarray, colours: np.ndarray) -> list[Kind]:
    """The symmetries of the families.

    A basket is known by how many it takes of each family. The graph joins it to a vertex for each such share, and
    that to its family. Families of a colour of their own cannot move, so their shares only colour the basket.
    """
    movable = shared(colours)
    if not movable.any():
        return []
    baskets, family, taken = _shares(rows, family_of)
    vertices = np.where(movable[family], np.cumsum(movable[family]) - 1, -1)
    fixed_parts = row_kinds(baskets.recode(np.where(movable[family], -1, np.arange(len(family)))))
    links = baskets.recode(vertices)
    linked = np.flatnonzero(links.lengths())
    links, own = links.take(linked), np.flatnonzero(movable)
    family, taken = np.searchsorted(own, family[vertices >= 0]), taken[vertices >= 0]
    layers = [colours[own], taken, numbered(fixed_parts[linked], links.weights)]
    sizes = [len(layer) for layer in layers]
    lengths = np.concatenate([np.repeat([0, 1], sizes[:2]), links.lengths()])
    graph = Rows.of(offsets_of(lengths), np.concatenate([family, len(own) + links.items]))
    kinds = kinds_of(graph, numbered(np.repeat(np.arange(3), sizes), np.concatenate(layers)))
    return [_of_families(kind, own) for kind in kinds]


def _of_families(kind: Kind, families: np.ndarray) -> Kind:
    """Their vertices have the lowest numbers and colours, so they are a part's first columns."""
    width = np.count_nonzero(kind.parts[0] < len(families))
    return Kind(families[kind.parts[:, :width]], [images[:width] for images in kind.generators], kind.order)


def _shares(rows: Rows, family_of: np.ndarray) -> tuple[Rows, np.ndarray, np.ndarray]:
    """The distinct baskets as rows of shares, and each share's family and number of items."""
    width = len(family_of)
    cells = np.repeat(np.arange(rows.size), rows.lengths()) * width + family_of[rows.items]
    cells, taken = np.unique(cells, return_counts=True)
    shares, items = np.unique(cells % width * (width + 1) + taken, return_inverse=True)
    baskets = Rows.of(offsets_of(np.bincount(cells // width, minlength=rows.size)), items, rows.weights)
    return baskets.take(np.unique(row_kinds(baskets), return_index=True)[1]), *np.divmod(shares, width + 1)


def _in_classes(
    codes: np.ndarray, movable: np.ndarray, twins: np.ndarray, family: np.ndarray, kinds: list[Kind]
) -> Group:
    """`twins` and `family` number each item's. Twins are a class each; a family without twins is a single class."""
    codes, twins, family = codes[movable], np.where(shared(twins), twins, -1)[movable], family[movable]
    class_of, kept = numbered(family, twins), np.unique(family)
    members = Rows.grouping(class_of, int(class_of.max()) + 1)
    starts = offsets_of(np.bincount(np.searchsorted(kept, family[members.items[members.offsets[:-1]]])))
    kinds = [_widened(kind._replace(parts=np.searchsorted(kept, kind.parts)), starts) for kind in kinds]
    return Group(members._replace(items=codes[members.items].astype(np.int32)), starts, kinds)


def _widened(kind: Kind, starts: np.ndarray) -> Kind:
    """With a column for each class of a family, in place of the family's."""
    sizes = starts[kind.parts[0] + 1] - starts[kind.parts[0]]
    firsts, owners = offsets_of(sizes), np.repeat(np.arange(len(sizes)), sizes)
    places = np.arange(firsts[-1]) - firsts[owners]
    generators = [firsts[images[owners]] + places for images in kind.generators]
    return Kind(starts[kind.parts[:, owners]] + places, generators, kind.order)
