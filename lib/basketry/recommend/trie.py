"""Rules arranged for matching: a trie of antecedents, each with the items that it offers."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.model import schemas
from basketry.core.model.ordering import Order
from basketry.core.model.rows import Rows, sort_key
from basketry.core.native.jit import bare, u


class Trie(NamedTuple):
    """Nodes in preorder. Node 0 is the empty antecedent, and the nodes below `n` end at `after[n]`."""

    items: np.ndarray  # int32
    after: np.ndarray  # int32
    best: np.ndarray  # int32, the first offer of the node or any below it
    roots: np.ndarray  # int32, for each item: its node below node 0, or 0


class Book(NamedTuple):
    """An offer is a rule and one item of its consequent. Offers are numbered best first."""

    trie: Trie
    offers: Rows
    """For each node, its offers."""
    items: np.ndarray
    rules: np.ndarray

    @staticmethod
    def of(rules: pa.RecordBatch, order: Order, width: int) -> Book:
        """`order` ranks the rules. Ties go to the first item, then to the shorter and earlier antecedent."""
        left, right = (Rows.of(*schemas.flat(rules[side])) for side in ("antecedent", "consequent"))
        spelling = sort_key(left.offsets, left.items)
        by_antecedent = schemas.numbers(pc.sort_indices(spelling))
        room = len(left.items) + 1
        trie = Trie(*(np.zeros(size, np.int32) for size in (room, room, room, width)))
        homes, parents = np.empty(len(rules), np.int32), np.zeros(room, np.int32)
        nodes = _grow(left, by_antecedent.astype(np.int64), trie, parents, homes)

        owners = np.repeat(np.arange(len(rules), dtype=np.int32), right.lengths())
        keys = {name: rules[name].take(schemas.array(owners)) for name, _ in order}
        ties = {"item": right.items, "length": left.lengths()[owners], "node": homes[owners]}
        keys |= {name: schemas.array(column) for name, column in ties.items()}
        keys["consequent"] = sort_key(right.offsets, right.items).take(schemas.array(owners))
        directions = [(name, dict(order).get(name, "ascending")) for name in keys]
        ranked = schemas.numbers(pc.sort_indices(pa.RecordBatch.from_arrays([*keys.values()], [*keys]), directions))
        offers = Rows.grouping(homes[owners[ranked]], nodes)
        _summarise(trie, parents, offers)
        return Book(trie, offers, right.items[ranked], owners[ranked])


@bare
def _grow(antecedents: Rows, in_order: np.ndarray, trie: Trie, parents: np.ndarray, homes: np.ndarray) -> int:
    """Add the sorted antecedents, each from where it parts with the one before. Returns the number of nodes."""
    offsets, items = antecedents.offsets, antecedents.items
    nodes, node, depth, previous = 1, 0, 0, 0
    for rule in in_order:
        start, length, shared = offsets[rule], offsets[rule + 1] - offsets[rule], 0
        while shared < min(depth, length) and items[start + shared] == items[previous + shared]:
            shared += 1
        for _ in range(depth - shared):
            node = parents[node]
        for p in range(start + shared, start + length):
            trie.items[nodes], parents[nodes] = items[p], node
            if node == 0:
                trie.roots[u(items[p])] = nodes
            node, nodes = nodes, nodes + 1
        homes[rule], depth, previous = node, length, start
    return nodes


@bare
def _summarise(trie: Trie, parents: np.ndarray, offers: Rows) -> None:
    """Set `after` and `best`, from the leaves up."""
    for node in range(len(offers.weights)):
        first = offers.offsets[node]
        trie.best[node] = offers.items[first] if first < offers.offsets[node + 1] else len(offers.items)
        trie.after[node] = node + 1
    for node in range(len(offers.weights) - 1, 0, -1):
        parent = parents[node]
        trie.best[parent] = min(trie.best[parent], trie.best[node])
        trie.after[parent] = max(trie.after[parent], trie.after[node])
