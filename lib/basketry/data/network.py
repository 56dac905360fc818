"""Sorting a short row without a branch: Batcher's bitonic network, on one of LLVM's portable vectors."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_INT = ir.IntType(32)


def _sorter(lanes: int) -> Any:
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


sort_16, sort_32 = _sorter(16), _sorter(32)
"""`sort_16(codes, length, out, at)` puts `codes[:length]` in order at `out[at]`. It reads and writes all 16 int32."""
