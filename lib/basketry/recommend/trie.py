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


class Nodes(NamedTuple):
    """A trie in preorder, as int32 arrays. Node 0 is the empty antecedent."""

    items: np.ndarray
    """The item that a node adds to its parent's antecedent."""
    after: np.ndarray
    """The first node that is not below this one."""
    best: np.ndarray
    """The best offer of the node or of any below it."""
    roots: np.ndarray
    """For each item, its node right below node 0, or else 0."""


class RuleTrie(NamedTuple):
    """An offer is a rule and one item of its consequent. Offers are numbered best first."""

    nodes: Nodes
    offers: Rows
    """For each node, its offers."""
    offered: np.ndarray
    """Each offer's item."""
    rules: np.ndarray
    """Each offer's rule."""

    @staticmethod
    def of(rules: pa.RecordBatch, order: Order, width: int) -> RuleTrie:
        """`order` ranks the rules. Ties go to the first item, then to the shorter and earlier antecedent."""
        left, right = (Rows.of(*schemas.flat(rules[side])) for side in ("antecedent", "consequent"))
        antecedent_key = sort_key(left.offsets, left.items)
        by_antecedent = schemas.numbers(pc.sort_indices(antecedent_key))
        most_nodes = len(left.items) + 1
        nodes = Nodes(*(np.zeros(length, np.int32) for length in (most_nodes, most_nodes, most_nodes, width)))
        node_of, parents = np.empty(len(rules), np.int32), np.zeros(most_nodes, np.int32)
        size = _grow(left, by_antecedent.astype(np.int64), nodes, parents, node_of)

        rule_of = np.repeat(np.arange(len(rules), dtype=np.int32), right.lengths())
        keys = {name: rules[name].take(schemas.array(rule_of)) for name, _ in order}
        ties = {"item": right.items, "length": left.lengths()[rule_of], "node": node_of[rule_of]}
        keys |= {name: schemas.array(column) for name, column in ties.items()}
        keys["consequent"] = sort_key(right.offsets, right.items).take(schemas.array(rule_of))
        directions = [(name, dict(order).get(name, "ascending")) for name in keys]
        ranked = schemas.numbers(pc.sort_indices(pa.RecordBatch.from_arrays([*keys.values()], [*keys]), directions))
        offers = Rows.grouping(node_of[rule_of[ranked]], size)
        _summarise(nodes, parents, offers)
        return RuleTrie(nodes, offers, right.items[ranked], rule_of[ranked])


@bare
def _grow(antecedents: Rows, in_order: np.ndarray, nodes: Nodes, parents: np.ndarray, node_of: np.ndarray) -> int:
    """Add the sorted antecedents, each from where it parts with the one before. Returns the number of nodes."""
    offsets, items = antecedents.offsets, antecedents.items
    size, node, depth, previous = 1, 0, 0, 0
    for rule in in_order:
        start, length, shared = offsets[rule], offsets[rule + 1] - offsets[rule], 0
        while shared < min(depth, length) and items[start + shared] == items[previous + shared]:
            shared += 1
        for _ in range(depth - shared):
            node = parents[node]
        for p in range(start + shared, start + length):
            nodes.items[size], parents[size] = items[p], node
            if node == 0:
                nodes.roots[u(items[p])] = size
            node, size = size, size + 1
        node_of[rule], depth, previous = node, length, start
    return size


@bare
def _summarise(nodes: Nodes, parents: np.ndarray, offers: Rows) -> None:
    """Set `after` and `best`, from the leaves up."""
    for node in range(len(offers.weights)):
        first = offers.offsets[node]
        nodes.best[node] = offers.items[first] if first < offers.offsets[node + 1] else len(offers.items)
        nodes.after[node] = node + 1
    for node in range(len(offers.weights) - 1, 0, -1):
        parent = parents[node]
        nodes.best[parent] = min(nodes.best[parent], nodes.best[node])
        nodes.after[parent] = max(nodes.after[parent], nodes.after[node])
