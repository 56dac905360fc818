"""Files with a basket on each line."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial

from basketry.data import text
from basketry.data.blocks import Raw
from basketry.data.locations import File, Listing
from basketry.data.options import Reading, unescaped
from basketry.data.tokenizer import parse
from basketry.engines.base import Engine, Parts
from basketry.errors import InputError

_SPMF_HEADER = re.compile(
    rb"\A(?:\s*@(?:CONVERTED_FROM_\w+|ITEM=|ATTRIBUTE|RELATION|DATA\b|FILETYPE|SOURCE)[^\n]*\n?)+"
)
_SEPARATOR_LINE = re.compile(rb"\Asep=(.)[\r\n]")
"""Excel's way to name a CSV's delimiter."""
_ENOUGH_LINES = 10
_SPMF_NAME = re.compile(r"^@ITEM=(\S+?)=(.*?)\r?$", re.MULTILINE)


def read(engine: Engine, listing: Listing, reading: Reading) -> Parts[Raw]:
    file = max(listing.files, key=lambda file: file.size)
    sample = text.head(file, reading, 1 << 14)
    separator = _separator(file, sample, reading)
    if reading.skip_rows is None and (heading := _heading(sample.splitlines()[:200], separator)):
        raise InputError(
            f"{file.name} begins with {sample.strip().splitlines()[0][:50]!r}, which looks like a title or header: "
            f"add --skip-rows {heading}, or --skip-rows 0 if it is a basket"
        )
    pieces = text.pieces(listing.files, reading, engine.workers)
    return engine.spread(pieces).map(partial(_parse_pieces, reading, separator))


def item_names(file: File, reading: Reading) -> dict[str, str]:
    """The names that an SPMF file's `@ITEM` lines give its items."""
    with text.reading_errors(file), text.open_text(file, reading) as stream:
        header = []
        while (line := stream.readline(text.MAX_LINE)).startswith(b"@"):
            header.append(line)
        return dict(_SPMF_NAME.findall(b"".join(header).decode()))


def _separator(file: File, sample: str, reading: Reading) -> str:
    """What stands between items: what was given, or in a CSV the mark that the most lines have."""
    given = reading.separator or reading.delimiter or ("," if reading.format == "excel" else None)
    if given:
        if len(unescaped(given).encode()) != 1:
            raise InputError(f"--separator must be one ASCII character for a file of lines, not {given!r}")
        return unescaped(given)
    if named := _SEPARATOR_LINE.match(sample.encode()):
        return named[1].decode()
    lines = [line for line in sample.splitlines() if line.strip() and line[0] != "@"]
    unquoted = re.sub(r'"[^"\n]*"', "", "\n".join(lines)).split("\n")
    marks = Counter(mark for mark in ",;\t|" for line in unquoted if mark in line)
    if reading.format == "csv":
        (mark, most), (rival, second) = [*marks.most_common(2), (",", 0), (",", 0)][:2]
        if second == most > 0:
            raise InputError(f"{file.name}: {mark!r} or {rival!r} may separate the items: choose with --separator")
        return "\t" if ".tsv" in file.name.lower() and "\t" not in marks and mark == "," else mark
    for mark in ",;|":
        if 2 * marks[mark] > len(lines) or (marks[mark] and not any(" " in line.strip() for line in lines)):
            raise InputError(f"{file.name}: its lines hold {mark!r}: add --separator '{mark}', or --separator ' '")
    spaced = sum("\t" in line.strip() and " " in line.strip() for line in lines)
    if 2 * spaced > marks["\t"] > len(lines) / 2:
        raise InputError(f"{file.name}: its lines hold tabs and spaces: add --separator '\\t', or --separator ' '")
    return " "


def _heading(lines: list[str], separator: str) -> int:
    """How many lines at the top look like comments, a title set apart by a blank line, or numbered columns."""
    rows = [[cell for cell in (cell.strip(' \t"') for cell in line.split(separator)) if cell] for line in lines]
    comments = next((place for place, line in enumerate(lines) if not line.startswith("# ")), 0)
    if comments or len(rows) < _ENOUGH_LINES:
        return comments
    blank = [place for place, row in enumerate(rows[:-2]) if not row]
    if len(blank) == 1 and 0 < blank[0] <= 3 and all(len(row) == 1 and " " in row[0] for row in rows[: blank[0]]):
        size = blank[0]
    else:
        stems = {
            re.sub(rf"[ _]?({place}|{place + 1})$", "#", cell.lower()) for place, cell in enumerate(rows[0][1:], 1)
        }
        size = len(rows[0]) > 2 and len(stems) == 1 and stems <= {"item#", "product#", "column#", "v#", "x#"}
    later = {cell for row in rows[size:] for cell in row}
    return 0 if later & {cell for row in rows[:size] for cell in row} else int(size)


def _parse_pieces(reading: Reading, separator: str, pieces: Iterator[text.Piece]) -> Iterator[Raw]:
    for piece in pieces:
        with text.reading_errors(piece.file):
            for chunk in text.chunks(piece, reading):
                yield parse(
                    (_SPMF_HEADER if reading.format == "dat" else _SEPARATOR_LINE).sub(b"", chunk, 1), separator
                )
