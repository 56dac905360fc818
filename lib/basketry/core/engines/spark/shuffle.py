"""The shuffled run: chunks are brought together by key, and each key's work is done where they arrive.

A key whose work proves long gives the rest away, together with the data that it needs. Those plans stay on the
executors, and are the keys of the next round.
"""

from __future__ import annotations

import pickle
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from hashlib import sha256
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from pyspark import cloudpickle

from basketry.core.engines.spark.packing import RESULT, SPLIT, STOPPED
from basketry.core.engines.spark.placement import placed
from basketry.core.engines.spark.stage import Stage, union
from basketry.core.model.engine import Plan, Split, Work, in_order
from basketry.core.model.errors import BasketryError
from basketry.core.model.run import Run

Planner = Callable[[int, Iterator[Any]], Plan]

_PAUSES_BEFORE_SPLIT = 256
"""More than for shared arrays, since what is given away here must be shuffled again."""
_FREE_PAUSES = 2
"""A task yields so often however short it is."""
_FEWEST_HANDS = 4


class _Given(NamedTuple):
    """A pickled plan, which one key gave away."""

    key: int
    hand: int
    plan: bytes


class _Receipt(NamedTuple):
    """How a key's work ended: in how many plans it gave the rest away, and their digest."""

    key: int
    hands: int = 0
    digest: bytes = b""


def explore(pairs: Stage, plan: Planner, keys: int, run: Run, even: bool) -> Stage:
    """The results of each key's plan. Keys that are `even` are not split."""
    if not even:
        return _in_rounds(pairs, plan, keys, run)
    groups = placed(pairs, keys)
    if run.deadline is None:
        return groups.then(partial(each_key, plan, run))
    return groups.then(partial(_each_key_in_time, plan, run)).settle(run)[0]


def each_key(plan: Planner, run: Run, pairs: Iterator[tuple[int, Any]]) -> Iterator[Any]:
    """The results of keys that come one after another."""
    for key, group in groupby(pairs, itemgetter(0)):
        if run.out_of_time():
            return
        yield from in_order(*plan(key, map(itemgetter(1), group)), run)


def _each_key_in_time(plan: Planner, run: Run, pairs: Iterator[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    yield from ((RESULT, result) for result in each_key(plan, run, pairs))
    if run.out_of_time():
        yield STOPPED, run.stopped_by


def _in_rounds(pairs: Stage, plan: Planner, keys: int, run: Run) -> Stage:
    rounds: list[Stage] = []
    known: dict[int, _Receipt] = {}
    first = 0  # Keys are numbered on through the rounds.
    while True:
        patience, hands = _PAUSES_BEFORE_SPLIT << min(len(rounds), 4), pairs.cluster.tasks // max(keys, 1)
        work = partial(_split_keys, plan, first, patience, max(hands, _FEWEST_HANDS), run)
        results, receipts = placed(pairs, keys).then(work).settle(run)
        rounds.append(results)
        known = known | {receipt.key: receipt for receipt in receipts}
        given = [(receipt.key, hand) for receipt in sorted(receipts) for hand in range(receipt.hands)]
        if not given or run.out_of_time():
            return union(rounds).then(partial(_results, known))
        pairs = results.then(partial(_plans, {name: key for key, name in enumerate(given)}, known))
        plan, first, keys = _given_plan, first + keys, len(given)


def _split_keys(
    plan: Planner, first: int, patience: int, hands: int, run: Run, pairs: Iterator[tuple[int, Any]]
) -> Iterator[tuple[int, Any]]:
    for key, group in groupby(pairs, itemgetter(0)):
        if run.out_of_time():
            break
        work, tasks = plan(key, map(itemgetter(1), group))
        left = deque(tasks)
        yield from ((RESULT, result) for result in _until_long(work, left, patience, run))
        rest, digest = list(left), sha256()
        for hand in range(min(hands, len(rest))):
            given = _Given(first + key, hand, cloudpickle.dumps((work, rest[hand::hands]), protocol=5))
            digest.update(given.plan)
            yield RESULT, given
        receipt = _Receipt(first + key, min(hands, len(rest)), digest.digest()) if rest else _Receipt(first + key)
        yield RESULT, receipt
        if rest:
            yield SPLIT, [receipt]
    if run.out_of_time():
        yield STOPPED, run.stopped_by


def _until_long(work: Work, left: deque[Any], patience: int, run: Run) -> Iterator[Any]:
    """Do the tasks until they have paused so often. Those not done, and those split off, are left in the queue."""
    pauses = 0
    while left and pauses < patience:
        for number, event in enumerate(work(left.popleft(), lambda: pauses >= patience)):  # noqa: B023
            pauses += number >= _FREE_PAUSES
            if isinstance(event, Split):
                left.extend(event.tasks)
            elif event is not None:
                yield event
            if run.out_of_time():
                left.clear()
                return


def _plans(
    keys: dict[tuple[int, int], int], receipts: dict[int, _Receipt], chunks: Iterator[Any]
) -> Iterator[tuple[int, bytes]]:
    for chunk in _checked(receipts, chunks):
        if isinstance(chunk, _Given) and (chunk.key, chunk.hand) in keys:
            yield keys[chunk.key, chunk.hand], chunk.plan


def _given_plan(_key: int, plans: Iterator[bytes]) -> Any:
    return pickle.loads(next(plans))


def _results(receipts: dict[int, _Receipt], chunks: Iterator[Any]) -> Iterator[Any]:
    return (chunk for chunk in _checked(receipts, chunks) if not isinstance(chunk, _Given))


def _checked(receipts: dict[int, _Receipt], chunks: Iterator[Any]) -> Iterator[Any]:
    """Spark computes a lost partition again. Its chunks may then arrive in another order, and so split elsewhere."""
    for chunk in chunks:
        if not isinstance(chunk, _Receipt):
            yield chunk
        elif chunk != receipts.get(chunk.key, _Receipt(chunk.key)):
            raise BasketryError("Spark lost a part of a search that had been split: run it again")
