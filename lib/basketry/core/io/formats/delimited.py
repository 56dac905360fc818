"""CSV tables and workbooks. Every cell is read as text, so that identifiers keep their spelling."""

import codecs
import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from basketry.core.io.columns import Names, unify
from basketry.core.io.formats import text
from basketry.core.io.formats.csv_layout import Layout, layout_of
from basketry.core.io.formats.csv_rows import Chunk, beginnings, whole_rows
from basketry.core.io.formats.text_table import Read, Reader, TextTable
from basketry.core.io.listing import File
from basketry.core.io.options import Reading
from basketry.core.io.written.cells import Spelling, first, matches
from basketry.core.model.schemas import texts

_RESULTS = ({"a", "b", "count"}, {"items", "size"}, {"antecedent", "consequent"})
"""Columns that mark a CSV of ours, where an apostrophe keeps a spreadsheet from running text as a formula."""
_TOTAL = re.compile(rb'(?i)"?(grand )?totals?:?"?[,;\t|][\d\s,;|."+-]*')
_WORTH_THREADS = 1 << 19


class DelimitedTable(TextTable):
    is_text = True

    def _columns(self, files: Sequence[File]) -> pa.Schema:
        """Advice on an unclear shape must know every file's columns too."""
        shaped = self._reading.item or self._reading.items
        return super()._columns(files) if shaped else unify(self._schemas(files))

    def _schemas(self, files: Sequence[File]) -> Iterator[pa.Schema]:
        reading, layout = self._reading, Layout()
        named = [reading.item, reading.weight, reading.quantity, reading.label]
        named += ",".join([*reading.basket, *reading.by, *reading.items]).split(",")
        self._named = [name.strip() for name in named if name and ".." not in name and name not in self.schema.names]
        for file in files:
            if layout.names:
                with text.reading_errors(file), text.open_text(file, reading) as stream:
                    if layout.fits(stream):
                        continue
            layout = layout_of(file, reading, self._named)
            self.ragged |= layout.ragged
            self.spelling = self.spelling._replace(semicolons=self.spelling.semicolons or layout.delimiter == ";")
            yield pa.schema([(name, pa.string()) for name in layout.names])

    def _spans(self, files: Sequence[File]) -> list[text.Span]:
        return list(map(text.Span, files))

    def _reader(self, schema: pa.Schema, optional: Collection[str]) -> Reader:
        idle_cores = self.engine.name == "local" and len(self._files) < pa.cpu_count() <= self.engine.workers
        return _Reader(self._reading, self.spelling, schema.names, optional, self._named, idle_cores)


class _Format(NamedTuple):
    """How one file, or several alike, are parsed."""

    layout: Layout
    places: list[str | None]
    """Arrow's name for each wanted column, if the file has it."""
    folders: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Reader:
    """Reads some columns of files, whatever their order and letter case there. `named` helps to find the header."""

    reading: Reading
    spelling: Spelling
    columns: list[str]
    optional: Collection[str]
    named: list[str]
    threads: bool

    def __call__(self, spans: Iterator[text.Span]) -> Iterator[Read]:
        for own, chunks in text.gathered(self._chunks(spans), lambda chunk: len(chunk.text)):
            spelling = self.spelling._replace(semicolons=own.layout.delimiter == ";")
            ours = any(marks <= set(own.layout.names) for marks in _RESULTS)
            for batch in text.parsed_together(chunks, partial(self._parse, own)):
                cells = [batch[name] if name else pa.nulls(len(batch), pa.string()) for name in own.places]
                if ours:
                    cells = [pc.replace_substring_regex(column, r"^'('*[=+\-@\t\r])", r"\1") for column in cells]
                yield Read(chunks[0][0], spelling, pa.RecordBatch.from_arrays(cells, self.columns))

    def _chunks(self, spans: Iterator[text.Span]) -> Iterator[tuple[_Format, File, Chunk]]:
        layout = Layout()
        for file in (span.file for span in spans):
            with text.reading_errors(file), text.open_text(file, self.reading) as stream:
                if not layout.fits(stream):
                    layout = layout_of(file, self.reading, self.named)
                    if not layout.names:
                        continue
                    found = Names(layout.names).in_file(file.name, self.columns, self.optional)
                    places, names = [None if at is None else f"f{at}" for at in found], beginnings(layout)
                stream.read(len(layout.heading))
                for chunk in whole_rows(stream, layout.delimiter, names, file.size):
                    yield _Format(layout, places, file.folders), file, self._without_total(layout, chunk)

    def _without_total(self, layout: Layout, chunk: Chunk) -> Chunk:
        """A spreadsheet's last row may be `Total` and some sums. With an item, it is a row like any other."""
        reading, tail = self.reading, bytes(chunk.text[-256 - 24 * layout.width :])
        last_row = tail.rfind(b"\n", 0, len(tail.rstrip(b"\r\n\t ,;|"))) + 1
        if not _TOTAL.fullmatch(tail, last_row) or not (reading.item or reading.items or reading.one_hot):
            return chunk
        cells = dict(enumerate(tail[last_row:].decode().split(layout.delimiter)))
        places = [at for name in (reading.item, *reading.items) if name for at in Names(layout.names).places(name)]
        has_items = not reading.one_hot and any(cells.get(at, "").strip('" \r\n') for at in places)
        return chunk if has_items else chunk._replace(text=chunk.text[: last_row - len(tail)])

    def _parse(self, own: _Format, chunks: list[Chunk]) -> list[pa.RecordBatch]:
        layout, odd = own.layout, list[str]()
        headers, multiline = any(chunk.headers for chunk in chunks), any(chunk.multiline for chunk in chunks)
        headers = headers and not self._could_be_row(layout.names)
        read = [name for name in dict.fromkeys(own.places) if name]
        if len(read) < 2:  # One cell cannot tell a header from a row.
            read = list(dict.fromkeys([*read, "f0", f"f{len(layout.names) - 1}"][: 1 + 2 * headers]))

        def set_aside(row: arrow_csv.InvalidRow) -> str:
            odd.append(row.text)
            return "skip"

        def parse(rows: bytes | memoryview, threads: bool) -> list[pa.RecordBatch]:
            names, size = [f"f{place}" for place in range(layout.width)], len(rows) // (2 if threads else 1) + 1
            table = arrow_csv.read_csv(
                pa.py_buffer(rows),
                arrow_csv.ReadOptions(use_threads=threads, block_size=size, column_names=names),
                arrow_csv.ParseOptions(delimiter=layout.delimiter, invalid_row_handler=set_aside),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(read, pa.string()), include_columns=read),
            )
            return list(table.to_batches())

        rows = chunks[0].text if len(chunks) == 1 else b"".join(chunk.text for chunk in chunks)
        if headers:
            rows = bytes(rows).replace(codecs.BOM_UTF8, b"")
        batches = parse(rows, self.threads and not multiline and len(rows) > _WORTH_THREADS) if len(rows) > 1 else []
        for at in Names(layout.names).places(self.reading.item)[:1] if multiline and self.reading.item else ():
            for cells in (batch[f"f{at}"] for batch in batches):
                if (swallowed := matches(cells, rf"\n.*\x{{{ord(layout.delimiter):x}}}")).true_count:
                    raise pa.ArrowInvalid(f"a quote is not closed on its line, at {first(cells, swallowed)!r}")
        if mended := self._to_width(layout, odd):
            batches += parse(mended, False)
        return [_without_headers(layout, batch) for batch in batches] if headers else batches

    def _could_be_row(self, names: tuple[str, ...]) -> bool:
        """Whether a row that equals the header may be a basket, as under the header `0,1`."""
        if self.reading.one_hot:
            return all(name.lower() in "01xytfn" for name in names)
        return self.reading.wide and all(len(name) <= 1 for name in names)

    def _to_width(self, layout: Layout, lines: list[str]) -> bytes:
        """Rows of another width, mended where nothing is in doubt. Blank ones and repeated titles are left out."""
        mended, heading = io.StringIO(), layout.heading.decode().splitlines() if lines else []
        padded = self.reading.wide and not (self.reading.one_hot or self.reading.categorical)
        for line in lines:
            if line.strip(" \t,;|\0\x1a") and line not in heading:
                cells = next(csv.reader(io.StringIO(line, newline=""), delimiter=layout.delimiter))
                if any(map(str.strip, cells[len(layout.names) :])) or (len(cells) < len(layout.names) and not padded):
                    raise pa.ArrowInvalid(f"Expected {len(layout.names)} columns, got {len(cells)}: {line[:100]}")
                csv.writer(mended, delimiter=layout.delimiter).writerow((cells + [""] * layout.width)[: layout.width])
        return mended.getvalue().encode()


def _without_headers(layout: Layout, batch: pa.RecordBatch) -> pa.RecordBatch:
    """Files that were joined end to end repeat their header."""
    names = texts([name.lower() for name in layout.names])
    header = batch
    for name in batch.schema.names:
        header = header.filter(pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(header[name])), names))
        if not len(header):
            return batch
    own = [layout.names[int(name[1:])] for name in batch.schema.names]
    for row in header.to_pylist():
        cells = [cell.strip().lower() for cell in row.values()]
        if (
            cells != [name.lower() for name in own]
            and len(set(cells)) == len(cells) > 1
            and not all(map(str.isdigit, cells))
        ):
            raise pa.ArrowInvalid("it has a second header, with its columns in another order: split the file there")
    same = (
        pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(column)), texts([name.lower()]))
        for column, name in zip(batch.columns, own, strict=True)
    )
    return batch.filter(pc.invert(reduce(pc.and_, same)))
