"""What the search keeps between its pauses."""

from typing import NamedTuple

import numpy as np

from basketry.core.mining.constraints.kernel import Constraints
from basketry.core.model.rows import Rows
from basketry.core.native.pointers import Record

GONE, CANDIDATE, ABSORBED, WITNESS = range(4)
"""A column's role in a visit. A witness is in no set below the node, but may show that one is not closed."""
TABLED = 6
"""So few candidates have a table of all their subsets."""


class Table(NamedTuple):
    """Baskets over columns. A row has its witnesses first, and then its candidates in ascending order.

    A task's first table is shared, and never changed. Those of the nodes on its path lie end to end in another, where
    each numbers its own columns from 0.
    """

    rows: Rows
    values: np.ndarray  # int64, for each entry
    bases: np.ndarray  # int64, for each row
    # For each column:
    starts: np.ndarray  # int64, of its rows in `holders`, and one more
    holders: np.ndarray  # int32
    ranks: np.ndarray  # int32
    bounds: np.ndarray  # int64, EFIM's sub-tree utility: the most that a set below that child is worth


class Demands(NamedTuple):
    constraints: Constraints
    required: np.ndarray  # bool, for each rank
    spans: np.ndarray  # int32, as `Lineage.spans` has them for each rank; there are none without a hierarchy


class State(Record):
    closed: int
    floor: int
    min_count: int
    min_size: int
    max_size: int
    required: int  # How many ranks are.
    counting: int
    in_order: int  # Whether the order of the answers must not depend on how much was pruned.
    step: int  # 1 to visit children rarest first, or -1.
    depth: int
    found: int
    # If not 0, the sets of `fewest` to `most` of so many candidates are answers too, and are too many for `found`.
    uncounted: int
    fewest: int
    most: int
    work: int


class Needs(Record):
    """How long the arrays must be, after CRAMPED."""

    drafted: int
    rows: int
    entries: int
    columns: int


class Frame(Record):
    """A node on the path."""

    size: int
    # Its columns are `first` to `last` of its table. The path's tables end at `rows` and `last`.
    first: int
    last: int
    rows: int
    # The children still to visit are its columns `range(next, stop, step)`.
    next: int
    stop: int
    step: int


class Visit(Record):
    """The node that is being visited."""

    size: int
    count: int
    value: int
    closed: int  # False once an item is known that could join it without lowering its count.
    volume: int  # The entries that its rows may come to.
    # The lengths of the lists in `Columns`, and of the drafts.
    touched: int
    candidates: int
    witnesses: int
    height: int


class Draft(Record):
    """One of the visited node's rows. Its candidates are `start` to `stop`, in the parent's table until sifted."""

    row: int
    entry: int  # Where the parent's row has the node's last item.
    start: int
    stop: int
    base: int
    top: int
    key: int  # A hash of its candidates.
    weight: int
    # Its witnesses, in `Scratch.witnesses`.
    first: int
    last: int


class Columns(NamedTuple):
    """What a visit learns of the parent's columns."""

    # By column, and zero between visits.
    roles: np.ndarray  # uint8
    counts: np.ndarray
    bounds: np.ndarray
    heights: np.ndarray
    # By column.
    places: np.ndarray  # int32, in the new table
    stamps: np.ndarray  # int32, 1 for a witness that a row was just seen to hold
    # Lists of columns, int32.
    touched: np.ndarray
    candidates: np.ndarray
    witnesses: np.ndarray


class Scratch(NamedTuple):
    """The entries of the drafts."""

    items: np.ndarray  # int32
    values: np.ndarray
    witnesses: np.ndarray  # int32
    by_column: np.ndarray  # The values again, as `Table.holders` lists their rows.


class Workspace(NamedTuple):
    state: np.ndarray  # One `State`.
    needs: np.ndarray  # One `Needs`.
    visit: np.ndarray  # One `Visit`.
    frames: np.ndarray
    path: Table
    chosen: np.ndarray  # int32, the ranks of the path
    columns: Columns
    drafts: np.ndarray
    scratch: Scratch
    slots: np.ndarray  # int32, drafts by their hash, plus one
    cells: np.ndarray  # A vector for each subset of `TABLED` candidates.
