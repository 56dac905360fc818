"""Kernels on sets of item numbers. `classes` gives each number's class, and `firsts` each class's first number."""

from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import Rows
from basketry.core.native.jit import bare, mix, step, u
from basketry.itemsets.symmetry.chain import Chain

_NO, _YES, _CRAMPED = range(3)
_MOST_TAKEN = (1 << 32) - 1


class Pool(NamedTuple):
    """Images of one set, each as ascending keys."""

    images: np.ndarray
    table: np.ndarray  # An image's place for each hash. An entry counts only if that image's slot points back.
    slots: np.ndarray

    @staticmethod
    def of(room: int, longest: int) -> "Pool":
        return Pool(np.empty((room, longest), np.int64), np.zeros(2 * room, np.int64), np.zeros(room, np.int64))


@step
def _key(point: int, taken: int) -> int:
    """For taking so many items of a class. Keys sort by the class, and then with the most items first."""
    return point << 32 | _MOST_TAKEN - taken


@step
def _point(key: int) -> int:
    return key >> 32


@step
def _taken(key: int) -> int:
    return ~key & _MOST_TAKEN


@bare
def judge(
    sets: Rows, classes: np.ndarray, firsts: np.ndarray, chain: Chain, pool: Pool, done: int, verdicts: np.ndarray
) -> int:
    """Say whether each set stands for its orbit. Returns how many are done, which is fewer if the pool is small."""
    own = pool.images[0]
    for r in range(done, len(verdicts)):
        size, previous, verdict = 0, -1, _YES
        for item in sets.items[sets.offsets[r] : sets.offsets[r + 1]]:
            point = classes[u(item)]
            if item != firsts[u(point)] and item != previous + 1:
                verdict = _NO
            elif point < chain.bounds[-1] and verdict:
                size += item == firsts[u(point)]
                own[u(size - 1)] = _key(point, item - firsts[u(point)] + 1)
            previous = item
        verdict = _is_least(chain, pool, size) if verdict and size else verdict
        if verdict == _CRAMPED:
            return r
        verdicts[r] = verdict == _YES
    return len(verdicts)


@step
def _is_least(chain: Chain, pool: Pool, size: int) -> int:
    """Whether no image of the pool's first set is less. Each level keeps the images that tie with it so far."""
    own, start, stop, settled = pool.images[0], 0, 1, 0
    for level in range(len(chain.homing)):
        if settled == size:
            break
        homes, end = _point(own[settled]) < chain.reaches[level], stop
        is_last = _point(own[size - 1]) < chain.bounds[level + 1]
        for source in range(start, stop):
            tried = chain.starts[level] if is_last and not source else -1  # The set itself could only tie.
            # To tie with a set that has a point within the level's reach, an image must bring one of its own there.
            for k in range(size if homes else chain.starts[level + 1] - chain.starts[level]):
                element = chain.homing[level, _point(pool.images[source, k])] if homes else chain.starts[level] + k
                if element < 0 or element == tried:
                    continue
                tried = element
                if end == len(pool.images):
                    return _CRAMPED
                _apply(chain.elements[element], pool.images[source], pool.images[end], size)
                order = _compare(pool.images[end], own, size, _key(chain.bounds[level + 1], _MOST_TAKEN))
                if order < 0:
                    return _NO
                end += order == 0 and not is_last and _is_new(pool, stop, end, size)
        start, stop = stop, end
        while settled < size and _point(own[settled]) < chain.bounds[level + 1]:
            settled += 1
    return _YES


@step
def _apply(element: np.ndarray, keys: np.ndarray, out: np.ndarray, size: int) -> None:
    for k in range(size):
        key, at = _key(element[u(_point(keys[k]))], _taken(keys[k])), k
        while at and out[u(at - 1)] > key:
            out[u(at)] = out[u(at - 1)]
            at -= 1
        out[u(at)] = key


@step
def _compare(one: np.ndarray, other: np.ndarray, size: int, bound: int) -> int:
    """By the keys below a bound alone."""
    for k in range(size):
        difference = min(one[k], bound) - min(other[k], bound)
        if difference != 0:
            return difference
    return 0


@step
def _is_new(pool: Pool, start: int, image: int, size: int) -> bool:
    """Whether an image differs from all those from `start` up to it. If so, it is entered in the table."""
    code, mask = u(0), len(pool.table) - 1
    for k in range(size):
        code = mix(code + u(pool.images[image, k]))
    slot = np.int64(code & u(mask))
    while start <= pool.table[slot] < image and pool.slots[pool.table[slot]] == slot:
        if not _compare(pool.images[pool.table[slot]], pool.images[image], size, 1 << 62):
            return False
        slot = slot + 1 & mask
    pool.table[slot], pool.slots[image] = image, slot
    return True


@bare
def keep_runs(rows: Rows, places: np.ndarray) -> None:
    """In place, cut each row's items of a class at the first one that it lacks."""
    at = start = 0
    for r in range(len(rows.weights)):
        last = -1
        for item in rows.items[start : rows.offsets[r + 1]]:
            if places[u(item)] == 0 or item == last + 1:
                rows.items[u(at)] = item
                at, last = at + 1, item
        start, rows.offsets[r + 1] = rows.offsets[r + 1], at
