"""How kernels are compiled, and the machine instructions that numba does not expose.

The intrinsics are LLVM's portable ones, so they are right on every CPU and fast where it has the instruction.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

from basketry.core.native.kernel_cache import our_locators

F = TypeVar("F", bound=Callable[..., Any])


def _compiler(**flags: bool) -> Callable[[F], F]:
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **flags}

    def declare(function: F) -> F:
        with our_locators():
            return cast(F, njit(**options)(function))

    return declare


kernel = _compiler(cache=True)
"""For a function that Python calls. It may allocate arrays."""

bare = _compiler(cache=True, _nrt=False)
"""For a kernel that neither allocates nor returns arrays, and so need not count references to them."""

step = _compiler(_nrt=False, forceinline=True, no_cpython_wrapper=True)
"""For a bare function that only kernels call. It is inlined into them."""


@intrinsic
def _popcount(context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _context, builder, _signature, args: builder.ctpop(args[0])


@intrinsic
def _lowest_bit(context: Any, word: Any) -> Any:
    defined_at_zero = ir.Constant(ir.IntType(1), 0)
    return types.int64(types.uint64), lambda _context, builder, _signature, args: builder.cttz(args[0], defined_at_zero)


@intrinsic
def _prefetch(context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        pointer, int32 = ir.IntType(8).as_pointer(), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [pointer, int32, int32, int32])
        call = builder.module.declare_intrinsic("llvm.prefetch", [pointer], shape)
        builder.call(call, [builder.bitcast(builder.gep(data, [args[1]]), pointer), int32(0), int32(3), int32(1)])
        return context.get_dummy_value()

    return types.none(array, types.int64), generate


popcount = cast(Callable[[Any], int], _popcount)
"""The number of set bits in a uint64."""

lowest_bit = cast(Callable[[Any], int], _lowest_bit)
"""The position of the lowest set bit in a uint64, or 64 if it has none."""

prefetch = cast(Callable[[np.ndarray, Any], None], _prefetch)
"""Ask for `array[index]` to be loaded into the cache. The index may be out of bounds."""

u = cast(Callable[[Any], int], np.uint64)
"""`array[u(i)]` spares numba's test for a negative index, which also keeps loops from vectorising."""


@step
def mix(word: Any) -> Any:
    """SplitMix64's bijective scramble of a uint64: a hash, or with a counter a random stream."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))
