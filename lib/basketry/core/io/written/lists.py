"""Collections written into one cell, as JSON, Python, NumPy, R, PostgreSQL and Spark write them."""

import ast
import json
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.io.written.cells import NO_VALUE, first, matches, without
from basketry.core.model.errors import InputError
from basketry.core.model.rows import offsets_of
from basketry.core.model.schemas import flags, lists, texts

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_EMPTY = r"(?:frozenset|set|character|integer|numeric)\(0?\)"
_NAMED = r"(?:c|list|List|Array|WrappedArray|ArraySeq|Vector|Set)\("
BRACKETED = rf"{_EMPTY}|(?:array\(|frozenset\(|ARRAY)?[\[{{].*[\]}}](?:,\s*dtype=.*\)|\))?|{_NAMED}.*\)|\(.*\)"
_BARE_QUOTED = rf"(?:{_QUOTED})(?:\s*,\s*(?:{_QUOTED}))*"
_WRITTEN = rf"(?s)^(?:{BRACKETED}|{_BARE_QUOTED})$"
_WRAPPED = re.compile(r"(?s)(?:array|frozenset)\((.*[\]}])(?:,\s*dtype=.*)?\)")
_ITEM = re.compile(
    rf"(?s)\s*(?:(?:np\.\w+|Decimal|UUID)\((?P<typed>{_QUOTED}|[^()]*)\)|[bu]?(?P<quoted>{_QUOTED})"
    r"""|(?P<bare>[^\s,'"\[\]{}()](?:[^,\[\]{}()]|\([^(),]*\))*))(?:\s*,|\s+|$)"""
)
_NUMBERS = re.compile(r"[\d\s.eE+-]+")
_NULLS = {"[": ("null", "NULL", "None", "nan", "NaN"), "{": ("NULL", "None", "nan"), "(": ("None", "nan", "NA", "NULL")}
_SIMPLE_ITEM = r"""(?:'[^'\\]*'|"[^"\\]*"|-?\d+(?:\.\d+)?)"""
_SIMPLE = rf"^\[(?:{_SIMPLE_ITEM}(?:, ?{_SIMPLE_ITEM})*)?\]$"


def written_lists(cells: pa.Array, separator: str | None, column: str) -> pa.Array | None:
    """The lists that clean cells hold, or None if they are plain text."""
    written = matches(cells, _WRITTEN)
    if written.true_count == 0 and written.false_count:
        return None
    cells = without(cells, pc.and_not(matches(cells, NO_VALUE), written))
    plain = pc.and_not(cells.is_valid(), written)
    if plain.true_count and not matches(cells, r"^c\(").true_count:  # R writes a vector of one item bare.
        if separator and not matches(cells.filter(written), "^.['\"]").true_count:
            return None
        raise InputError(
            f"the column {column!r} holds both lists such as {first(cells, written)!r} and text such as "
            f"{first(cells, plain)!r}: write all alike or, if none is a list, add --separator"
        )
    from basketry.core.io import sql

    hard = pc.invert(matches(cells, _SIMPLE))
    simple = sql.evaluate("cell::VARCHAR[]", {"cell": without(cells, hard)}).cast(pa.list_(pa.string()))
    if not hard.true_count:
        return simple
    distinct = cells.filter(hard).dictionary_encode()
    spaced = separator == " " or (None if matches(cells, ",").true_count == 0 and not separator else False)
    try:
        parsed = [_parse(cell, separator, spaced) for cell in distinct.dictionary.to_pylist()]
    except ValueError as error:
        if separator and not matches(cells, r"^(.['\"]|\[\()").true_count:
            return None
        raise InputError(f"in the column {column!r}, {error}") from error
    own = lists(offsets_of(np.array(list(map(len, parsed)))), texts([item for items in parsed for item in items]))
    places = np.arange(len(cells))
    places[flags(hard)] = len(cells) + np.arange(hard.true_count)
    return pa.concat_arrays([simple, own.take(distinct.indices)]).take(places)


def _parse(cell: str, separator: str | None, spaced: bool | None) -> list[str | None]:
    """`spaced` says whether spaces part items that have no quotes. None is for a column that does not show it."""
    if re.fullmatch(_EMPTY, cell):
        return []
    if not re.match(_WRITTEN, cell):
        span = re.fullmatch(r"(\d{1,9}):(\d{1,9})", cell)  # R's way to write consecutive integers.
        if span and not 0 < int(span[2]) - int(span[1]) < 10**6:
            raise ValueError(f"{cell!r} could be an item or a range")
        return list(map(str, range(int(span[1]), int(span[2]) + 1))) if span else [cell.strip('"')]
    text = wrapped[1] if (wrapped := _WRAPPED.fullmatch(cell)) else cell.removeprefix("ARRAY")
    text = f"[{text}]" if text[0] in "'\"" else re.sub(f"^{_NAMED}", "(", text)
    opener, body = text[0], text[1:-1].strip()
    found: list[str | None] = []
    at = 0
    while at < len(body):
        item = _ITEM.match(body, at)
        if not item or (item["bare"] or "").lstrip().startswith(("...", ":")):
            raise ValueError(f"{cell[:80]!r} is not a whole, flat list of items")
        word, at = (item["typed"] or item["quoted"] or item["bare"]).strip(), item.end()
        if word[0] in "'\"":
            found.append(_unquoted(word))
        elif word in _NULLS[opener]:
            found.append(None)
        elif word == body:
            found += _only_word(cell, word, separator, spaced)
        else:
            found.append(re.sub(r"^(-?\d+)L$", r"\1", word) if opener == "(" else word)
    return found


def _only_word(cell: str, word: str, separator: str | None, spaced: bool | None) -> list[str]:
    """What stands in brackets without quotes or commas."""
    if spaced or (cell[0] == "[" and _NUMBERS.fullmatch(word)):
        if "..." in word.split():
            raise ValueError(f"{cell[:80]!r} was cut short when it was written")
        return word.split()
    if spaced is None and (mark := re.search(r"[ ;|]", word)):
        raise ValueError(f"{cell[:80]!r} could be one item or several: add --separator ',' or --separator '{mark[0]}'")
    return word.split(separator or ",")


def _unquoted(word: str) -> str:
    if "\\" not in word:
        return word[1:-1]
    try:
        return str(json.loads(word, strict=False))
    except ValueError:
        try:
            return str(ast.literal_eval(word))
        except SyntaxError as error:
            raise ValueError(f"cannot read the text {word[:80]}") from error
