"""Pointers into memory that a kernel divides up for itself, and records that can hold them.

A pointer costs what a bare address does. In checked mode it also carries the bounds of the array or the `part` that
it came from, and any access outside them raises IndexError.
"""

import inspect
import operator
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from basketry.core.native.instructions import (
    BYTE,
    POINTER_WORDS,
    WORD,
    AnyPointer,
    Pointer,
    PointerType,
    address,
    instruction,
    read,
    write,
)

_NUMBERS = {int: types.int64, float: types.float64}


class Int64s(Pointer):
    numba_type = PointerType(types.int64)


class Int32s(Pointer):
    numba_type = PointerType(types.int32)


class Bytes(Pointer):
    numba_type = PointerType(types.uint8)


def pointer_to(start: int, nbytes: int) -> tuple[int, ...]:
    """What Python stores in a record's field, for it to point at so many bytes from an address on."""
    return (start, start, start + nbytes)[:POINTER_WORDS]


class _RecordType(types.Record):
    """numba's own type of record takes only fields that NumPy has."""

    @property
    def dtype(self) -> np.dtype:
        return np.dtype((np.void, self.size))


register_model(_RecordType)(models.RecordModel)


class Record:
    """A subclass declares its fields as `int`, `float` or a kind of pointer.

    Python keeps records in an array of the subclass's `dtype`. Kernels use their fields as attributes, after passing
    one that holds pointers through `typed`.
    """

    dtype: ClassVar[np.dtype]
    numba_type: ClassVar[Any]
    typed: ClassVar[Callable[[Any], Self]]

    def __init_subclass__(cls) -> None:
        declared = inspect.get_annotations(cls, eval_str=True).items()
        kinds = {name: _NUMBERS.get(field) or field.numba_type for name, field in declared}
        shapes = [(name, field) if field in _NUMBERS else (name, int, (POINTER_WORDS,)) for name, field in declared]
        cls.dtype = np.dtype(shapes, align=True)
        fields: Any = [
            (name, {"type": kinds[name], "offset": at}) for name, (_, at, *_) in (cls.dtype.fields or {}).items()
        ]
        cls.numba_type = _RecordType(fields, cls.dtype.itemsize, aligned=True)

        def typed(builder: Any, record: np.void) -> cls:  # type: ignore[valid-type]
            return record

        cls.typed = instruction(typed)


def _pointer(builder: Any, first: Any, bounds: list[Any]) -> Any:
    pointer = ir.ArrayType(WORD, POINTER_WORDS)(None)
    for k, word in enumerate([builder.ptrtoint(first, WORD), *bounds]):
        pointer = builder.insert_value(pointer, word, k)
    return pointer


def _narrowed(builder: Any, memory: Any, start: Any, size: Any) -> Any:
    first = address(builder, memory, start)
    ends = first, builder.gep(first, [size])
    bounds = []
    for within, end, bound in zip("><", ends, memory.bounds, strict=False):
        new = builder.ptrtoint(end, WORD)
        bounds.append(builder.select(builder.icmp_signed(within, new, bound), new, bound))
    return _pointer(builder, first, bounds)


def _moved(builder: Any, memory: Any, elements: Any) -> Any:
    return _pointer(builder, address(builder, memory, elements), memory.bounds)


@instruction
def part(builder: Any, pointer: AnyPointer, start: int, size: int) -> AnyPointer:
    """`pointer + start`, for use on so many elements alone."""
    return _narrowed(builder, pointer, start, size)


@instruction
def as_int32s(builder: Any, pointer: AnyPointer) -> Int32s:
    return _moved(builder, pointer, WORD(0))


@instruction
def as_bytes(builder: Any, pointer: AnyPointer) -> Bytes:
    return _moved(builder, pointer, WORD(0))


def _add(builder: Any, pointer: AnyPointer, elements: int) -> AnyPointer:
    return _moved(builder, pointer, elements)


def _get(builder: Any, pointer: AnyPointer, index: int) -> int:
    value = read(builder, pointer, index)
    return (builder.zext if value.type == BYTE else builder.sext)(value, WORD)


def _set(builder: Any, pointer: AnyPointer, index: int, value: int) -> None:
    write(builder, pointer, index, builder.trunc(value, address(builder, pointer, index).type.pointee))


instruction(_add, operator.add)
instruction(_get, operator.getitem)
instruction(_set, operator.setitem)
