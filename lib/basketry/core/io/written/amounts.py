"""Prices and quantities as exact decimals, whether their column holds text, decimals or floats."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.io.written import numbers as written
from basketry.core.io.written.cells import Spelling, matches, without
from basketry.core.model.rows import writable
from basketry.core.model.schemas import array, numbers
from basketry.core.model.valued import MAX_SCALE, MAX_UNITS, check_units
from basketry.core.native.jit import bare

_SIGN = r"(?:[A-Z]{0,2}[^\P{Sc}¢]|[A-Z]{3}|kr\.?|zł|Kč)"
"""Of a currency. That of the cent would change the unit."""
_GAP = r"[\s\x{202f}]*"
_BEFORE = rf"^(?P<a>[-+(\x{{2212}}]?){_GAP}(?P<sign>{_SIGN}){_GAP}(?P<b>[-(\x{{2212}}]?[\d.,].*)$"
_AFTER = rf"^(?P<a>.*[\d.,)-]){_GAP}(?P<sign>{_SIGN})(?P<b>[)-]?)$"
_POWERS = 10.0 ** np.arange(MAX_SCALE + 1)
_SAMPLED = 512
_TRUSTED = 1e15
"""A float holds any whole number of 15 digits, and so tells apart all decimals of that many."""


class Amounts(NamedTuple):
    """Whole numbers of a unit 10^-scale."""

    units: np.ndarray  # int64
    scale: int

    def at(self, scale: int, option: str) -> np.ndarray:
        """In a unit that is no larger."""
        factor = 10 ** (scale - self.scale)
        check_units(largest(self.units) * factor, scale, option)
        return self.units if factor == 1 else self.units * factor

    def shortest(self) -> Amounts:
        """In the largest unit that will do."""
        units, scale = self
        while scale and not (units[:64] % 10).any() and not (units % 10).any():
            units, scale = units // 10, scale - 1
        return Amounts(units, scale)


def without_currency(cells: pa.Array) -> tuple[pa.Array, set[str]]:
    """Text such as -£2.55 or 2,55 EUR without its sign, and the signs that there were."""
    signs: set[str] = set()
    for pattern in (_BEFORE, _AFTER) if matches(cells, r"[^\d.,-]").true_count else ():
        signs.update(pc.struct_field(pc.extract_regex(cells, pattern), "sign").unique().drop_null().to_pylist())
        cells = pc.replace_substring_regex(cells, pattern, r"\1\3")
    return cells, signs


def of_text(cells: pa.Array, spelling: Spelling, column: str) -> tuple[pa.Array, pa.Array]:
    """The numbers among the cells, and null for other text: first those that are exact, then all as floats."""
    if matches(cells, r"^-?\d+(\.(\d\d?|\d{4,}))?$").false_count or spelling.decimal == ",":
        cells = written.plain(cells, spelling, column)
        cells = without(cells, pc.invert(matches(cells, written.PLAIN)))
    short = without(cells, pc.invert(matches(cells, rf"^[+-]?\d{{0,18}}(\.\d{{0,{MAX_SCALE}}}0{{0,9}})?$")))
    return narrowest(short.cast(pa.decimal128(38, 2 * MAX_SCALE))), cells.cast(pa.float64())


def of_floats(cells: pa.Array) -> tuple[pa.Array, pa.Array]:
    """As `of_text`. A float is exact if a short decimal gives it: 2.55 means 2.55."""
    if cells.type != pa.float64():
        cells = cells.cast(pa.float32()).cast(pa.string()).cast(pa.float64())
    cells = without(cells, pc.is_nan(cells))
    floats = _filled(cells)
    digits, places = _as_decimals(floats)
    exact = digits / _POWERS[places] == floats
    digits, places = digits * exact, places * exact
    scale = int(places.max(initial=0))
    if largest(digits * _POWERS[scale - places]) < 1e18:
        decimals = _decimals(Amounts(digits * _POWERS.astype(np.int64)[scale - places], scale))
    else:
        decimals = array(np.where(exact, floats, 0)).cast(pa.string()).cast(pa.decimal128(38, scale))
    return without(decimals, pc.or_kleene(array(~exact), cells.is_null())), cells


def if_alike(floats: np.ndarray) -> Amounts | None:
    """Floats that are all exact with the decimal places that a sample of them needs."""
    scale = int(_as_decimals(floats[:: len(floats) // _SAMPLED + 1].copy())[1].max(initial=0))
    if not largest(floats) * _POWERS[scale] < _TRUSTED:
        return None
    units = floats * _POWERS[scale]
    np.rint(units, out=units)
    return Amounts(units.astype(np.int64), scale) if np.array_equal(units / _POWERS[scale], floats) else None


def narrowest(decimals: pa.Array) -> pa.Array:
    """The same numbers in a type with which DuckDB computes quickly."""
    for kind in (pa.int32(), *(pa.decimal128(18, scale) for scale in (0, 2, 4, MAX_SCALE))):
        try:
            return decimals.cast(kind)
        except pa.ArrowInvalid:
            continue
    return decimals.cast(pa.decimal128(38, MAX_SCALE))


def if_short(cells: pa.Array) -> Amounts | None:
    """Integers or decimals without nulls, if 64 bits hold them as they are."""
    if pa.types.is_signed_integer(cells.type):
        return Amounts(numbers(cells.cast(pa.int64())), 0)
    if not pa.types.is_decimal128(cells.type) or not 0 <= cells.type.scale <= MAX_SCALE:
        return None
    words = np.frombuffer(cells.buffers()[1], np.int64, 2 * len(cells), 16 * cells.offset).reshape(-1, 2)
    units = words[:, 0].copy()
    return Amounts(units, cells.type.scale).shortest() if (words[:, 1] == units >> 63).all() else None


def rounded(cells: pa.Array, option: str) -> tuple[Amounts, int]:
    """Finite numbers without nulls, to at most nine decimal places. Also how many lost digits by that."""
    if pa.types.is_floating(cells.type):
        return _rounded_floats(_filled(cells.cast(pa.float64())), option)
    changed = 0
    if pa.types.is_unsigned_integer(cells.type):
        cells = cells.cast(pa.decimal128(38, 0))
    if pa.types.is_decimal(cells.type) and cells.type.scale > MAX_SCALE:
        cells = cells.cast(pa.decimal256(76, cells.type.scale))
        short = pc.round(cells, MAX_SCALE, "half_to_even")
        cells, changed = short.cast(pa.decimal128(38, MAX_SCALE)), pc.not_equal(short, cells).true_count
    while (found := if_short(cells)) is None:
        try:
            check_units(0 if cells.type.scale else MAX_UNITS, 0, option)
            cells = cells.cast(pa.decimal128(38, cells.type.scale - 1))
        except pa.ArrowInvalid:
            check_units(MAX_UNITS, cells.type.scale, option)
    return found, changed


def _rounded_floats(floats: np.ndarray, option: str) -> tuple[Amounts, int]:
    check_units(largest(floats), 0, option)
    digits, places = _as_decimals(floats)
    scale = int(places.max(initial=0))
    check_units(largest(floats) * 10**scale, scale, option)
    changed = np.abs(digits / _POWERS[places] - floats) * _TRUSTED > 10 * np.abs(floats)
    return Amounts(digits * _POWERS.astype(np.int64)[scale - places], scale), int(changed.sum())


def _decimals(amounts: Amounts) -> pa.Array:
    words = np.stack([amounts.units, amounts.units >> 63], axis=1)
    return pa.Array.from_buffers(pa.decimal128(18, amounts.scale), len(words), [None, pa.py_buffer(words)])


def _filled(cells: pa.Array) -> np.ndarray:
    values = numbers(pc.coalesce(cells, array(np.zeros(1), cells.type)[0]) if cells.null_count else cells)
    return writable(values, values.dtype.type)


def largest(values: np.ndarray) -> float:
    return max(float(values.max(initial=0)), -float(values.min(initial=0)))


def _as_decimals(floats: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each one's digits, and how many of them are decimal places."""
    digits, places = np.empty((2, len(floats)), np.int64)
    _to_decimals(floats, _POWERS, digits, places)
    return digits, places


@bare
def _to_decimals(floats: np.ndarray, powers: np.ndarray, digits: np.ndarray, places: np.ndarray) -> None:
    """The shortest decimal that gives each float, or else the nearest that has 15 digits and no more places."""
    for k in range(len(floats)):
        number, own = floats[k] if abs(floats[k]) < MAX_UNITS else 0.0, 0
        while own + 1 < len(powers) and abs(number) * powers[own + 1] < _TRUSTED:
            if np.rint(number * powers[own]) / powers[own] == number:
                break
            own += 1
        whole = np.int64(np.rint(number * powers[own]))
        while own and whole % 10 == 0:
            whole, own = whole // 10, own - 1
        digits[k], places[k] = whole, own
