"""How kernels are compiled, and the operations on words that they all use."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit

from basketry.core.native.instructions import BYTE, FLAG, INT, VOID, Memory, address, call, instruction
from basketry.core.native.numba_internals import StepCompiler, cached

F = TypeVar("F", bound=Callable[..., Any])


def _declare(function: F, **flags: Any) -> F:
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **flags}
    return cast(F, njit(**options)(function))


def kernel(function: F) -> F:
    """For a function that Python calls. It may allocate arrays."""
    return cached(_declare(function))


def bare(function: F) -> F:
    """For a kernel that neither allocates nor returns arrays, and so need not count references to them."""
    return cached(_declare(function, _nrt=False))


def step(function: F) -> F:
    """For a bare function that only kernels call. It is inlined into them."""
    return _declare(function, _nrt=False, forceinline=True, no_cpython_wrapper=True, pipeline_class=StepCompiler)


@instruction
def popcount(builder: Any, word: Any) -> int:
    """The number of set bits in a word."""
    return builder.ctpop(word)


@instruction
def lowest_bit(builder: Any, word: Any) -> int:
    """The position of the lowest set bit in a word, or 64 if it has none."""
    return builder.cttz(word, FLAG(0))


@instruction
def prefetch(builder: Any, memory: Memory, index: Any) -> None:
    """Ask for `memory[index]` to be loaded into the cache. The index may be out of bounds."""
    pointer = builder.bitcast(address(builder, memory, index), BYTE.as_pointer())
    call(builder, "llvm.prefetch.p0", VOID, pointer, INT(0), INT(3), INT(1))


u = cast(Callable[[Any], int], np.uint64)
"""`array[u(i)]` spares numba's test for a negative index, which also keeps loops from vectorising."""


@step
def mix(word: Any) -> Any:
    """SplitMix64's bijective scramble of a uint64: a hash, or with a counter a random stream."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))
