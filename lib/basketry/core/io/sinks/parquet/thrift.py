"""Thrift's compact protocol, in which Parquet describes its pages, its row groups and the file.

A struct maps the number of each field to its type and value, so fields that are not known here pass unchanged.
"""

from io import BytesIO
from typing import Any

TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, STRUCT = *range(1, 10), 12
Struct = dict[int, tuple[int, Any]]
"""The value of a list is the type of its members, and those. That of a struct may be its encoding."""

_RAW_BYTES = {TRUE: 1, FALSE: 1, BYTE: 1, DOUBLE: 8}
_LONG_LIST = 15


def encode(struct: Struct) -> bytes:
    parts, last = [], 0
    for number, (kind, value) in sorted(struct.items()):
        step, last = number - last, number
        parts.append(bytes([step << 4 | kind]) if step < 16 else bytes([kind]) + _encoded(I16, number))
        if kind > FALSE:
            parts.append(_encoded(kind, value))
    return b"".join(parts) + b"\0"


def decode(source: BytesIO) -> Struct:
    struct: Struct = {}
    number = 0
    while head := source.read(1)[0]:
        step, kind = divmod(head, 16)
        number = number + step if step else _decoded(I16, source)
        struct[number] = kind, _decoded(kind, source) if kind > FALSE else None
    return struct


def varint(number: int) -> bytes:
    digits = bytearray()
    while number > 127:
        digits.append(number & 127 | 128)
        number >>= 7
    digits.append(number)
    return bytes(digits)


def _encoded(kind: int, value: Any) -> bytes:
    if I16 <= kind <= I64:
        return varint(value << 1 ^ value >> 63)
    if kind == BINARY:
        return varint(len(value)) + bytes(value)
    if kind == LIST:
        inner, members = value
        size = len(members)
        head = bytes([min(size, _LONG_LIST) << 4 | inner]) + (varint(size) if size >= _LONG_LIST else b"")
        return head + b"".join(_encoded(inner, member) for member in members)
    return value if isinstance(value, bytes) else encode(value)


def _decoded(kind: int, source: BytesIO) -> Any:
    if I16 <= kind <= I64:
        number = _read_varint(source)
        return number >> 1 ^ -(number & 1)
    if kind == BINARY:
        return source.read(_read_varint(source))
    if kind == LIST:
        size, inner = divmod(source.read(1)[0], 16)
        return inner, [_decoded(inner, source) for _ in range(_read_varint(source) if size == _LONG_LIST else size)]
    return decode(source) if kind == STRUCT else source.read(_RAW_BYTES[kind])


def _read_varint(source: BytesIO) -> int:
    number = shift = 0
    while (digit := source.read(1)[0]) > 127:
        number |= (digit & 127) << shift
        shift += 7
    return number | digit << shift
