"""The inner loops of the narrow search, eight edges at a time.

numba cannot vectorise a loop that filters, and its own vector loops leave short arrays to scalar code. These are
written in LLVM's portable vectors. They read and write up to `LANES` words past the ends that they are given.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 8
_WORD, _INT = ir.IntType(64), ir.IntType(32)
_VECTOR = ir.VectorType(_WORD, LANES)
_ZEROS, _ONES, _STEPS = _VECTOR([0] * LANES), _VECTOR([-1] * LANES), _VECTOR(list(range(LANES)))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    shape = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), arguments)


def _splat(builder: Any, word: Any) -> Any:
    first = builder.insert_element(_ZEROS, word, _INT(0))
    return builder.shuffle_vector(first, _ZEROS, ir.VectorType(_INT, LANES)([0] * LANES))


def _reduce(builder: Any, operation: str, slot: Any) -> Any:
    return _call(builder, f"llvm.vector.reduce.{operation}.v8i64", _WORD, builder.load(slot))


def _vector_at(builder: Any, data: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(data, [index]), _VECTOR.as_pointer())


def _as_byte(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), _WORD)


@contextmanager
def _each_vector(builder: Any, data: Any, start: Any, stop: Any) -> Iterator[tuple[Any, Any, Any]]:
    """A loop over `data[start:stop]`. Gives eight words, their indices, and which of them lie before `stop`."""
    with cgutils.for_range_slice(builder, start, stop, _WORD(LANES), _WORD) as (first, _):
        indices = builder.add(_splat(builder, first), _STEPS)
        words = builder.load(_vector_at(builder, data, first), align=8)
        yield words, indices, builder.icmp_signed("<", indices, _splat(builder, stop))


def _append(context: Any, builder: Any, data: Any, at: Any, words: Any, kept: Any) -> Any:
    """Store the kept words from `data[at]` on, and return where they end."""
    if "+avx512f" in context.codegen().magic_tuple()[2]:
        packed = _call(builder, "llvm.x86.avx512.mask.compress.v8i64", _VECTOR, words, _ZEROS, kept)
        builder.store(packed, _vector_at(builder, data, at), align=8)
        return builder.add(at, builder.ctpop(_as_byte(builder, kept)))
    for lane in map(_INT, range(LANES)):
        builder.store(builder.extract_element(words, lane), builder.gep(data, [at]))
        at = builder.add(at, builder.zext(builder.extract_element(kept, lane), _WORD))
    return at


@intrinsic
def _sift(context: Any, pool: Any, start: Any, stop: Any, to: Any, vertex: Any, wanted: Any, among: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        vertex, wanted, among = (_splat(builder, word) for word in args[4:])
        at, common, reach, clear = (cgutils.alloca_once_value(builder, v) for v in (args[3], _ONES, _ZEROS, _WORD(0)))
        with _each_vector(builder, data, args[1], args[2]) as (edges, _, valid):
            kept = builder.and_(valid, builder.icmp_unsigned("==", builder.and_(edges, vertex), wanted))
            builder.store(_append(context, builder, data, builder.load(at), edges, kept), at)
            builder.store(builder.and_(builder.load(common), builder.select(kept, edges, _ONES)), common)
            builder.store(builder.or_(builder.load(reach), builder.select(kept, edges, _ZEROS)), reach)
            apart = builder.and_(kept, builder.icmp_unsigned("==", builder.and_(edges, among), _ZEROS))
            builder.store(builder.or_(builder.load(clear), _as_byte(builder, apart)), clear)
        found = builder.load(at), _reduce(builder, "and", common), _reduce(builder, "or", reach), builder.load(clear)
        return context.make_tuple(builder, signature.return_type, found)

    word, index = types.uint64, types.int64
    return types.Tuple((index, word, word, word))(pool, index, index, index, word, word, word), generate


@intrinsic
def _shortest(context: Any, pool: Any, start: Any, stop: Any, among: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        among, best = _splat(builder, args[3]), cgutils.alloca_once_value(builder, _ONES)
        with _each_vector(builder, data, args[1], args[2]) as (edges, indices, valid):
            sizes = _call(builder, "llvm.ctpop.v8i64", _VECTOR, builder.and_(edges, among))
            keys = builder.select(valid, builder.or_(builder.shl(sizes, _VECTOR([56] * LANES)), indices), _ONES)
            builder.store(_call(builder, "llvm.umin.v8i64", _VECTOR, builder.load(best), keys), best)
        index = builder.and_(_reduce(builder, "umin", best), _WORD(2**56 - 1))
        return builder.and_(builder.load(builder.gep(data, [index])), args[3])

    return types.uint64(pool, types.int64, types.int64, types.uint64), generate


@intrinsic
def _units(context: Any, pool: Any, start: Any, stop: Any, among: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        among, found = _splat(builder, args[3]), cgutils.alloca_once_value(builder, _ZEROS)
        with _each_vector(builder, data, args[1], args[2]) as (edges, _, valid):
            edges = builder.and_(edges, among)
            alone = builder.icmp_unsigned("==", builder.and_(edges, builder.add(edges, _ONES)), _ZEROS)
            builder.store(
                builder.or_(builder.load(found), builder.select(builder.and_(valid, alone), edges, _ZEROS)), found
            )
        return _reduce(builder, "or", found)

    return types.uint64(pool, types.int64, types.int64, types.uint64), generate


sift = cast(Callable[..., tuple[int, Any, Any, Any]], _sift)
"""`sift(pool, start, stop, to, vertex, wanted, among)` copies to `pool[to:]` the edges whose `vertex` bit is `wanted`.

Returns where the copies end, their intersection, their union, and non-zero if one of them misses all of `among`.
"""

shortest = cast(Callable[..., Any], _shortest)
"""`shortest(pool, start, stop, among)` is the part in `among` of the first edge that has the fewest vertices there."""

units = cast(Callable[..., Any], _units)
"""`units(pool, start, stop, among)` are the vertices that are an edge's only one in `among`."""
