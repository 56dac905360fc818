"""How to give kernels an operation that numba lacks, as a function that writes its LLVM code.

The annotations of such a function are the types that kernels see. Its body runs while a kernel is being compiled, and
gets LLVM's values. Memory is reached only through `read` and `write`, which check the bounds in checked mode.
"""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Concatenate, NamedTuple, ParamSpec, Self, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from basketry.core.native.numba_internals import CHECKED, array_extent, raise_out_of_bounds

P = ParamSpec("P")
R = TypeVar("R")
VOID, FLAG, BYTE, INT, WORD = ir.VoidType(), ir.IntType(1), ir.IntType(8), ir.IntType(32), ir.IntType(64)

POINTER_WORDS = 3 if CHECKED else 1
"""A pointer is an address. In checked mode the addresses where its memory starts and ends follow that."""


class NativeType(types.Type):
    """numba's type for one of LLVM's."""

    def __init__(self, name: str, llvm: Any) -> None:
        super().__init__(name)
        self.llvm = llvm


class PointerType(NativeType):
    def __init__(self, dtype: Any) -> None:
        super().__init__(f"basketry.pointer_to_{dtype}", ir.ArrayType(WORD, POINTER_WORDS))
        self.dtype = dtype


@register_model(NativeType)
@register_model(PointerType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: NativeType) -> None:
        super().__init__(manager, kind, kind.llvm)


class Pointer:
    """Integers in memory that something else owns. It is indexed like an array, and `+` moves it by elements."""

    numba_type: ClassVar[PointerType]

    if TYPE_CHECKING:

        def __getitem__(self, index: int) -> int: ...
        def __setitem__(self, index: int, value: Any) -> None: ...
        def __add__(self, elements: int) -> Self: ...


Memory = np.ndarray | Pointer
"""A pointer, or a contiguous array."""

AnyPointer = TypeVar("AnyPointer", bound=Pointer)
_AS_GIVEN: dict[Any, Any] = {Memory: types.Array | PointerType, AnyPointer: PointerType, np.void: types.Record}


class Extent(NamedTuple):
    """What an instruction's body gets for an argument that is `Memory`."""

    first: Any
    bounds: list[Any]  # The addresses where the memory starts and ends, in checked mode.
    context: Any


def instruction(generate: Callable[Concatenate[Any, P], R], *operators: Any) -> Callable[P, R]:
    """Make `generate(builder, *values)` callable from kernels, without the builder, and as any operators given."""
    written = inspect.signature(generate)
    parameters = list(written.parameters.values())[1:]
    wanted = [parameter.annotation for parameter in parameters]

    def typer(*given: Any) -> Any:
        kinds = list(map(_numba_type, wanted, given))
        if any(kind is None for kind in kinds):
            return None
        result = written.return_annotation
        return (types.none if result is None else _numba_type(result, kinds[0] if kinds else None))(*kinds)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = [
            _extent(context, builder, kind, value) if isinstance(kind, types.Array | PointerType) else value
            for kind, value in zip(signature.args, values, strict=True)
        ]
        result = cast(Any, generate)(builder, *arguments)
        return context.get_dummy_value() if result is None else result

    cast(Any, typer).__signature__ = inspect.Signature(parameters)
    patterns = [PointerType if kind is AnyPointer else getattr(kind, "numba_type", types.Any) for kind in wanted]
    for function in (generate, *operators):
        type_callable(function)(lambda _: typer)
        lower_builtin(function, *patterns)(lower)
    return cast(Callable[P, R], generate)


def _numba_type(annotation: Any, given: Any) -> Any:
    """The type that an argument is converted to, or None if it will not do."""
    if accepted := _AS_GIVEN.get(annotation):
        return given if isinstance(given, accepted) else None
    return types.int64 if annotation in (int, Any) else annotation.numba_type


def _extent(context: Any, builder: Any, kind: Any, value: Any) -> Extent:
    if isinstance(kind, types.Array):
        first, size = array_extent(context, builder, kind, value)
        ends = [first, builder.gep(first, [size])] if CHECKED else []
        return Extent(first, [builder.ptrtoint(end, WORD) for end in ends], context)
    first, *bounds = (builder.extract_value(value, k) for k in range(POINTER_WORDS))
    return Extent(builder.inttoptr(first, ir.IntType(kind.dtype.bitwidth).as_pointer()), bounds, context)


def address(builder: Any, memory: Any, index: Any) -> Any:
    return builder.gep(memory.first, [index])


def read(builder: Any, memory: Any, index: Any, llvm: Any = None) -> Any:
    """The element at an index, or a vector that starts there."""
    pointer = _checked(builder, memory, index, llvm or memory.first.type.pointee)
    return builder.load(pointer, align=memory.first.type.pointee.width // 8)


def write(builder: Any, memory: Any, index: Any, value: Any) -> None:
    builder.store(value, _checked(builder, memory, index, value.type), align=memory.first.type.pointee.width // 8)


def _checked(builder: Any, memory: Extent, index: Any, llvm: Any) -> Any:
    pointer = builder.bitcast(address(builder, memory, index), llvm.as_pointer())
    if CHECKED:
        start, end = (builder.ptrtoint(at, WORD) for at in (pointer, builder.gep(pointer, [WORD(1)])))
        outside = builder.icmp_signed("<", start, memory.bounds[0]), builder.icmp_signed(">", end, memory.bounds[1])
        with builder.if_then(builder.or_(*outside), likely=False):
            raise_out_of_bounds(memory.context, builder)
    return pointer


def call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """Call one of LLVM's intrinsic functions."""
    shape = ir.FunctionType(result, [value.type for value in values])
    return builder.call(builder.module.declare_intrinsic(name, fnty=shape), values)


def repeated(builder: Any, value: Any, times: int) -> Any:
    """A vector of one value."""
    first = builder.insert_element(ir.VectorType(value.type, times)(None), value, INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INT, times)(None))
