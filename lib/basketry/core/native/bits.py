"""Plain bitsets: arrays of uint64, in which position `k` is bit `k % 64` of word `k // 64`."""

from typing import Any

import numpy as np

from basketry.core.native.jit import step

NONE, ONE, ALL = np.uint64(0), np.uint64(1), np.uint64(2**64 - 1)


def words_for(bits: int) -> int:
    return (bits + 63) >> 6


def pack(flags: np.ndarray) -> np.ndarray:
    """Booleans as a bitset."""
    padded = np.zeros(64 * words_for(len(flags)), bool)
    padded[: len(flags)] = flags
    return np.packbits(padded, bitorder="little").view("<u8").astype(np.uint64)


def members(words: np.ndarray) -> np.ndarray:
    """The positions of the set bits."""
    return np.flatnonzero(np.unpackbits(words.astype("<u8").view(np.uint8), bitorder="little"))


@step
def bit(position: int) -> Any:
    """A position's bit within its word."""
    return ONE << np.uint64(position & 63)


@step
def bits_from(position: int) -> Any:
    """A position's bit and the later ones of its word."""
    return ALL << np.uint64(position & 63)
