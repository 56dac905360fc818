"""Cutting rules from itemsets that are at hand, with their subsets."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from basketry.core.model import schemas
from basketry.core.model.engine import never
from basketry.core.model.lake import Lake
from basketry.core.model.options import Share
from basketry.core.model.rows import Rows
from basketry.core.model.thresholds import least_ratio
from basketry.rules.implied import Marks, unimplied
from basketry.rules.improvement import improving
from basketry.rules.index import Index
from basketry.rules.kernel import GROWING, OTHER, Found, Problem, rules_of
from basketry.rules.measures import Kept, under_lift, with_lift
from basketry.rules.options import Mining
from basketry.rules.shorter import shortened

TASK_COST = 200_000
_SAMPLED_SETS = 200


def costs_of(lengths: np.ndarray) -> np.ndarray:
    """About what the rules of sets of these lengths cost."""
    return np.exp2(np.minimum(lengths, 12))


class Bounds(NamedTuple):
    """On the measures that are tested last. A rule that reaches a least value has none that implies it and does not."""

    total: int
    min_lift: Share | None
    max_lift: Share | None
    min_improvement: Share | None


class Job(NamedTuple):
    problem: Problem
    refine: Callable[[Found], Iterator[Found]] | None
    """Makes the wanted rules of the problem's own."""
    bounds: Bounds

    def work(self, task: range, _should_split: Callable[[], bool]) -> Iterator[Kept | None]:
        total, min_lift, max_lift, min_improvement = self.bounds
        for found in rules_of(self.problem, task):
            for rules in self.refine(found) if self.refine and len(found.both) else [found]:
                kept = Kept(with_lift(total, min_lift, max_lift, rules))
                if min_improvement is not None:
                    kept = yield from improving(self.problem.subsets, total, min_improvement, kept.rules)
                yield kept if kept.size else None

    def seems_over(self, most: float) -> bool:
        """Estimate the rules from evenly spaced sets of each size. It stops counting once they are too many."""
        problem, number = self.problem, 0.0
        lengths = problem.sets.lengths()
        for length in np.flatnonzero(np.bincount(lengths))[::-1]:
            alike = np.flatnonzero(lengths == length)
            alike = alike[np.argsort(problem.sets.weights[alike], kind="stable")]
            stride = len(alike) // _SAMPLED_SETS + 1
            picked = alike[stride // 2 :: stride]
            sample = problem._replace(sets=problem.sets.take(picked), ceilings=problem.ceilings[picked])
            for found in filter(None, self._replace(problem=sample).work(range(len(picked)), never)):
                number += found.size * len(alike) / len(picked)
                if number > most:
                    return True
        return False


class Cutter(NamedTuple):
    """The options, as the kernels need them."""

    from_all: bool
    """Whether rules are cut from every allowed set, with all its subsets, or from saturated ones, with generators."""
    all_rules: bool
    shortened_to: int | None
    """A limit on the consequent that the kernel does not keep to by itself."""
    predictable: np.ndarray | None
    """For each item code, whether a consequent may hold it. None if it may hold any."""
    sides: np.ndarray
    binds_growing: bool
    limits: tuple[int, int]
    min_confidence: Share
    bounds: Bounds

    @staticmethod
    def of(options: Mining, lake: Lake, predictable: np.ndarray | None) -> "Cutter":
        whole, most_right = options.itemsets(), options.max_consequent
        if most_right and whole.max_size and most_right >= whole.max_size - 1:
            most_right = None
        # With a limit on the whole as well as on the consequent, any allowed set may have a rule that no other implies.
        limited = (most_right or predictable is not None) and (whole.max_size or whole.constraint or lake.lineage)
        from_all = options.all_rules or bool(limited) or options.max_lift is not None
        left = lake.items.codes(options.antecedent, "--antecedent"), options.max_antecedent
        right = lake.items.codes(options.consequent, "--consequent"), options.max_consequent if from_all else None
        (growing, most_growing), (other, most_other) = (right, left) if from_all else (left, right)
        sides = np.zeros(len(lake.items), np.int8)
        sides[growing], sides[other] = GROWING, OTHER
        limits = most_growing or len(sides), most_other or len(sides)
        kind = from_all, options.all_rules, None if from_all else most_right, predictable
        bounds = Bounds(lake.total, options.min_lift, options.max_lift, options.least_improvement)
        return Cutter(*kind, sides, len(growing) > 0, limits, options.min_confidence or 0.0, bounds)

    @property
    def width(self) -> int:
        return len(self.sides)

    @property
    def looks_ahead(self) -> bool:
        """Whether a set's rules depend on the subsets of the sets with one more item too."""
        return self.bounds.max_lift is not None and not self.all_rules

    def job(self, sets: Rows, subsets: Rows, allowed: Iterable[Rows]) -> Job:
        """`allowed` gives all the allowed sets. It is read only if some rules are to be dropped as implied."""
        index, sides, predictable = Index.of(subsets, self.width), self.sides, self.predictable
        ceilings, refine = self._ceilings(sets.weights), None
        if predictable is not None:
            ceilings[sets.sums(predictable) == 0] = 0
            sides = np.where(predictable, sides, OTHER).astype(np.int8) if self.from_all else sides
        problem = Problem(sets, ceilings, index, sides, self.binds_growing, self.from_all, *self.limits)
        if self.from_all and not self.all_rules:
            total, _, max_lift, _ = self.bounds
            fitting = None if max_lift is None else partial(under_lift, total, max_lift)
            refine = partial(unimplied, problem, Marks.of(index, allowed, self.sides == OTHER, sides != OTHER), fitting)
        elif not self.from_all and (self.shortened_to or predictable is not None):
            refine = partial(shortened, problem, self.shortened_to or self.width, predictable)
        return Job(problem, refine, self.bounds)

    def _ceilings(self, counts: np.ndarray) -> np.ndarray:
        """For each count, the highest count of an antecedent that leaves the rule its confidence."""
        if not self.min_confidence:
            return np.full(len(counts), self.bounds.total)
        above, below = least_ratio(self.min_confidence).as_integer_ratio()
        distinct = schemas.array(counts).dictionary_encode()
        ceilings = [min(count * below // above, self.bounds.total) for count in distinct.dictionary.to_pylist()]
        return np.array(ceilings, np.int64)[schemas.numbers(distinct.indices)]
