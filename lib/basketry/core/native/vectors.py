"""Pointers and eight-lane vectors, which numba does not expose.

The vectors are LLVM's portable ones: one register where the CPU has 512 bits, and several where it has fewer.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 8
_WORD, _INDEX = ir.IntType(64), ir.IntType(32)
_VECTOR = ir.VectorType(_WORD, LANES)


class _Lanes(types.Type):
    """Eight int64. `&`, `|`, `+` and `-` work lane by lane."""


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_lanes, _int, _words = _Lanes("basketry.lanes"), types.int64, types.CPointer(types.int64)


def _instruction(signature: Any) -> Callable[[Any], Any]:
    """Make `generate(builder, *values)` callable from kernels."""

    def declare(generate: Any) -> Any:
        typed = signature, lambda _context, builder, _signature, values: generate(builder, *values)
        by_arity = (lambda _, a: typed), (lambda _, a, b: typed), (lambda _, a, b, c: typed)
        return intrinsic(by_arity[len(signature.args) - 1])

    return declare


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    shape = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), values)


def _vector_at(builder: Any, words: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(words, [index]), _VECTOR.as_pointer())


def _splat(builder: Any, word: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), word, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))


def _as_flags(builder: Any, bits: Any) -> Any:
    return builder.bitcast(builder.trunc(bits, ir.IntType(LANES)), ir.VectorType(ir.IntType(1), LANES))


def _as_bits(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), _WORD)


@_instruction(_words(_int))
def int64s(builder: Any, address: Any) -> Any:
    """The memory at an address, to be indexed like an array."""
    return builder.inttoptr(address, _WORD.as_pointer())


@_instruction(types.CPointer(types.int32)(_int))
def int32s(builder: Any, address: Any) -> Any:
    return builder.inttoptr(address, _INDEX.as_pointer())


@_instruction(types.CPointer(types.uint8)(_int))
def octets(builder: Any, address: Any) -> Any:
    return builder.inttoptr(address, ir.IntType(8).as_pointer())


@_instruction(types.int64(_int))
def fetch(builder: Any, address: Any) -> Any:
    """Ask for the memory at an address, valid or not, to be loaded into the cache."""
    pointer = builder.inttoptr(address, ir.IntType(8).as_pointer())
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, _INDEX(0), _INDEX(3), _INDEX(1))
    return address


@_instruction(_lanes(_words, _int))
def load(builder: Any, words: Any, index: Any) -> Any:
    return builder.load(_vector_at(builder, words, index), align=8)


@_instruction(_lanes(_words, _int, _lanes))
def store(builder: Any, words: Any, index: Any, lanes: Any) -> Any:
    builder.store(lanes, _vector_at(builder, words, index), align=8)
    return lanes


@_instruction(_lanes(_int))
def splat(builder: Any, word: Any) -> Any:
    """The same word in every lane."""
    return _splat(builder, word)


@_instruction(_lanes(_lanes))
def popcounts(builder: Any, lanes: Any) -> Any:
    return _call(builder, "llvm.ctpop.v8i64", _VECTOR, lanes)


@_instruction(_int(_lanes))
def total(builder: Any, lanes: Any) -> Any:
    return _call(builder, "llvm.vector.reduce.add.v8i64", _WORD, lanes)


@_instruction(_int(_lanes, _lanes))
def below(builder: Any, left: Any, right: Any) -> Any:
    """A bit for each lane in which the left is less."""
    return _as_bits(builder, builder.icmp_signed("<", left, right))


@_instruction(_int(_lanes, _lanes))
def equal(builder: Any, left: Any, right: Any) -> Any:
    """A bit for each lane in which both are the same."""
    return _as_bits(builder, builder.icmp_signed("==", left, right))


@_instruction(_lanes(_int, _lanes, _lanes))
def choose(builder: Any, bits: Any, chosen: Any, otherwise: Any) -> Any:
    """Lane `k` comes from `chosen` if bit `k` is set."""
    return builder.select(_as_flags(builder, bits), chosen, otherwise)


@_instruction(_lanes(_int, _lanes))
def compress(builder: Any, bits: Any, lanes: Any) -> Any:
    """The lanes whose bits are set, moved to the front."""
    return _call(builder, "llvm.experimental.vector.compress.v8i64", _VECTOR, lanes, _as_flags(builder, bits), lanes)


@_instruction(_lanes(_int))
def counting_from(builder: Any, first: Any) -> Any:
    """Eight consecutive numbers."""
    return builder.add(_splat(builder, first), _VECTOR(list(range(LANES))))


def _extract_slowly(word: int, mask: int) -> int:
    packed, place = 0, 0
    while mask:
        packed |= (word & mask & -mask != 0) << place
        mask &= mask - 1
        place += 1
    return packed


@intrinsic
def _extract(_: Any, word: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if "+bmi2" in context.codegen().magic_tuple()[2].split(","):
            return _call(builder, "llvm.x86.bmi.pext.64", _WORD, *values)
        return context.compile_internal(builder, _extract_slowly, signature, values)

    return _int(_int, _int), generate


extract: Any = _extract
"""The bits of a word that a mask selects, packed at the low end."""


def _lane_by_lane(symbol: Any, instruction: str) -> None:
    apply = _instruction(_lanes(_lanes, _lanes))(lambda builder, *both: getattr(builder, instruction)(*both))

    def implement(left, right):  # type: ignore[no-untyped-def]  # numba wants the signature of what it returns.
        return (lambda left, right: apply(left, right)) if left == right == _lanes else None

    overload(symbol, jit_options={"forceinline": True})(implement)


for _name, _llvm_name in (("and", "and_"), ("or", "or_"), ("add", "add"), ("sub", "sub")):
    _lane_by_lane(getattr(operator, f"__{_name}__"), _llvm_name)
    _lane_by_lane(getattr(operator, f"__i{_name}__"), _llvm_name)
