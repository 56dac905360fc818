"""Which partition each key of a shuffle goes to.

Keys are made to cost about the same, so they are dealt to the partitions in turn. Spark can only place a key by its
hash, which would give one partition three keys and another none. So each key travels as a number whose hash names the
partition that it is meant for.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from basketry.core.engines.spark.stage import Stage

_MOST_KEYS_PER_PARTITION = 4
_TRIALS_PER_KEY = 64
_SEED = 42


def placed(pairs: Stage, keys: int) -> Stage:
    """The (key, chunk) pairs, with those of one key together. The keys are below `keys`."""
    keys = max(keys, 1)
    partitions = -(-keys // min(max(keys // pairs.cluster.tasks, 1), _MOST_KEYS_PER_PARTITION))
    aliases = _aliases(keys, partitions).tolist()
    there, back = dict(enumerate(aliases)), {alias: key for key, alias in enumerate(aliases)}
    return pairs.then(partial(_renamed, there)).by_key(partitions).then(partial(_renamed, back))


def _aliases(keys: int, partitions: int) -> np.ndarray:
    """For each key `k`, a number of its own that Spark sends to partition `k % partitions`."""
    targets = _hashes(np.arange(_TRIALS_PER_KEY * keys, dtype=np.uint32)) % partitions
    by_target = np.argsort(targets, kind="stable")
    turns, wanted = np.divmod(np.arange(keys), partitions)
    return by_target[np.searchsorted(targets[by_target], wanted) + turns]


def _hashes(numbers: np.ndarray) -> np.ndarray:
    """Spark's `hash` of longs below 2^32, which is the 32-bit Murmur3 of their two words."""
    state = np.full(len(numbers), _SEED, np.uint32)
    for word in (numbers, np.zeros_like(numbers)):
        state ^= _rotated(word * np.uint32(0xCC9E2D51), 15) * np.uint32(0x1B873593)
        state = _rotated(state, 13) * np.uint32(5) + np.uint32(0xE6546B64)
    state ^= np.uint32(8)
    state = (state ^ state >> 16) * np.uint32(0x85EBCA6B)
    state = (state ^ state >> 13) * np.uint32(0xC2B2AE35)
    return (state ^ state >> 16).view(np.int32)


def _rotated(words: np.ndarray, bits: int) -> np.ndarray:
    return words << bits | words >> 32 - bits


def _renamed(names: dict[int, int], pairs: Iterator[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    return ((names[key], chunk) for key, chunk in pairs)
