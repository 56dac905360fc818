"""How many itemsets there are, in a small fixed amount of work, and the refusal of listings that are too long.

The search counts each of a few branches for a moment. That settles a small branch; of a large one it leaves the
children that were not reached, and a weighted sample of all those makes the next round. The weighted counts add up
to an unbiased estimate, whose error comes from the top of the tree alone. But a sample may miss the few
branches that hold most of the sets, so a listing is held back and counted unless its number proved exact.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from basketry.core.mining.listing import FEW_ROWS, held_back
from basketry.core.mining.request import Found, Request
from basketry.core.mining.shards import Shard
from basketry.core.model.engine import Chunks
from basketry.core.model.errors import InputError
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.itemsets.walker import Branch, Root, Walker

EFFORT = 64
_EFFORTS = ((6, math.inf, FEW_ROWS), (32, 3, 8 * FEW_ROWS), (192, 2, math.inf))
"""Each effort, by what factor its estimate must pass a limit to refuse, and how many sets make the next one pay."""
_MOMENT, _PAUSE = 60_000, 30_000_000
_PREFIXES_PER_EFFORT, _FEW_PREFIXES = 8, 256
_MOST_ROUNDS, _MOST_SIBLINGS = 100, 256
_LEAST_SAMPLE_BYTES = 1 << 25


class Estimate(NamedTuple):
    number: int
    exact: bool
    few_items: bool = False
    """Then counting is far quicker than listing, and more effort may well give the exact number."""


class Counter(Protocol):
    """What an estimate needs of a search."""

    def start(self, branch: Branch) -> None: ...
    def advance(self, budget: int) -> int: ...
    def take_count(self) -> int: ...
    def pending(self) -> list[Branch]: ...


Estimator = Callable[[int], Estimate]
"""Takes the effort: how many branches each round follows."""


def estimate(request: Request, lake: Lake, codes: np.ndarray) -> Estimate:
    """About how many sets answer a request, where rank `k` is `codes[k]`. Generators may be overestimated."""
    return of_lake(request, lake, codes)(EFFORT)


def guarded(
    listing: Callable[[bool], Chunks[Any]], estimator: Estimator, request: Request, max_rows: int
) -> Chunks[Any]:
    """A listing of at most `max_rows`. `listing(in_doubt)` starts it, and may itself refuse only if in doubt."""
    if settles(estimator, request, max_rows):
        return listing(False)
    return within(listing(True), request.kind, max_rows)


def within(found: Chunks[Any], kind: str, max_rows: int) -> Chunks[Found]:
    stored = found.each(lambda sets: Rows(*sets))  # As rows, they are spilled in fewer bytes.
    return held_back(stored, lambda sets: sets.size, max_rows, too_long(kind, max_rows)).each(lambda sets: Found(*sets))


def settles(estimator: Estimator, request: Request, max_rows: int) -> bool:
    """Whether the sets were counted, and are within `max_rows`. Refuses if they are clearly more.

    A low estimate settles nothing: it can be a hundred times too low.
    """
    for effort, margin, worthwhile in _EFFORTS:
        number, exact, few_items = estimator(effort)
        if exact and number <= max_rows:
            return True
        exact &= request.kind != "generators"
        if exact or number > margin * max_rows + FEW_ROWS:
            raise too_long(request.kind, max_rows, Estimate(number, exact))
        if number < FEW_ROWS or (number <= max_rows and not (few_items and number >= worthwhile)):
            break
    return False


def too_long(kind: str, max_rows: int, size: Estimate | None = None) -> InputError:
    if size is None:
        number = f"more than {max_rows:,}"
    elif size.number >= 10**15:
        number = f"about {Decimal(size.number):.1e}"
    else:
        number = f"{size.number:,}" if size.exact else f"about {round(size.number, 2 - len(str(size.number))):,}"
    fewer = {"all": ", --kind closed", "generators": ", --kind closed", "closed": ", --kind maximal, --top K"}
    return InputError(
        f"this would list {number} itemsets, and the limit is {max_rows:,}: raise --min-count or --min-support, "
        f"or give --max-size{fewer.get(kind, '')}, --count or --limit; a larger --max-rows allows it"
    )


def of_root(root: Root, request: Request, prefixes: range, effort: int) -> Estimate:
    """The estimate for some prefixes of a shard."""
    counting, budget = replace(request, count_only=True), effort * effort * _MOMENT // 2
    if 16 * len(root.rows.items) < budget:
        walker = Walker(root, counting, prefixes)
        number = _count(walker, Branch((), prefixes), budget)
        if not walker.pending():
            return Estimate(number, True)
    sample = prefixes if len(prefixes) <= _FEW_PREFIXES else _spaced(prefixes, _PREFIXES_PER_EFFORT * effort)
    pool = [(Branch((), range(prefix, prefix + 1)), len(prefixes) / len(sample)) for prefix in sample]
    size = in_rounds(Walker(root, counting, sample), pool, effort)
    return size._replace(few_items=len(prefixes) <= _FEW_PREFIXES)


def in_rounds(walker: Counter, pool: list[tuple[Branch, float]], effort: int) -> Estimate:
    """The sets below some branches, each of which counts so many times."""
    number, exact, random = Fraction(0), all(weight == 1 for _, weight in pool), np.random.default_rng(0)
    for _ in range(_MOST_ROUNDS):
        left = []
        for branch, weight in pool:
            if found := _count(walker, branch, _MOMENT):
                number += Fraction(weight) * found
            left += [(unreached, weight) for unreached in walker.pending()]
        if not left:
            return Estimate(round(number), exact)
        exact &= sum(len(branch.children) for branch, _ in left) <= effort
        pool = _thinned(left, effort, random)
    return Estimate(round(number), False)


def _count(walker: Counter, branch: Branch, budget: int) -> int:
    walker.start(branch)
    number = 0
    for spent in range(0, budget, _PAUSE):
        walker.advance(min(budget - spent, _PAUSE))
        number += walker.take_count()
    return number


def _spaced(prefixes: range, most: int) -> range:
    stride = -(-len(prefixes) // most) or 1
    return prefixes[stride // 2 :: stride]


def _thinned(left: list[tuple[Branch, float]], size: int, random: np.random.Generator) -> list[tuple[Branch, float]]:
    """A systematic sample of single children."""
    offered = [_spaced(branch.children, _MOST_SIBLINGS) for branch, _ in left]
    owners = np.repeat(np.arange(len(left)), list(map(len, offered)))
    places = np.concatenate([np.arange(own.start, own.stop, own.step) for own in offered])
    facts = [
        (weight * len(children) / len(own), children.stop, len(path))
        for ((path, children), weight), own in zip(left, offered, strict=True)
    ]
    weights, stops, depths = np.array(facts)[owners].T
    chances = _chances(_guesses(weights, stops - places, depths), size)
    picks = np.flatnonzero(np.diff(np.floor(np.cumsum(chances) + random.random()), prepend=0) + (chances == 1))
    children = (Branch(left[owners[pick]][0].path, range(places[pick], places[pick] + 1)) for pick in picks)
    return list(zip(children, np.minimum(weights[picks] / chances[picks], 1e250).tolist(), strict=True))


def _guesses(weights: np.ndarray, candidates: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """Each child's share of the sets, by three models that count alike, since any one may be far too low.

    Its later siblings are its candidates. If the data is very dense, every subset of those is an answer, and if
    fairly dense, the small ones. If it is sparse the tree is shallow, and late children, being commoner, have as many.
    """
    models = weights * [np.exp2(candidates - candidates.max()), candidates**3, depths <= 2]
    return (models / models.sum(axis=1, keepdims=True).clip(min=1)).sum(axis=0)


def _chances(guesses: np.ndarray, size: int) -> np.ndarray:
    """Probabilities that sum to `size`, in proportion to the guesses except that none is above 1."""
    if len(guesses) <= size:
        return np.ones(len(guesses))
    ascending = np.sort(guesses)
    levels = np.cumsum(ascending)[-size:] / np.arange(1, size + 1)
    return np.minimum(guesses / levels.min(), 1)


def of_lake(request: Request, lake: Lake, codes: np.ndarray) -> Estimator:
    """Of a lake that does not fit, the baskets of some prefixes will do, and if those are many, a share of them."""
    prefixes, room = request.prefixes(range(len(codes))), max(lake.engine.shared_memory, _LEAST_SAMPLE_BYTES)
    if not prefixes:
        return lambda _effort: Estimate(0, True)
    if lake.nbytes(codes) <= room:
        return partial(of_root, Root.of(Shard(lake.gather(codes), len(codes), prefixes, whole=True)), request, prefixes)
    sample = _spaced(prefixes, _PREFIXES_PER_EFFORT * EFFORT)
    share = min(1, lake.items.counts[codes[sample]].sum(dtype=np.float64) / lake.total)
    thinning = int(lake.nbytes(codes) * share // room) + 1
    chunks = lake.thinned(thinning).rows(codes).each(partial(_with_prefixes, sample, len(codes)))
    root = Root.of(Shard(Rows.concat(chunks.collect()), len(codes), sample))
    scaled = replace(request, min_count=-(-request.min_count // thinning))
    return lambda effort: Estimate(of_root(root, scaled, sample, effort).number * len(prefixes) // len(sample), False)


def _with_prefixes(prefixes: range, width: int, rows: Rows) -> Rows:
    wanted = np.zeros(width, np.bool_)
    wanted[prefixes.start : prefixes.stop : prefixes.step] = True
    return rows.with_any(wanted)
