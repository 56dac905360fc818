"""Vectors of sixteen floats, for short arrays that numba would leave to scalar code. They are right on every CPU."""

import operator
from typing import TYPE_CHECKING, Any, Self

from llvmlite import ir
from numba import types

from basketry.core.native.instructions import INT, WORD, Memory, NativeType, instruction, read, repeated

FLOATS = 16
_FLOATS = ir.VectorType(ir.DoubleType(), FLOATS)

if TYPE_CHECKING:
    Float = float
else:

    class Float:
        """An instruction's annotation for one float64."""

        numba_type = types.float64


class Floats:
    """Sixteen float64. The operators work number by number."""

    numba_type = NativeType("basketry.floats", _FLOATS)

    if TYPE_CHECKING:

        def __add__(self, other: Self) -> Self: ...

        __mul__ = __truediv__ = __add__


def _number_by_number(name: str, llvm_name: str) -> None:
    def generate(builder: Any, left: Floats, right: Floats) -> Floats:
        return getattr(builder, llvm_name)(left, right)

    instruction(generate, getattr(operator, name))


for _names in ("add", "fadd"), ("mul", "fmul"), ("truediv", "fdiv"):
    _number_by_number(*_names)


@instruction
def load(builder: Any, memory: Memory, index: int) -> Floats:
    """The numbers from `memory[index]` on."""
    extent: Any = memory
    words = extent._replace(first=builder.bitcast(extent.first, WORD.as_pointer()))
    return read(builder, words, index, _FLOATS)


@instruction
def splat(builder: Any, number: Float) -> Floats:
    """The same number sixteen times."""
    return repeated(builder, number, FLOATS)


@instruction
def lesser(builder: Any, left: Floats, right: Floats) -> Floats:
    return builder.select(builder.fcmp_ordered("<", left, right), left, right)


@instruction
def where_below(builder: Any, left: Floats, right: Floats, chosen: Floats) -> Floats:
    """The chosen numbers where the left is less than the right, and zeros elsewhere."""
    return builder.select(builder.fcmp_ordered("<", left, right), chosen, _FLOATS([0.0] * FLOATS))


@instruction
def total(builder: Any, vector: Floats) -> Float:
    """It adds halves, so every CPU rounds alike."""
    width = FLOATS
    while width := width // 2:
        halves = (ir.VectorType(INT, width)(list(range(start, start + width))) for start in (0, width))
        vector = builder.fadd(*(builder.shuffle_vector(vector, vector, half) for half in halves))
    return builder.extract_element(vector, INT(0))


@instruction
def counting_from(builder: Any, first: Float) -> Floats:
    """Sixteen consecutive numbers."""
    return builder.fadd(repeated(builder, first, FLOATS), _FLOATS(list(map(float, range(FLOATS)))))


@instruction
def running_product(builder: Any, vector: Floats) -> Floats:
    """Each number times all those before it."""
    for shift in (1 << power for power in range(FLOATS.bit_length() - 1)):
        earlier = ir.VectorType(INT, FLOATS)([FLOATS] * shift + list(range(FLOATS - shift)))
        vector = builder.fmul(vector, builder.shuffle_vector(vector, _FLOATS([1.0] * FLOATS), earlier))
    return vector


@instruction
def last(builder: Any, vector: Floats) -> Float:
    return builder.extract_element(vector, INT(FLOATS - 1))
