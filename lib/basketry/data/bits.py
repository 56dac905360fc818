"""Plain bitsets: arrays of uint64, in which position `k` is bit `k % 64` of word `k // 64`."""

from typing import Any

import numpy as np

from basketry.data.rows import Rows
from basketry.jit import bare, step, u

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


def bit_table(rows: Rows, width: int) -> np.ndarray:
    """A bitset for each row, of its items below `width`."""
    table = np.zeros((rows.size, words_for(width)), np.uint64)
    _set_bits(rows, table)
    return table


@step
def bit(position: int) -> Any:
    """A position's bit within its word."""
    return ONE << np.uint64(position & 63)


@step
def bits_from(position: int) -> Any:
    """A position's bit and the later ones of its word."""
    return ALL << np.uint64(position & 63)


@bare
def _set_bits(rows: Rows, table: np.ndarray) -> None:
    for r in range(len(table)):
        for p in range(rows.offsets[r], rows.offsets[r + 1]):
            table[r, u(rows.items[u(p)] >> 6)] |= bit(rows.items[u(p)])
