"""Files with a basket on each line."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial

from basketry.core.io.formats import text
from basketry.core.io.formats.tokenizer import parse
from basketry.core.io.locations import File, Listing
from basketry.core.io.options import Reading, unescaped
from basketry.core.io.shapes.raw import Raw
from basketry.core.model.engine import Chunks, Engine
from basketry.core.model.errors import InputError

_SPMF_HEADER = re.compile(
    rb"\A(?:\s*@(?:CONVERTED_FROM_\w+|ITEM=|ATTRIBUTE|RELATION|DATA\b|FILETYPE|SOURCE)[^\n]*\n?)+"
)
_SEPARATOR_LINE = re.compile(rb"\Asep=(.)[\r\n]")
"""Excel's way to name a CSV's delimiter."""
_ENOUGH_LINES = 10
_LETTER, _WORD = re.compile(r"[^\W\d_]"), re.compile(r"[^\W\d_]{3}")
_SPMF_NAME = re.compile(r"^@ITEM=(\S+?)=(.*?)\r?$", re.MULTILINE)


def read(engine: Engine, listing: Listing, reading: Reading) -> Chunks[Raw]:
    file = max(listing.files, key=lambda file: file.size)
    sample = text.head(file, reading, 1 << 14)
    separator = _separator(file, sample, reading)
    if reading.skip_rows is None and (heading := _heading(sample.splitlines()[:200], separator)):
        raise InputError(
            f"{file.name} begins with {sample.strip().splitlines()[0][:50]!r}, which looks like a title or header: "
            f"add --skip-rows {heading}, or --skip-rows 0 if it is a basket"
        )
    spans = text.spans(listing.files, reading, engine.workers)
    return engine.spread(spans).map(partial(_parse_spans, reading, separator))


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
    marks = Counter(mark for mark in ",;\t|" if mark in sample for line in unquoted if mark in line)
    if reading.format == "csv":
        (mark, most), (rival, second) = [*marks.most_common(2), (",", 0), (",", 0)][:2]
        if second == most > 0:
            raise InputError(f"{file.name}: {mark!r} or {rival!r} may separate the items: choose with --separator")
        return "\t" if ".tsv" in file.name.lower() and "\t" not in marks and mark == "," else mark
    for mark in ",;|":
        if 2 * marks[mark] > len(lines) or (marks[mark] and not any(" " in line.strip() for line in lines)):
            raise InputError(f"{file.name}: its lines hold {mark!r}: add --separator '{mark}', or --separator ' '")
    spaced = marks["\t"] and sum("\t" in line.strip() and " " in line.strip() for line in lines)
    if 2 * spaced > marks["\t"] > len(lines) / 2:
        raise InputError(f"{file.name}: its lines hold tabs and spaces: add --separator '\\t', or --separator ' '")
    return " "


def _heading(lines: list[str], separator: str) -> int:
    """How many lines at the top look like comments, words above numbers, or a heading whose cells never recur."""
    comments = next((place for place, line in enumerate(lines) if not line.startswith("# ")), 0)
    if comments or len(lines) < _ENOUGH_LINES:
        return comments
    if _WORD.match(lines[0]) and not _LETTER.search("".join(lines[1:])):
        return 1

    def cells(some: list[str]) -> list[str]:
        return [cell for text in separator.join(some).split(separator) if (cell := text.strip(' \t"'))]

    blank = [place for place, line in enumerate(lines[:-2]) if not line.strip(separator + ' \t"')]
    if len(blank) == 1 and 0 < blank[0] <= 3 and all(_is_phrase(cells([line])) for line in lines[: blank[0]]):
        size = blank[0]
    else:
        size = int(_are_numbered_columns(cells(lines[:1])))
    return size if size and set(cells(lines[:size])).isdisjoint(cells(lines[size:])) else 0


def _is_phrase(cells: list[str]) -> bool:
    return len(cells) == 1 and " " in cells[0]


def _are_numbered_columns(cells: list[str]) -> bool:
    stems = {re.sub(rf"[ _]?({place}|{place + 1})$", "#", cell.lower()) for place, cell in enumerate(cells[1:], 1)}
    return len(cells) > 2 and len(stems) == 1 and stems <= {"item#", "product#", "column#", "v#", "x#"}


def _parse_spans(reading: Reading, separator: str, spans: Iterator[text.Span]) -> Iterator[Raw]:
    for span in spans:
        with text.reading_errors(span.file):
            for chunk in text.chunks(span, reading):
                yield parse(
                    (_SPMF_HEADER if reading.format == "dat" else _SEPARATOR_LINE).sub(b"", chunk, 1), separator
                )
