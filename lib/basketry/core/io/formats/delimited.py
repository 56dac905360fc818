"""CSV tables. Every cell is read as text, so that identifiers keep their spelling."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa
from pyarrow import csv as arrow_csv

from basketry.core.io.formats import text
from basketry.core.io.formats.table import places_of
from basketry.core.io.locations import File
from basketry.core.io.options import Reading, unescaped
from basketry.core.model.errors import InputError

_SAMPLED_ROWS = 40
_BLOCK = 1 << 23


@dataclass(frozen=True)
class Layout:
    delimiter: str
    names: list[str]
    heading: bytes
    """What stands before the rows: any title, and the header."""
    ragged: bool = False

    def fits(self, stream: io.BufferedReader) -> bool:
        """Whether another file begins with the same whole lines."""
        return bool(self.names) and self.heading.endswith(b"\n") and stream.peek(1).startswith(self.heading)


def layout(file: File, reading: Reading, wanted: Sequence[str] = ()) -> Layout:
    """Find the delimiter and the header: the first row with the wanted names, or else the first full one."""
    sample = text.head(file, reading)
    given = "," if reading.format == "excel" else reading.delimiter
    marks = [unescaped(given)] if given else [mark for mark in ",;\t|" if mark in sample] or [","]
    found = [_layout(sample, mark, {name.casefold() for name in wanted}) for mark in marks]
    return max(found, key=lambda scored: scored[0])[1]


def _layout(sample: str, delimiter: str, wanted: set[str]) -> tuple[tuple[bool, int, int], Layout]:
    lines = io.StringIO(sample, newline="")
    rows = []
    try:
        for cells in islice(csv.reader(lines, delimiter=delimiter), 20 * _SAMPLED_ROWS):
            if any(map(str.strip, cells)):
                rows.append(([cell.strip() for cell in cells], lines.tell()))
            if len(rows) == _SAMPLED_ROWS:
                break
    except csv.Error:  # A cell too long for this sample: the rows before it must do.
        pass
    if not rows:
        return (False, 0, 0), Layout(delimiter, [], sample.encode())
    widths = Counter(len(cells) for cells, _ in rows)
    width = max(widths, key=lambda width: (widths[width], width))
    filled = max(sum(map(bool, cells)) for cells, _ in rows)
    named = [row for row in rows if wanted and wanted <= {cell.casefold() for cell in row[0]}]
    full = [row for row in rows if len(row[0]) == width and sum(map(bool, row[0])) >= max(filled - 1, min(filled, 2))]
    names, end = (named or full or rows)[0]
    below = [len(cells) == len(names) for cells, at in rows if at >= end]
    score = bool(named), sum(below) * (len(names) > 1), len(names)
    return score, Layout(delimiter, names, sample[:end].encode(), ragged=not all(below) or len(widths) > 2)


class Reader:
    """Reads some columns of files, whatever their order and letter case there. `named` helps to find the header."""

    def __init__(self, reading: Reading, columns: Sequence[str], named: Sequence[str]) -> None:
        self._reading, self._columns, self._named = reading, list(columns), named
        self._layout = Layout(",", [], b"")

    def batches(self, file: File) -> Iterator[pa.RecordBatch]:
        with text.reading_errors(file), text.open_text(file, self._reading) as stream:
            if not self._layout.fits(stream):
                self._adopt(file)
            stream.read(len(self._layout.heading))
            if not self._layout.names or not stream.peek(1):
                return
            small = file.size <= _BLOCK and not file.compression  # A stream starts a thread, and fills a whole block.
            if small:
                batches = arrow_csv.read_csv(pa.py_buffer(stream.read()), *self._options).to_batches()
            else:
                batches = arrow_csv.open_csv(stream, *self._options)
            for batch in batches:
                yield batch.rename_columns(self._columns)

    def _adopt(self, file: File) -> None:
        self._layout = found = layout(file, self._reading, self._named)
        places = [f"f{_place(file, found.names, name)}" for name in self._columns if found.names]
        names = [f"f{place}" for place in range(len(found.names))]
        self._options = (
            arrow_csv.ReadOptions(use_threads=False, block_size=_BLOCK, column_names=names),
            arrow_csv.ParseOptions(
                delimiter=found.delimiter, newlines_in_values=True, invalid_row_handler=_skip_if_blank
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(places, pa.string()), include_columns=places),
        )


def _place(file: File, names: list[str], name: str) -> int:
    places = places_of(name, names)
    if len(places) > 1 and name:
        raise InputError(f"{file.name} has {len(places)} columns named {name!r}")
    if not places:
        raise InputError(f"{file.name} has no column {name!r}: its columns are {', '.join(names)}")
    return places[0]


def _skip_if_blank(row: arrow_csv.InvalidRow) -> str:
    return "error" if row.text.strip(" \t,;|\0\x1a") else "skip"
