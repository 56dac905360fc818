"""Files with a basket on each line."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.io.formats import foreign, headings, text, text_tasks
from basketry.core.io.formats.tokenizer import parse
from basketry.core.io.listing import File, Listing
from basketry.core.io.options import Reading, unescaped
from basketry.core.io.raw import Raw
from basketry.core.io.written.lists import BRACKETED, written_lists
from basketry.core.model.dictionary import Dictionary
from basketry.core.model.engine import Chunks, Engine
from basketry.core.model.errors import InputError
from basketry.core.model.schemas import texts
from basketry.core.model.spelling import InputWarning

_SAMPLE, _SAMPLED_LINES, _FOREIGN_LINES = 1 << 14, 200, 24
_SPMF_HEADER = rb"\A(?:\s*@(?:CONVERTED_FROM_\w+|ITEM=|ATTRIBUTE|RELATION|DATA\b|FILETYPE|SOURCE)[^\n]*\n?)+"
_SEPARATOR_LINE = rb"\Asep=(.)[\r\n]"
"""Excel's way to name a CSV's delimiter."""
_SPMF_NAME = re.compile(r"^@ITEM=(\S+?)=(.*?)\r?$", re.MULTILINE)
_SPMF_UTILITY = re.compile(r"([\d ]+):\s*(-?\d+\.?\d*)\s*:((?: *-?\d+\.?\d*\b)+) *(?::\d+)?")
_PACE = re.compile(r"(?:\s*c\b.*\n)*\s*p hs \d+ \d+")


@dataclass(frozen=True)
class _Dialect:
    separator: str | None
    """None if each line is a written list."""
    unread: bytes
    """A pattern for the text that holds no items."""


class Lines:
    """The largest file shows how all are written. Another is looked at only if it seems to differ."""

    def __init__(self, engine: Engine, listing: Listing, reading: Reading, second_guess: bool) -> None:
        self._engine, self._files, self._reading, self._second_guess = engine, listing.files, reading, second_guess
        self._largest = max(listing.files, key=lambda file: file.size)
        self._suspects: list[str] = []

    def read(self) -> Chunks[Raw]:
        file, reading = self._largest, self._reading
        sample = text.head(file, reading, _SAMPLE)
        dialect = _dialect(file, sample, reading, self._second_guess)
        if reading.skip_rows is None and dialect.separator:
            lines = re.sub(dialect.unread, b"", sample[:2048].encode()).decode().strip().splitlines()
            self._suspects = headings.odd_words(lines[:20], dialect.separator)
        spans = text.spans(self._files, reading, self._engine.workers)
        cut = {span.file for span in spans if span.start}.difference([file])
        known = {own: _own_dialect(own, text.head(own, reading, _SAMPLE).encode(), dialect, reading) for own in cut}
        return text_tasks.spread(self._engine, spans, reading).map(
            partial(_parse_spans, reading, dialect, known | {file: dialect})
        )

    def warn_of_title(self, items: Dictionary) -> None:
        """A title can be told from a basket of rare items only by its reader."""
        words = self._suspects
        if not words:
            return
        rare = items.counts <= len(self._files)
        own = rare[items.find(texts(words))].sum()
        unusual = 2 * (items.counts[rare].sum() - own) <= items.counts.sum() - own or not " ".join(words).islower()
        if 2 * own >= len(words) and unusual:
            warnings.warn(
                f"{self._largest.name} begins with {' '.join(words)[:50]!r}, which was read as a basket of rare "
                "items: add --skip-rows 1 if it is a title, or --skip-rows 0 if it is not",
                InputWarning,
                stacklevel=2,
            )

    def item_names(self) -> dict[str, str]:
        """The names that an SPMF file's `@ITEM` lines give its items."""
        with text.reading_errors(self._files[0]), text.open_text(self._files[0], self._reading) as stream:
            header = []
            while (line := stream.readline(text.MAX_LINE)).startswith(b"@"):
                header.append(line)
            return dict(_SPMF_NAME.findall(b"".join(header).decode()))


def _dialect(file: File, sample: str, reading: Reading, second_guess: bool) -> _Dialect:
    foreign.refuse_marked(file, sample)
    if _PACE.match(sample):
        return _Dialect(" ", rb"(?m)^[ \t]*[cp]\b.*")
    if second_guess and ".hgr" in file.name.lower() and reading.skip_rows is None:
        raise InputError(
            f"{file.name} lacks PACE's line `p hs`: add --skip-rows 0 if each line is an edge, "
            "or --skip-rows 1 if it is in hMETIS's format without weights"
        )
    unread = _SPMF_HEADER if reading.format == "dat" else _SEPARATOR_LINE
    lines = re.sub(unread, b"", sample.encode()).decode().splitlines()[:_SAMPLED_LINES]
    filled = [line for line in lines if line.strip()]
    if filled and all(
        re.fullmatch(BRACKETED, line.strip()) and not re.search(r"[\])}] +[\[({]", line) for line in filled
    ):
        return _Dialect(None, unread)
    if reading.format == "dat":
        rows = [_SPMF_UTILITY.fullmatch(line) for line in filled if line[0] not in "#%"] if ":" in sample else []
        if all(row and len(row[1].split()) == len(row[3].split()) for row in rows) and any(map(_adds_up, rows)):
            return _Dialect(" ", rb"(?m)^[@#%].*|:.*")
        if filled and all(" #SUP: " in line for line in filled):
            return _Dialect(" ", rb" #SUP: .*")
        if second_guess:
            foreign.refuse_by_lines(file, filled[:_FOREIGN_LINES])
    separator = _separator(file, sample, filled, reading)
    if reading.skip_rows is None:
        headings.refuse_heading(file, lines, separator)
    elif reading.skip_rows:
        top = text.head(file, msgspec.structs.replace(reading, skip_rows=0), _SAMPLE).splitlines()
        for header in top[: reading.skip_rows]:
            headings.refuse_table(file, header, separator)
    return _Dialect(separator, unread)


def _adds_up(row: re.Match[str] | None) -> bool:
    """Whether a line of SPMF's utilities has its total in the middle, or is too long to be a time of day."""
    return row is not None and (" " in row[1].strip() or float(row[2]) == float(row[3]))


def _own_dialect(file: File, chunk: bytes, usual: _Dialect, reading: Reading) -> _Dialect:
    """For a file beside the largest, given its first lines."""
    opening, mark = chunk[:512].decode(errors="replace"), usual.separator
    if mark is None:
        return usual
    first = opening.partition("\n")[0]
    other_mark = mark not in opening and re.search("[,;\t|]", opening)
    above_numbers = first[:3].isalpha() and opening[len(first) :].replace(mark, "").replace("\n", "").isdigit()
    if other_mark or above_numbers or headings.may_be_heading(first, mark):
        own = _dialect(file, text.head(file, reading, _SAMPLE), reading, second_guess=False)
        return own if other_mark else usual
    return usual


def _separator(file: File, sample: str, lines: list[str], reading: Reading) -> str:
    """What stands between items: what was given, or in a CSV the mark that the most lines have."""
    given = reading.separator or reading.delimiter or ("," if reading.format == "excel" else None)
    if given:
        if len(unescaped(given).encode()) != 1:
            raise InputError(f"--separator must be one ASCII character for a file of lines, not {given!r}")
        return unescaped(given)
    if named := re.match(_SEPARATOR_LINE, sample.encode()):
        return named[1].decode()
    unquoted = re.sub(r'"[^"\n]*"', "", "\n".join(lines)).split("\n") if '"' in sample else lines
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


def _parse_spans(
    reading: Reading, usual: _Dialect, known: dict[File, _Dialect], spans: Iterator[text.Span]
) -> Iterator[Raw]:
    def chunks() -> Iterator[tuple[str | None, File, bytes]]:
        for span in spans:
            dialect = known.get(span.file)
            with text.reading_errors(span.file):
                for chunk in text.chunks(span, reading):
                    dialect = dialect or _own_dialect(span.file, chunk, usual, reading)
                    once = dialect.unread.startswith(rb"\A")
                    yield dialect.separator, span.file, re.sub(dialect.unread, b"", chunk, count=int(once))

    for separator, alike in text.gathered(chunks(), len):
        yield text.parsed_together(alike, partial(_parse, separator, reading))


def _parse(separator: str | None, reading: Reading, chunks: list[bytes]) -> Raw:
    whole = b"\n".join(chunks)
    if separator:
        return parse(whole, separator)
    lines = pc.split_pattern_regex(texts([whole.decode().strip()]), r"\s*[\r\n]\s*").flatten()
    lists = written_lists(lines[: len(lines) * bool(whole.strip())], reading.separator, "lines")
    if lists is None:
        raise pa.ArrowInvalid(f"it begins with written lists, but goes on with {lines[0].as_py()[:50]!r}")
    return Raw.of_lists(lists)
