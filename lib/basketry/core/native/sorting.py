"""Sorting the items of a row."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from basketry.core.native.jit import lowest_bit, step, u

SLACK = 32
"""How far past a row's start `sort_into` may read and write, however short the row."""

_INT = ir.IntType(32)


def _sorter(lanes: int) -> Any:
    """Batcher's bitonic network, on one of LLVM's portable vectors of int32."""
    vector, flags = ir.VectorType(_INT, lanes), ir.VectorType(ir.IntType(1), lanes)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        source, target = (context.make_array(signature.args[k])(context, builder, args[k]).data for k in (0, 2))
        length = builder.insert_element(vector(None), builder.trunc(args[1], _INT), _INT(0))
        used = builder.icmp_signed("<", vector(list(range(lanes))), builder.shuffle_vector(length, length, vector(0)))
        values = builder.load(builder.bitcast(source, vector.as_pointer()), align=4)
        values = builder.select(used, values, vector(2**31 - 1))
        for merged in range(1, lanes.bit_length()):
            for gap in reversed(range(merged)):
                others = builder.shuffle_vector(values, values, vector([lane ^ 1 << gap for lane in range(lanes)]))
                less = builder.icmp_signed("<", values, others)
                takes_least = flags([(lane >> merged ^ lane >> gap ^ 1) & 1 for lane in range(lanes)])
                least, most = builder.select(less, values, others), builder.select(less, others, values)
                values = builder.select(takes_least, least, most)
        builder.store(values, builder.bitcast(builder.gep(target, [args[3]]), vector.as_pointer()), align=4)

    return intrinsic(lambda _, codes, length, out, at: (types.void(codes, types.int64, out, types.int64), generate))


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
