"""Minimal transversals, the slow and obvious way."""

from collections import Counter
from fractions import Fraction
from itertools import combinations


def hits_all(items, edges):
    return all(not items.isdisjoint(edge) for edge in edges)


def is_minimal(items, edges):
    """Whether the items hit every edge, and each is the only one to hit some edge."""
    items = set(items)
    hits = [items.intersection(edge) for edge in edges]
    return all(hits) and {item for hit in hits if len(hit) == 1 for item in hit} == items


def by_trying_all(edges):
    vertices = sorted({vertex for edge in edges for vertex in edge})
    subsets = (set(subset) for size in range(len(vertices) + 1) for subset in combinations(vertices, size))
    return {
        frozenset(subset)
        for subset in subsets
        if hits_all(subset, edges) and not any(hits_all(subset - {vertex}, edges) for vertex in subset)
    }


def by_berge(edges):
    """Add one edge at a time. It reaches hypergraphs with too many vertices to try all subsets."""
    answers, seen = {frozenset()}, []
    for edge in map(set, edges):
        seen.append(edge)
        grown = {answer | {vertex} for answer in answers if answer.isdisjoint(edge) for vertex in edge}
        answers = {a for a in answers if not a.isdisjoint(edge)} | {a for a in grown if is_minimal(a, seen)}
    return answers


def constrained(answers, require=(), exclude=(), max_size=None):
    return {
        answer
        for answer in answers
        if answer.issuperset(require) and answer.isdisjoint(exclude) and (max_size is None or len(answer) <= max_size)
    }


def distances(sample, whole):
    """The total variation between two lists' size distributions, and their largest gap in an item's frequency."""

    def gaps(values):
        ours, theirs = (Counter(value for items in sets for value in values(items)) for sets in (sample, whole))
        return [abs(ours[value] / len(sample) - theirs[value] / len(whole)) for value in ours.keys() | theirs.keys()]

    return sum(gaps(lambda items: [len(items)])) / 2, max(gaps(iter))


def share_touched(items, edges, weights):
    return Fraction(
        sum(weight for edge, weight in zip(edges, weights, strict=True) if set(items) & set(edge)), sum(weights)
    )


def touching(edges, weights, share, require=(), exclude=(), max_size=None):
    """The sets that touch the share, and need each item that is not required."""
    vertices = sorted({vertex for edge in edges for vertex in edge})
    subsets = (frozenset(subset) for size in range(len(vertices) + 1) for subset in combinations(vertices, size))
    enough = {
        items for items in constrained(subsets, require, exclude) if share_touched(items, edges, weights) >= share
    }
    return constrained({s for s in enough if not any(s - {item} in enough for item in s)}, max_size=max_size)
