"""CSV tables and workbooks. Every cell is read as text, so that identifiers keep their spelling."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial, reduce

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from basketry.core.io.columns import Names
from basketry.core.io.formats import text
from basketry.core.io.formats.csv_layout import Layout, layout_of
from basketry.core.io.formats.csv_quotes import whole_rows
from basketry.core.io.formats.text_table import Reader, TextTable
from basketry.core.io.listing import File
from basketry.core.io.options import Reading
from basketry.core.io.written.cells import Spelling
from basketry.core.model.errors import InputError
from basketry.core.model.schemas import texts

_RESULTS = ({"a", "b", "count"}, {"items", "size"}, {"antecedent", "consequent"})
"""Columns that mark a CSV of ours, where an apostrophe keeps a spreadsheet from running text as a formula."""
_TOTAL = re.compile(rb'(?i)\n"?(grand )?totals?:?"?[,;\t|][\d \t,;|."+-]*[\s,;|]*\Z')


class DelimitedTable(TextTable):
    is_text = True

    def _schemas(self, files: Sequence[File]) -> Iterator[pa.Schema]:
        reading, layout = self._reading, Layout()
        named = [reading.item, reading.weight, reading.by, *",".join([*reading.basket, *reading.items]).split(",")]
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

    def _reader(self, schema: pa.Schema, optional: Collection[str]) -> Callable[[], Reader]:
        return partial(_Reader, self._reading, self.spelling, schema.names, optional, self._named)


class _Reader:
    """Reads some columns of files, whatever their order and letter case there. `named` helps to find the header."""

    def __init__(
        self, reading: Reading, spelling: Spelling, columns: list[str], optional: Collection[str], named: list[str]
    ) -> None:
        self._reading, self._spelling, self._columns = reading, spelling, columns
        self._optional, self._named, self._layout = optional, named, Layout()

    def __call__(self, span: text.Span) -> Iterator[tuple[Spelling, pa.RecordBatch]]:
        file = span.file
        with text.reading_errors(file), text.open_text(file, self._reading) as stream:
            if not self._layout.fits(stream):
                self._adopt(file)
            stream.read(len(self._layout.heading))
            for chunk in whole_rows(stream, self._layout.delimiter, file.size) if self._layout.names else ():
                for batch in self._parse(file, chunk if stream.peek(1) else self._without_total(chunk)):
                    cells = [batch[name] if name else pa.nulls(len(batch), pa.string()) for name in self._places]
                    if self._ours:
                        cells = [pc.replace_substring_regex(own, r"^'('*[=+\-@\t\r])", r"\1") for own in cells]
                    yield self._spelling, pa.RecordBatch.from_arrays(cells, self._columns)

    def _adopt(self, file: File) -> None:
        self._layout = layout = layout_of(file, self._reading, self._named)
        self._spelling = self._spelling._replace(semicolons=layout.delimiter == ";")
        places = Names(layout.names).in_file(file.name, self._columns, self._optional) if layout.names else []
        self._places = [None if place is None else f"f{place}" for place in places]
        self._ours = any(marks <= set(layout.names) for marks in _RESULTS)
        longest = max(layout.names, key=len, default="")
        self._header_marks = {own.encode() for own in (longest, longest.lower(), longest.upper(), longest.title())}

    def _without_total(self, chunk: bytes) -> bytes:
        """A spreadsheet's last row may be `Total` and some sums. Where the first column has items, it could be one."""
        reading, first = self._reading, Names(self._layout.names[:1])
        has_items = any(map(first.places, [reading.item or "", *reading.items])) or reading.categorical
        total = _TOTAL.search(chunk, max(0, len(chunk) - (1 << 16)))
        shaped = reading.item or reading.items or reading.one_hot
        return chunk[: total.start()] if total and shaped and not has_items else chunk

    def _parse(self, file: File, chunk: bytes) -> Iterator[pa.RecordBatch]:
        layout, odd = self._layout, list[str]()
        repeats = any(mark in chunk for mark in self._header_marks)
        read = [name for name in dict.fromkeys(self._places) if name]
        if len(read) < 2:  # One cell cannot tell a header from a row.
            read = list(dict.fromkeys([*read, "f0", f"f{len(layout.names) - 1}"][: 1 + 2 * repeats]))

        def set_aside(row: arrow_csv.InvalidRow) -> str:
            odd.append(row.text)
            return "skip"

        def parse(rows: bytes) -> list[pa.RecordBatch]:
            names = [f"f{place}" for place in range(layout.width)]
            table = arrow_csv.read_csv(
                pa.py_buffer(rows),
                arrow_csv.ReadOptions(use_threads=False, block_size=len(rows) + 1, column_names=names),
                arrow_csv.ParseOptions(delimiter=layout.delimiter, invalid_row_handler=set_aside),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(read, pa.string()), include_columns=read),
            )
            return list(table.to_batches())

        batches = parse(chunk.replace(codecs.BOM_UTF8, b"") if repeats else chunk) if chunk.strip() else []
        if mended := self._to_width(odd):
            batches += parse(mended)
        for batch in batches:
            yield _without_headers(file, layout, batch) if repeats else batch

    def _to_width(self, lines: list[str]) -> bytes:
        """Rows of another width, mended where nothing is in doubt. Blank ones and repeated titles are left out."""
        layout, mended = self._layout, io.StringIO()
        heading = layout.heading.decode().splitlines() if lines else []
        padded = self._reading.wide and not (self._reading.one_hot or self._reading.categorical)
        for line in lines:
            if line.strip(" \t,;|\0\x1a") and line not in heading:
                cells = next(csv.reader(io.StringIO(line, newline=""), delimiter=layout.delimiter))
                if any(map(str.strip, cells[len(layout.names) :])) or (len(cells) < len(layout.names) and not padded):
                    raise pa.ArrowInvalid(f"Expected {len(layout.names)} columns, got {len(cells)}: {line[:100]}")
                csv.writer(mended, delimiter=layout.delimiter).writerow((cells + [""] * layout.width)[: layout.width])
        return mended.getvalue().encode()


def _without_headers(file: File, layout: Layout, batch: pa.RecordBatch) -> pa.RecordBatch:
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
            raise InputError(
                f"{file.name} has a second header, with its columns in another order: split the file there"
            )
    same = (
        pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(column)), texts([name.lower()]))
        for column, name in zip(batch.columns, own, strict=True)
    )
    return batch.filter(pc.invert(reduce(pc.and_, same)))
