"""Text files as UTF-8 bytes, in spans that tasks can read apart."""

import codecs
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import TypeVar

import pyarrow as pa

from basketry.core.io.listing import File
from basketry.core.io.options import Reading
from basketry.core.model.errors import InputError, first_line

K = TypeVar("K")
T = TypeVar("T")
U = TypeVar("U")

_SMALLEST_SPAN, _LARGEST_SPAN = 1 << 19, 1 << 24
MAX_LINE = 1 << 27


@dataclass(frozen=True)
class Span:
    """The lines of a file that start in a range of bytes; without a `stop`, all that the file gives."""

    file: File
    start: int = 0
    stop: int | None = None

    @property
    def nbytes(self) -> int:
        return min(self.stop or self.file.size, self.file.size) - self.start


@contextmanager
def reading_errors(file: File) -> Iterator[None]:
    try:
        yield
    except (OSError, UnicodeError, pa.ArrowInvalid) as error:
        undecodable = isinstance(error, UnicodeError) or "utf8" in str(error).lower().replace("-", "")
        cause = "it is not text in this encoding: name the right one with --encoding" if undecodable else None
        raise InputError(f"cannot read {file.name}: {cause or first_line(error)[:300]}") from error


def open_text(file: File, reading: Reading) -> io.BufferedReader:
    """A file from its first wanted line on."""
    if reading.format == "excel":
        from basketry.core.io.formats.excel import as_csv

        with _open_bytes(file, reading) as workbook:
            raw = pa.BufferReader(as_csv(file, workbook.read(), reading.sheet))
    else:
        raw = pa.transcoding_input_stream(_open_bytes(file, reading), reading.encoding, "utf-8")
    stream = io.BufferedReader(raw)
    if stream.peek(3).startswith(codecs.BOM_UTF8):
        stream.read(3)
    for _ in range(reading.skip_rows or 0):
        if not stream.readline(MAX_LINE):
            break
    return stream


def _open_bytes(file: File, reading: Reading) -> pa.NativeFile:
    location = file.location
    if file.content:
        return pa.input_stream(file.content.data, compression=file.content.compression)
    if location.over_connect and is_streamed(file, reading):
        return pa.PythonFile(location.filesystem.handler.open_lines(location.path), "r")
    return location.filesystem.open_input_stream(location.path, compression=file.compression)


def is_streamed(file: File, reading: Reading) -> bool:
    """Whether Spark hands it over as lines, and not whole. Hadoop reads only some kinds of file so."""
    from basketry.core.io.filesystems.spark_readers import WHOLE_BYTES

    known = not file.compression or file.location.path.endswith((".gz", ".bz2"))
    has_lines = reading.format != "excel" and b"\n".decode(reading.encoding, "ignore") == "\n"
    return file.size > WHOLE_BYTES and known and has_lines


def head(file: File, reading: Reading, size: int = 1 << 16) -> str:
    """The first lines of a file, whole."""
    with reading_errors(file), open_text(file, reading) as stream:
        return (stream.read(size) + _rest_of_line(stream, file)).decode()


def spans(files: Sequence[File], reading: Reading, workers: int) -> list[Span]:
    """Plain files are cut up, so that every worker has some to parse."""
    size = min(max(sum(file.size for file in files) // workers + 1, _SMALLEST_SPAN), _LARGEST_SPAN)
    plain = codecs.lookup(reading.encoding).name == "utf-8" and reading.format != "excel" and not reading.skip_rows
    found = []
    for file in files:
        if plain and not file.compression:
            found += [Span(file, start, start + size) for start in range(0, file.size, size)]
        else:
            found.append(Span(file))
    return found


def chunks(span: Span, reading: Reading) -> Iterator[bytes]:
    """A span's text, some whole lines at a time."""
    file = span.file
    if span.stop is None:
        with open_text(file, reading) as stream:
            while chunk := stream.read(_LARGEST_SPAN):
                yield chunk + _rest_of_line(stream, file)
        return
    with io.BufferedReader(file.location.filesystem.open_input_file(file.location.path)) as stream:
        if span.start:
            stream.seek(span.start - 1)
            stream.readline(span.stop - span.start + 1)
        if chunk := stream.read(max(0, span.stop - stream.tell())):
            chunk += b"" if chunk.endswith(b"\n") else _rest_of_line(stream, file)
            yield chunk if span.start else chunk.removeprefix(codecs.BOM_UTF8)


def gathered(chunks: Iterable[tuple[K, File, T]], size: Callable[[T], int]) -> Iterator[tuple[K, list[tuple[File, T]]]]:
    """Runs of small chunks that have equal keys. Parsing each small file alone would take longer than its text does."""
    for key, alike in groupby(chunks, itemgetter(0)):
        held, total = [], 0
        for _, file, chunk in alike:
            held.append((file, chunk))
            total += size(chunk)
            if total >= _SMALLEST_SPAN:
                yield key, held
                held, total = [], 0
        if held:
            yield key, held


def parsed_together(chunks: list[tuple[File, T]], parse: Callable[[list[T]], U]) -> U:
    """If that fails they are parsed apart, so that the error names its file."""
    try:
        return parse([chunk for _, chunk in chunks])
    except (UnicodeError, pa.ArrowInvalid):
        for file, chunk in chunks:
            with reading_errors(file):
                parse([chunk])
        raise


def _rest_of_line(stream: io.BufferedReader, file: File) -> bytes:
    rest = stream.readline(MAX_LINE)
    if len(rest) == MAX_LINE:
        raise InputError(f"{file.name} has a line longer than {MAX_LINE >> 20} MB")
    return rest
