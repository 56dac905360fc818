"""Numbers in text, with a decimal point or comma and any marks between thousands."""

from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.io.written.cells import Spelling, first, matches, on_distinct
from basketry.core.model.errors import InputError

PLAIN = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_SPACES = r" '\x{a0}\x{202f}\x{2019}"
_WITH = {
    mark: rf"^[+-]?((\d+|[1-9]\d{{0,2}}([{other}{_SPACES}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?$"
    for mark, other in (".,", ",.")
}
_DIGITS = rf"(\d(?:[\d.,{_SPACES}]*\d)?)"
_NEGATIVE = rf"^(?:\x{{2212}}{_DIGITS}|\({_DIGITS}\)|{_DIGITS}-)$"
"""As typesetters, accountants and SAP write a number below zero."""
ANY = "|".join([*_WITH.values(), _NEGATIVE])
_EXACT = (pa.int64(), *(pa.decimal128(38, scale) for scale in (0, 2, 4, 9, 18)))


def plain(cells: pa.Array, spelling: Spelling, column: str) -> pa.Array:
    """The numbers among the cells, spelt as programs do. `1.200` is read as the column's other cells suggest."""
    cells = pc.replace_substring_regex(cells, _NEGATIVE, r"-\1\2\3")
    point, comma = (matches(cells, pattern) for pattern in _WITH.values())
    either = pc.and_(pc.and_(point, comma), matches(cells, "[.,]"))
    seen = {
        mark for mark, own, other in ((".", point, comma), (",", comma, point)) if pc.and_not(own, other).true_count
    }
    mark = spelling.decimal or (min(seen) if len(seen) == 1 else None)
    unclear = either if seen or spelling.semicolons else pc.and_(either, matches(cells, ","))
    if not mark and unclear.true_count:
        cell = first(cells, unclear)
        readings = f"{float(cell.replace(',', '.')):g} or {cell.replace(',', '').replace('.', '')}"
        raise InputError(
            f"{cell} in the column {column!r} could mean {readings}: "
            "write it without that doubt or, for the baskets' own file, name the mark with --decimal"
        )
    by_comma = comma if mark == "," else pc.and_not(comma, point)
    for chosen, thousands in ((pc.and_not(point, by_comma), ","), (by_comma, ".")):
        bare = pc.replace_substring(pc.replace_substring_regex(cells, f"[+{thousands}{_SPACES}]", ""), ",", ".")
        cells = pc.if_else(chosen, bare, cells)
    return cells


def respelt(cells: pa.Array, spelling: Spelling, column: str) -> pa.Array:
    return on_distinct(cells, lambda distinct: plain(distinct, spelling, column))


def exact(cells: pa.Array, spelling: Spelling, column: str) -> pa.Array:
    """The cells as integers or decimals, or as floats if they have more digits than a decimal holds."""
    cells = plain(cells, spelling, column)
    others = pc.invert(matches(cells, PLAIN + "|^-?(?i:inf|infinity)$"))
    if others.true_count:
        raise InputError(f"the column {column!r} is used as a number, but holds {first(cells, others)!r}")
    for kind in _EXACT if not matches(cells, r"[eE]-?\d{2}|\d{29}").true_count else ():
        with suppress(pa.ArrowInvalid):
            return cells.cast(kind)
    if (long := matches(cells, r"^-?\d{29,}$")).true_count:
        raise InputError(f"{first(cells, long)} in the column {column!r} is too long to compare as a number: quote it")
    return cells.cast(pa.float64())
