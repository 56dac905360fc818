"""Where a CSV's header is, and what parts its cells."""

import csv
import io
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from basketry.core.io.formats import foreign, text
from basketry.core.io.listing import File
from basketry.core.io.options import Reading, unescaped
from basketry.core.model.errors import InputError

_SAMPLED_ROWS = 40
_NO_DELIMITER = "\x1f"
"""For a file of one column."""


@dataclass(frozen=True)
class Layout:
    delimiter: str = ","
    names: tuple[str, ...] = ()
    heading: bytes = b""
    """What stands before the rows: any title, and the header."""
    width: int = 0
    """The number of cells in most rows. A delimiter at the end of each line makes it differ from the header's."""
    ragged: bool = False
    doubt: str | None = None
    """Why the header may be none."""

    def fits(self, stream: io.BufferedReader) -> bool:
        """Whether another file begins with the same whole lines."""
        return bool(self.names) and self.heading.endswith(b"\n") and stream.peek(1).startswith(self.heading)


class _Row(NamedTuple):
    cells: list[str]
    end: int
    filled: int
    used: int
    """The number of cells, without empty ones at the end."""


def layout_of(file: File, reading: Reading, wanted: Collection[str] = ()) -> Layout:
    """Find the delimiter and the header: the first row with the wanted names, or else the first full one."""
    sample = text.head(file, reading)
    foreign.refuse_marked(file, sample)
    given = "," if reading.format == "excel" else reading.delimiter
    marks = [unescaped(given)] if given else [mark for mark in ",;\t|" if mark in sample] or [","]
    if not given and marks == [reading.separator] and marks[0] not in sample.partition("\n")[0]:
        marks = [_NO_DELIMITER]
    folded = {name.casefold() for name in wanted}
    _, found = max((_layout(sample, mark, folded) for mark in marks), key=itemgetter(0))
    if found.doubt and reading.skip_rows is None and (reading.one_hot or reading.categorical):
        raise InputError(f"{file.name} needs a header that names every column, but {found.doubt}")
    return found


def _layout(sample: str, delimiter: str, wanted: set[str]) -> tuple[tuple[bool, int, int], Layout]:
    rows = _rows(sample, delimiter)
    if not rows:
        return (False, 0, 0), Layout(delimiter, (), sample.encode())
    width, filled = _commonest_width(rows), max(row.filled for row in rows)
    used = min(width, max(row.used for row in rows))
    named = [row for row in rows if wanted and wanted <= {cell.casefold() for cell in row.cells}]
    full = [
        row
        for row in rows
        if row.used <= width and len(row.cells) >= used and row.filled >= max(filled - 1, min(filled, 2))
    ]
    indexed = used == rows[0].used == 2 and [row.cells[0] for row in rows[:2]] == ["", "0"]  # As pandas saves a column.
    header = (named or rows[:indexed] or full or rows)[0]
    below = [row for row in rows if row.end > header.end and row.cells != header.cells]
    fitting = [header.used <= len(row.cells) and row.used <= len(header.cells) for row in below]
    names = header.cells[: max([header.used, *(row.used for row in below)])]
    width = _commonest_width([row for row, fits in zip(below, fitting, strict=True) if fits] or [header])
    recurring = sum(any(row.cells[at : at + 1] == [name] for row in below) for at, name in enumerate(names) if name)
    doubt = None
    labels = len(set(names)) == len(names) and all(len(name) == 1 or name.isdigit() for name in names)
    if 2 * recurring > len(names) and not labels:
        doubt = f"{delimiter.join(names)[:60]!r} looks like a row: add a header, or --skip-rows 0 if it is one"
    ragged = not all(fitting) or len({len(row.cells) for row in rows}) > 2
    score = bool(named), (1 + sum(fitting)) * (len(names) > 1), len(names)
    return score, Layout(delimiter, tuple(names), sample[: header.end].encode(), max(width, len(names)), ragged, doubt)


def _rows(sample: str, delimiter: str) -> list[_Row]:
    lines, rows = io.StringIO(sample, newline=""), []
    try:
        for cells in islice(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 20 * _SAMPLED_ROWS):
            cells = list(map(str.strip, cells))
            if filled := [place for place, cell in enumerate(cells, 1) if cell]:
                rows.append(_Row(cells, lines.tell(), len(filled), filled[-1]))
            if len(rows) == _SAMPLED_ROWS:
                break
    except csv.Error:  # A cell too long for this sample: the rows before it must do.
        pass
    return rows


def _commonest_width(rows: list[_Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width))
