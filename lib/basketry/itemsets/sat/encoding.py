"""One prefix's itemsets as the models of a formula, one model for each set.

p[a] says that item a is chosen, and q[t] that basket t contains the set.

    cover       not q[t]  iff  p[a] for some a outside t
    frequency   the weights of the q[t] reach the threshold
    closed      p[a], or q[t] for some t without a
    maximal     p[a], or the q[t] with a fall short of the threshold

An earlier item has no p, as it is never chosen, but keeps its closed and maximal conditions.
"""

import numpy as np

from basketry.core.mining.constraints.kernel import REJECT, Constraints
from basketry.core.mining.request import Request
from basketry.core.model.lake import Lake
from basketry.core.native.jit import kernel, u
from basketry.itemsets.sat.projection import Projection
from basketry.solvers.sat.formula import NO_CLAUSES, AtMost, Formula, Variables, at_most, each, join, selected


def encode(shard: Projection, request: Request) -> Formula:
    """The p come first, then the q. The first sum bounds the weight of the baskets that do not contain the set."""
    variables = Variables()
    p, q = variables.fresh(len(shard.own)), variables.fresh(len(shard.weights))
    heads = np.concatenate([p, np.zeros(len(shard.held) - len(p), np.int32)])
    lacks = shard.held < shard.weights
    outside = lacks[: len(p)]

    pairs = _exclusions(outside, shard.weights, request.min_count)
    covered = selected(q, p, outside.T)
    sums = [AtMost(-q, shard.weights, int(shard.weights.sum()) - request.min_count), *_sizes(p, request)]
    clauses = [each(p[np.searchsorted(shard.own, [shard.own[0], *request.required])])]
    if request.kind != "all":
        clauses.append(selected(heads, q, lacks))
    if request.kind == "maximal":
        sums += [
            at_most(q, held, request.min_count - 1, when=-head)
            for head, held in zip(heads[1:].tolist(), shard.held[1:], strict=True)
        ]
        clauses.append(covered)
        covered = NO_CLAUSES
    if request.constraints is not None:
        clauses.append(_constrain(request.constraints, shard.own, p, variables, sums))
    return Formula(variables.used, len(p), pairs, join(clauses), covered, sums)


def unsharded_size(lake: Lake, request: Request) -> int:
    """The clauses of one formula over every item and basket, the sums aside."""
    items, baskets = int(np.count_nonzero(lake.items.counts)), lake.tally["rows"]
    return baskets * (items + 1) - lake.tally["entries"] + items * (request.kind != "all")


@kernel
def _exclusions(outside: np.ndarray, weights: np.ndarray, min_count: int) -> np.ndarray:
    """A chosen item excludes the baskets that lack it, and the items that are not frequent with it.

    The second follows from the rest, but spares a solver much counting. It is left out where it would be the larger.
    """
    items, baskets = outside.shape
    partners = items if items <= 2 * baskets else 0
    pairs = np.empty((items * baskets + partners * partners // 2, 2), np.int32)
    occurrences, size = np.empty(baskets, np.int32), 0
    for a in range(items):
        held = 0
        for t in range(baskets):
            pairs[u(size), 0], pairs[u(size), 1], occurrences[u(held)] = -1 - a, -1 - items - t, t
            size += outside[a, t]
            held += not outside[a, t]
        for b in range(a + 1, partners):
            together = h = 0
            while h < held and together < min_count:
                together += weights[u(occurrences[u(h)])] * (not outside[b, u(occurrences[u(h)])])
                h += 1
            if together < min_count:
                pairs[u(size), 0], pairs[u(size), 1] = -1 - a, -1 - b
                size += 1
    return pairs[:size]


def _sizes(p: np.ndarray, request: Request) -> list[AtMost]:
    bounds = (p, request.max_size), (-p, len(p) - request.min_size if request.min_size > 1 else len(p))
    return [AtMost(literals, np.ones(len(p), np.int64), bound) for literals, bound in bounds if bound < len(p)]


def _constrain(
    constraints: Constraints, own: np.ndarray, p: np.ndarray, variables: Variables, sums: list[AtMost]
) -> np.ndarray:
    """holds[a] says that atom a holds, and passes[a] that testing from atom a on accepts the set."""
    count = len(constraints.bounds)
    holds, passes = variables.fresh(count), variables.fresh(count)
    coefficients = constraints.coefficients[:, constraints.profiles[own]]
    for literal, row, bound in zip(holds.tolist(), coefficients, constraints.bounds.tolist(), strict=True):
        sums += [at_most(p, row, bound, when=literal), at_most(p, -row, -bound - 1, when=-literal)]
    true = p[0]
    targets = np.append(passes, [true, true])
    targets[REJECT] = -true
    otherwise, then = targets[constraints.jumps].T
    # The formula has no negation, so whatever passes when an atom fails also passes when it holds.
    definition = each(-passes, holds, otherwise), each(-passes, then), each(-otherwise, passes)
    one, other = np.triu(constraints.overlapping(own, own), 1).nonzero() if len(constraints.spans) else (own[:0],) * 2
    return join([each(targets[:1]), each(-p[one], -p[other]), *definition, each(-holds, -then, passes)])
