"""Vectors of eight words, for loops that numba cannot vectorise, or whose short arrays it leaves to scalar code.

They are LLVM's portable ones: one register where the CPU has 512 bits, and several where it has fewer. A comparison
gives *flags*: an integer whose bit `k` tells of word `k`.
"""

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

from llvmlite import ir

from basketry.core.native.instructions import (
    FLAG,
    INT,
    WORD,
    Memory,
    NativeType,
    call,
    instruction,
    read,
    repeated,
    write,
)
from basketry.core.native.jit import step, u
from basketry.core.native.numba_internals import cpu_has

VECTOR_WORDS = 8
_VECTOR = ir.VectorType(WORD, VECTOR_WORDS)


class Vector:
    """Eight int64. The operators work word by word."""

    numba_type = NativeType("basketry.vector", _VECTOR)

    if TYPE_CHECKING:

        def __and__(self, other: Self) -> Self: ...

        __or__ = __add__ = __sub__ = __lshift__ = __and__


def _word_by_word(name: str, llvm_name: str) -> None:
    def generate(builder: Any, left: Vector, right: Vector) -> Vector:
        return getattr(builder, llvm_name)(left, right)

    instruction(generate, getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__"))


for _names in ("and", "and_"), ("or", "or_"), ("add", "add"), ("sub", "sub"), ("lshift", "shl"):
    _word_by_word(*_names)


def _reduction(llvm_name: str) -> Callable[[Vector], int]:
    def generate(builder: Any, vector: Vector) -> int:
        return call(builder, f"llvm.vector.reduce.{llvm_name}.v8i64", WORD, vector)

    return instruction(generate)


total, intersection, union, least = map(_reduction, ("add", "and", "or", "smin"))


def _unpacked(builder: Any, flags: Any) -> Any:
    return builder.bitcast(builder.trunc(flags, ir.IntType(VECTOR_WORDS)), ir.VectorType(FLAG, VECTOR_WORDS))


def _packed(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), WORD)


@instruction
def load(builder: Any, memory: Memory, index: int) -> Vector:
    """The 64 bytes from `memory[index]` on."""
    return read(builder, memory, index, _VECTOR)


@instruction
def store(builder: Any, memory: Memory, index: int, vector: Vector) -> Vector:
    write(builder, memory, index, vector)
    return vector


@instruction
def append(builder: Any, memory: Memory, index: int, flags: int, vector: Vector) -> int:
    """Store the flagged words from `memory[index]` on, and return where they end. It needs room for all eight."""
    kept = _unpacked(builder, flags)
    if cpu_has("avx512f"):
        write(
            builder, memory, index, call(builder, "llvm.x86.avx512.mask.compress.v8i64", _VECTOR, vector, vector, kept)
        )
        return builder.add(index, builder.ctpop(_packed(builder, kept)))
    for k in map(INT, range(VECTOR_WORDS)):
        write(builder, memory, index, builder.extract_element(vector, k))
        index = builder.add(index, builder.zext(builder.extract_element(kept, k), WORD))
    return index


@instruction
def splat(builder: Any, word: Any) -> Vector:
    """The same word eight times."""
    return repeated(builder, word, VECTOR_WORDS)


@instruction
def counting_from(builder: Any, first: int) -> Vector:
    """Eight consecutive numbers."""
    return builder.add(repeated(builder, first, VECTOR_WORDS), _VECTOR(list(range(VECTOR_WORDS))))


@instruction
def popcounts(builder: Any, vector: Vector) -> Vector:
    return call(builder, "llvm.ctpop.v8i64", _VECTOR, vector)


@instruction
def below(builder: Any, left: Vector, right: Vector) -> int:
    """Flags for where the left is less."""
    return _packed(builder, builder.icmp_signed("<", left, right))


@instruction
def equal(builder: Any, left: Vector, right: Vector) -> int:
    """Flags for where both are the same."""
    return _packed(builder, builder.icmp_signed("==", left, right))


@instruction
def choose(builder: Any, flags: int, chosen: Vector, otherwise: Vector) -> Vector:
    """Word `k` comes from `chosen` if it is flagged."""
    return builder.select(_unpacked(builder, flags), chosen, otherwise)


@instruction
def _block_below(builder: Any, values: Memory, start: int, limit: int) -> int:
    block, limits = (
        read(builder, values, start, ir.VectorType(INT, 64)),
        repeated(builder, builder.trunc(limit, INT), 64),
    )
    return _packed(builder, builder.icmp_signed("<", block, limits))


@step
def block_below(values: Memory, start: int, limit: int) -> int:
    """A uint64 whose bit `k` says that `values[start + k] < limit`, for 64 int32."""
    return u(_block_below(values, start, limit))


@instruction
def _pext(builder: Any, word: int, mask: int) -> int:
    return call(builder, "llvm.x86.bmi.pext.64", WORD, word, mask) if cpu_has("bmi2") else WORD(0)


@instruction
def _has_pext(builder: Any) -> int:
    return WORD(int(cpu_has("bmi2")))


@step
def extract(word: int, mask: int) -> int:
    """The bits of a word that a mask selects, packed at the low end."""
    if _has_pext():
        return _pext(word, mask)
    packed = place = 0
    while mask:
        packed |= (word & mask & -mask != 0) << place
        mask &= mask - 1
        place += 1
    return packed
