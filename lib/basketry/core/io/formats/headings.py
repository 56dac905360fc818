"""Telling a title or a header from the first basket, in a file that should have neither."""

import re
import shlex

from basketry.core.io.listing import File
from basketry.core.model.errors import InputError

_ENOUGH_LINES = 10
_LETTER, _WORD = re.compile(r"[^\W\d_]"), re.compile(r"[^\W\d_]{3}")
_DIGITS, _NUMBER = re.compile(r"\d+"), re.compile(r"[+-]?[\d.]+")
_COLUMN_NAME = re.compile(
    r"t?id|(item|product|article|sku)(s|\(s\))?([ _]?(list|id|name)s?)?"
    r"|(basket|transaction|receipt|order)s?([ _]?(id|no))?",
    re.IGNORECASE,
)
_TITLE_WORD = re.compile(
    r"\b(report|export(ed)?|generated|sales|baskets|transactions|receipts|dataset)\b", re.IGNORECASE
)
_NUMBERED = re.compile(r"(|item|product|article|sku|column|col|field|v|x)[ _.]?(\d+)", re.IGNORECASE)


def numbered_columns(names: list[str]) -> list[str]:
    """The columns named like `Item 1`, `Item 2` and so on."""
    found = [match for name in names if (match := _NUMBERED.fullmatch(name))]
    numbers = [int(match[2]) for match in found]
    in_turn = len(found) > 1 and numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[0] + len(found)))
    return [match[0] for match in found] if in_turn and len({match[1] for match in found}) == 1 else []


def items_option(columns: list[str]) -> str:
    return f"--items {shlex.quote(','.join(columns) if len(columns) <= 8 else f'{columns[0]}..{columns[-1]}')}"


def cells_of(lines: list[str], separator: str) -> list[str]:
    parts = " ".join(lines).split() if separator == " " else separator.join(lines).split(separator)
    return [cell for text in parts if (cell := text.strip(' \t"'))]


def may_be_heading(line: str, separator: str) -> bool:
    """A quick look at a first line alone."""
    return bool(
        _TITLE_WORD.search(line)
        or line.startswith("# ")
        or (_LETTER.search(line) and any(map(_COLUMN_NAME.fullmatch, cells_of([line], separator))))
    )


def odd_words(lines: list[str], separator: str) -> list[str]:
    """The first line's cells that a title could have: no plain numbers, nor codes of the later lines' form."""
    if "".join(lines[:1]).replace(separator, "").isdecimal():
        return []
    words = [cell for cell in cells_of(lines[:1], separator) if len(cell) > 1 and not _NUMBER.fullmatch(cell)]
    forms = _DIGITS.sub("0", "\n".join(lines[1:])) if words else ""
    return [word for word in words if forms and not (_DIGITS.search(word) and _DIGITS.sub("0", word) in forms)]


def refuse_table(file: File, header: str, separator: str) -> None:
    """Refuse a header with other columns beside those of the items, since their cells would become items."""
    names = cells_of([header], separator)
    columns = numbered_columns(names)
    taken = set(columns)
    others = [name for name in names if name not in taken]
    if columns and others and not columns[0].isdigit() and any(map(_COLUMN_NAME.fullmatch, others)):
        raise InputError(
            f"{file.name} has a header, and its column {others[0]!r} holds no items: "
            f"in place of --lines, give {items_option(columns)}"
        )


def _is_pandas_header(line: str, separator: str) -> bool:
    cells = cells_of([line], separator) if line.lstrip(separator + '"').startswith("0") else []
    return len(cells) > 1 and cells == list(map(str, range(len(cells))))


def refuse_heading(file: File, lines: list[str], separator: str) -> None:
    """Refuse lines at the top that look like comments, a title or a header, and whose cells never recur."""
    if separator != " " and len(lines) > 1 and _LETTER.search(lines[1]) and _is_pandas_header(lines[0], separator):
        columns = cells_of(lines[:1], separator)
        raise InputError(
            f"{file.name} begins with {lines[0][:50]!r}, which looks like a header: in place of --lines, give "
            f"{items_option(columns)}; or add --skip-rows 0 if it is a basket"
        )
    if len(lines) > 1 and lines[0][:1].isdigit() and not _LETTER.search(lines[0]) and lines[1][:1].isdigit():
        return  # Numbers with no gap below them are a basket, and splitting long lines would outlast reading them.
    padding = separator + ' \t"'
    blank = [place for place, line in enumerate(lines) if not line.strip(padding)]
    start = next((place for place in range(len(lines)) if place not in blank), None)
    if start is None or start + 1 == len(lines):
        return
    first, spelt = cells_of([lines[start]], separator), set(separator.join(lines[start + 1 :]).split(separator))
    later = set(cells_of(list(spelt), separator)) if not spelt.issuperset(first) else spelt
    new = [cell for cell in first if cell not in later]
    size = next((place for place, line in enumerate(lines) if not line.startswith("# ")), 0)
    if not size and new:
        refuse_table(file, lines[start], separator)
        named = sum(bool(_COLUMN_NAME.fullmatch(cell)) for cell in new)
        if named and len(first) > 1 and new == first and not numbered_columns(first) and named == len(first):
            raise InputError(
                f"{file.name} has the header {lines[start][:50]!r}: in place of --lines, name its columns with "
                "--basket and --item, or with --items; or add --skip-rows 0 if that line is a basket"
            )
        above_numbers = _WORD.match(lines[start].lstrip('"%#/ ')) and later and not _LETTER.search("".join(later))
        phrase = len(lines[start].split()) > 1 and (separator == " " or len(first) == 1 or new == first)
        title = (phrase and _TITLE_WORD.search(" ".join(new))) or (len(first) == 1 and named)
        apart = len(lines) >= _ENOUGH_LINES and blank == [start + 1] and phrase and new == first
        numbered = new == first == numbered_columns(first) and len(first) > 2 and odd_words(lines[start:], separator)
        if title or apart or (len(lines) > 2 and (above_numbers or numbered)):
            size = start + 1
    if size:
        raise InputError(
            f"{file.name} begins with {lines[start][:50]!r}, which looks like a title or header: "
            f"add --skip-rows {size}, or --skip-rows 0 if it is a basket"
        )
