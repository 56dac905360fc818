"""Sorting the items of a row."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir

from basketry.core.native.instructions import FLAG, INT, WORD, Memory, instruction, read, repeated, write
from basketry.core.native.jit import lowest_bit, step, u

SLACK = 32
"""How far past a row's start `sort_into` may read and write, however short the row."""


def _sorter(size: int) -> Callable[..., None]:
    """Batcher's bitonic network, on one of LLVM's portable vectors of int32."""
    vector, flags = ir.VectorType(INT, size), ir.VectorType(FLAG, size)

    @instruction
    def sort(builder: Any, codes: Memory, length: int, out: Memory, at: int) -> None:
        used = builder.icmp_signed("<", vector(list(range(size))), repeated(builder, builder.trunc(length, INT), size))
        values = builder.select(used, read(builder, codes, WORD(0), vector), vector(2**31 - 1))
        for merged in range(1, size.bit_length()):
            for gap in reversed(range(merged)):
                others = builder.shuffle_vector(values, values, vector([k ^ 1 << gap for k in range(size)]))
                less = builder.icmp_signed("<", values, others)
                takes_least = flags([(k >> merged ^ k >> gap ^ 1) & 1 for k in range(size)])
                least, most = builder.select(less, values, others), builder.select(less, others, values)
                values = builder.select(takes_least, least, most)
        write(builder, out, at, values)

    return sort


_sort_16, _sort_32 = _sorter(16), _sorter(SLACK)


@step
def sort_into(codes: np.ndarray, length: int, out: np.ndarray, at: int, bits: np.ndarray) -> None:
    """Sort distinct codes without comparisons that branch: by a network, by their ranks, or through a bitset."""
    if length <= 16:
        _sort_16(codes, length, out, at)
    elif length <= 32:
        _sort_32(codes, length, out, at)
    elif length * length < 8 * len(bits):
        for k in range(length):
            code, rank = codes[k], np.int32(0)
            for other in range(length):
                rank = np.int32(rank + np.int32(codes[other] < code))
            out[u(at + rank)] = code
    else:
        for k in range(length):
            bits[u(codes[k] >> 6)] |= np.uint64(1) << np.uint64(codes[k] & 63)
        for index in range(len(bits)):
            word, bits[index] = bits[index], 0
            while word:
                out[u(at)] = 64 * index + lowest_bit(word)
                word &= word - np.uint64(1)
                at += 1
