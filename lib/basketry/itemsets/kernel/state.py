"""The records that a walk keeps, and how it stores answers. Their pointers lead into arrays that the walker owns."""

from basketry.core.native.jit import step
from basketry.core.native.pointers import Bytes, Int32s, Int64s, Record, part

CLOSED, MAXIMAL, ALL, GENERATORS = range(4)
LISTS, COLUMNS, MASKS = range(3)
MOST_PERFECT = 32
"""With more perfect items than this, the number of a node's sets may not fit in a word."""


class Walk(Record):
    kind: int
    min_count: int
    floor: int  # No set below this count is wanted. Unlike min_count it may rise, since it does not shape the tree.
    min_size: int
    max_size: int
    counting: int
    weighted: int  # Whether some basket counts more than once.
    filtered: int  # Whether there are constraints.
    required: Bytes  # By rank: whether every answer holds it.
    in_order: int  # Whether the order of the answers must not depend on the forms of the nodes.
    coarseness: int  # Low bits of a count that the order of the candidates ignores.
    witnessed_from: int  # The first item on the path whose removal the baskets at hand can judge.
    depth: int
    work: int  # About in nanoseconds.
    # The output, which has the shape of `Found`.
    counted: int
    emitted: int
    out_offsets: Int64s
    out_items: Int32s
    out_counts: Int64s
    # By place on the path.
    chosen: Int32s  # The ranks in the itemset.
    trail: Int64s  # The handle of each item that was branched on.
    groups: Int32s  # How many twins each branch stood for.
    # What a survey learns of the parent's entries in the child.
    counts: Int64s  # By entry.
    bitsets: Int64s  # By entry: its baskets, if they fit in a word.
    later: Int64s  # The frequent entries after the child's own.
    keys: Int64s  # The child's candidates, to be sorted.
    # Scratch memory, each explained by the function that uses it. The first two are zero between visits.
    tally: Int64s
    slots: Int64s
    touched: Int64s
    wanted: Int64s
    sizes: Int64s
    cursors: Int64s
    sources: Int64s
    unproved: Int64s
    moved: Int64s
    sorted: Int64s
    buckets: Int64s
    owners: Int64s
    transposed: Int64s
    bit_counts: Int64s
    table_ranks: Int64s
    latest: Int64s
    cells: Int64s


class Node(Record):
    form: int
    support: int
    size: int  # The itemset is `chosen[:size]`.
    perfect: int  # Further items that all its baskets hold, when those are only being counted.
    grouped: int  # Whether twin candidates, which are in the same baskets, are next to each other.
    has_twins: int  # Whether a branch on the path stood for several.
    missing: int  # Required items that it lacks.
    # Entries are the items that are frequent with the itemset. Those from `first` to `live` may not be added, but
    # bear on what is closed or maximal. Those from `live` to `end` are the candidates, rarest first. The child that
    # adds one of them may not add an earlier one.
    first: int
    live: int
    end: int
    ranks: Int64s
    counts: Int64s
    handles: Int64s  # What the form knows each entry by: its number in the parent, its column, or its bit.
    # The children still to visit are `range(next, stop, step)`.
    next: int
    stop: int
    step: int
    tail: int  # The candidates from here on are frequent all together.
    # Its baskets, as lists.
    height: int  # How many there are, in any form.
    volume: int  # Their items in all.
    gathered: Int32s  # As the parent has them, end to end.
    offsets: Int64s
    items: Int32s
    weights: Int64s  # Of masks too.
    starts: Int64s  # Entry `e` is in the baskets `occurrences[starts[e]:starts[e + 1]]`.
    occurrences: Int32s
    # As columns.
    words: int  # The length of a column.
    cover: Int64s  # Which baskets are the node's.
    columns: Int64s  # First a column for each binary digit of the weights, then those of the entries.
    digits: int
    # As masks.
    masks: Int64s
    common: int  # The bits that they all have.
    # The memory that belongs to this depth, and how many of its words are taken.
    block: Int64s
    used: int
    limit: int


@step
def reserve(node: Node, words: int) -> Int64s:
    """Room for so many words, on a cache line. It is unusable while the node is `cramped`."""
    room = part(node.block, node.used, words)
    node.used += (words + 7) & -8
    return room


@step
def cramped(node: Node) -> bool:
    return node.used > node.limit


@step
def takes_closures(walk: Walk) -> bool:
    """Whether the answers are closed sets, as maximal ones are too."""
    return walk.kind <= MAXIMAL


@step
def fill(words: Int64s, size: int, value: int) -> None:
    for k in range(size):
        words[k] = value


@step
def _emit(walk: Walk, items: Int32s, size: int, count: int) -> None:
    offsets, row = walk.out_offsets, walk.emitted
    out = walk.out_items + offsets[row]
    for k in range(size):
        out[k] = items[k]
    offsets[row + 1] = offsets[row] + size
    walk.out_counts[row] = count
    walk.emitted = row + 1


@step
def report(walk: Walk, node: Node, size: int, count: int) -> None:
    """List the itemset `chosen[:size]`, or count those that it makes with the node's perfect items.

    A number that may not fit in a word goes out as a row, of the path's twin groups and the perfect items.
    """
    if walk.kind == ALL and walk.counting and (node.has_twins or node.perfect > MOST_PERFECT):
        _emit(walk, walk.groups, size, node.perfect)
    elif walk.counting:
        walk.counted += _subsets(node.perfect, walk.min_size - size, walk.max_size - size)
    elif size >= walk.min_size:
        _emit(walk, walk.chosen, size, count)


def subsets(items: int, fewest: int, most: int) -> int:
    """How many subsets have a size within the bounds. With no upper bound, it counts those that are too small."""
    unbounded, count, ways = most >= items, 0, 1
    for size in range(min(fewest - 1, items) + 1 if unbounded else most + 1):
        count += ways * (unbounded or size >= fewest)
        ways = ways * (items - size) // (size + 1)
    return (1 << items) - count if unbounded else count


_subsets = step(subsets)
