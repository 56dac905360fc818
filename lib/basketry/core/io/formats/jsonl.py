"""JSON Lines, with an object or a bare list of items on each line; or one JSON array of those.

Arrow reads what is regular. Python's parser takes over where types are mixed, integers are very large, or keys differ
in letter case.
"""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa
from pyarrow import json as arrow_json

from basketry.core.io.columns import Names, unify
from basketry.core.io.formats import text
from basketry.core.io.formats.objects import as_text, table_of
from basketry.core.io.formats.text_table import Read, Reader, TextTable
from basketry.core.io.listing import File
from basketry.core.io.options import Reading
from basketry.core.io.written.cells import Spelling
from basketry.core.model.errors import InputError, first_line

_DOCUMENT = re.compile(rb"\s*(\[\s*[\[{]|[\[{][ \t\r]*\n)")
_LONG_INTEGER = re.compile(rb"[\[:,\s]-?\d{16,}[\]},\s]")
_BLANK = re.compile(r"\s*")


class JsonTable(TextTable):
    def _columns(self, files: Sequence[File]) -> pa.Schema:
        """The types are those of the first and the last file's first lines."""
        return unify(self._schemas(files if self._reading.wide else list(dict.fromkeys([files[0], files[-1]]))))

    def _schemas(self, files: Sequence[File]) -> Iterator[pa.Schema]:
        for file in files:
            with text.reading_errors(file):
                for chunk in _chunks(text.Span(file), self._reading):
                    table = _regular(chunk, None) or table_of(_records(chunk))
                    self.one_object = len(files) == len(table) == 1 and chunk.lstrip().startswith(b"{")
                    yield pa.schema([field.with_type(_as_written(field.type)) for field in table.schema])
                    if not self._reading.wide:
                        break

    def _spans(self, files: Sequence[File]) -> list[text.Span]:
        spans = text.spans(files, self._reading, self.engine.workers)
        cut = {span.file for span in spans if span.start}
        whole = [file for file in cut if _DOCUMENT.match(text.head(file, self._reading, 64).encode())]
        return [*map(text.Span, whole), *(span for span in spans if span.file not in whole)]

    def _reader(self, schema: pa.Schema, optional: Collection[str]) -> Reader:
        read = partial(_batches, self._reading, self.spelling, schema, optional)
        return lambda spans: chain.from_iterable(map(read, spans))


def _batches(
    reading: Reading, spelling: Spelling, schema: pa.Schema, optional: Collection[str], span: text.Span
) -> Iterator[Read]:
    with text.reading_errors(span.file):
        for number, chunk in enumerate(_chunks(span, reading)):
            table = _regular(chunk, schema)
            lacking = schema.names if table is None else [name for name in schema.names if table[name].null_count]
            if table is None or any(_spelt_otherwise(chunk, name, schema) for name in lacking):
                table = _irregular(span.file, _records(chunk), schema)
            for path in reading.items:
                if "." in path and path not in schema.names:
                    _check_field(span.file, chunk, path.rpartition(".")[2], schema)
            for name in lacking if span.start == number == 0 else ():
                if name not in optional and table[name].null_count == len(table) > 0:
                    _check_has(span.file, reading, name)
            yield from (Read(span.file, spelling, batch) for batch in table.to_batches())


def _chunks(span: text.Span, reading: Reading) -> Iterator[bytes]:
    chunks = text.chunks(span, reading)
    for chunk in chunks:
        if _DOCUMENT.match(chunk):
            chunk += b"".join(chunks)
        if chunk.strip():
            yield chunk


def _regular(chunk: bytes, schema: pa.Schema | None) -> pa.Table | None:
    if _DOCUMENT.match(chunk):
        return None
    if chunk.lstrip().startswith(b"["):
        chunk = re.sub(rb"(?m)^\s*(\[.*\])\s*?$", rb'{"items":\1}', chunk)
    chunk.decode()  # Arrow's JSON reader does not check the encoding.
    options = None if schema is None else arrow_json.ParseOptions(schema, unexpected_field_behavior="ignore")
    try:
        whole = arrow_json.ReadOptions(use_threads=False, block_size=len(chunk) + 1)
        table = arrow_json.read_json(pa.BufferReader(chunk), whole, options)
    except pa.ArrowInvalid:
        return None
    rounded = "double" in str(table.schema.types) and _LONG_INTEGER.search(chunk)
    return None if rounded else table


def _records(chunk: bytes) -> list[dict[str, Any]]:
    content, decoder, values, at = chunk.decode().rstrip(), json.JSONDecoder(), [], 0
    try:
        while at < len(content):
            value, at = decoder.raw_decode(content, _BLANK.match(content, at).end())  # type: ignore[union-attr]
            values.append(value)
    except (ValueError, RecursionError) as error:
        raise pa.ArrowInvalid(f"it is not JSON: {first_line(error)}") from error
    if len(values) == 1 and isinstance(values[0], list) and _DOCUMENT.match(chunk):
        values = values[0]
    for value in (value for value in values if not isinstance(value, dict | list)):
        raise pa.ArrowInvalid(f"a row must be an object or a list, not {json.dumps(value)[:60]}")
    return [value if isinstance(value, dict) else {"items": value} for value in values]


def _irregular(file: File, records: list[dict[str, Any]], schema: pa.Schema) -> pa.Table:
    keys, columns = Names(list({key for record in records for key in record})), []
    for field in schema:
        spellings = [field.name, *(key for key in keys.like(field.name) if key not in schema.names)]
        values = [next((record[key] for key in spellings if key in record), None) for record in records]
        try:
            textual = "string" in str(field.type) or not any(value is not None for value in values)
            own = pa.array([_textual(value, field.type) for value in values]) if textual else pa.array(values)
            if "string" in str(own.type) and not textual:
                raise TypeError("it holds text")
            columns.append(own.cast(field.type))
        except (pa.ArrowException, OverflowError, TypeError) as error:
            raise InputError(
                f"{file.name}: {field.name!r} holds {field.type} on the input's first lines, but not here "
                f"({first_line(error)}): write all its values as text"
            ) from error
    return pa.table(columns, schema.names)


def _textual(value: Any, kind: pa.DataType) -> Any:
    """A value with text wherever the type has it."""
    if isinstance(value, list) and pa.types.is_list(kind):
        return [_textual(own, kind.value_type) for own in value]
    if isinstance(value, dict) and pa.types.is_struct(kind):
        return {field.name: _textual(value.get(field.name), field.type) for field in kind}
    return as_text(value) if kind == pa.string() else value


def _key(name: str) -> bytes:
    spellings = {json.dumps(name, ensure_ascii=escaped).encode() for escaped in (True, False)}
    return b"(?i)(?:%s)\\s*:" % b"|".join(map(re.escape, spellings))


def _spelt_otherwise(chunk: bytes, name: str, schema: pa.Schema) -> bool:
    return any(json.loads(key.rstrip(b":")) not in schema.names for key in set(re.findall(_key(name), chunk)))


def _check_field(file: File, chunk: bytes, name: str, schema: pa.Schema) -> None:
    """Arrow would read a field that is lacking, or spelt in other letters, as null."""
    spelt = {json.loads(key.rstrip(b":")) for key in set(re.findall(_key(name), chunk))}
    settled = set(re.findall(rf"(?i)(?<=[< ]){re.escape(name)}(?=: )", str(schema.types)))
    if (spelt or re.search(rb":\s*\[\s*\{", chunk)) and not (spelt and len(spelt | settled) == 1):
        raise InputError(f"{file.name} has records that lack the field {name!r}, or spell it in other letters")


def _check_has(file: File, reading: Reading, name: str) -> None:
    if not any(re.search(_key(name), chunk) for chunk in text.chunks(text.Span(file), reading)):
        raise InputError(f"{file.name} has no column {name!r}")


def _as_written(kind: pa.DataType) -> pa.DataType:
    """Arrow takes text that looks like a date for a timestamp, which would change its spelling."""
    if pa.types.is_list(kind):
        return pa.list_(_as_written(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_as_written(field.type)) for field in kind])
    return pa.string() if pa.types.is_timestamp(kind) else kind
