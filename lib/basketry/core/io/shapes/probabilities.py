"""The probabilities of uncertain items."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.io.raw import Raw, basket_name
from basketry.core.io.values import clean
from basketry.core.model.errors import InputError
from basketry.core.model.rows import writable
from basketry.core.model.schemas import array, numbers
from basketry.core.native.jit import bare, u


def of_distinct_items(raw: Raw, codes: np.ndarray, labels: pa.Array) -> np.ndarray:
    """The probability of each item's first cell in each basket. `codes` has each cell's label, or -1."""
    values = _floats(raw.probabilities)
    firsts, places = np.empty(len(values)), np.full(len(labels), -1, np.int64)
    size, cell = _keep_firsts(writable(raw.offsets, np.int64), writable(codes, np.int32), values, places, firsts)
    if cell < 0:
        return firsts[:size]
    basket = basket_name(raw.keys, int(np.searchsorted(raw.offsets, cell, side="right")) - 1)
    value = "nothing" if np.isnan(values[cell]) else values[cell]
    cause = "and another row gives it a different one" if 0 <= values[cell] <= 1 else "not a number from 0 to 1"
    item = labels[codes[cell]].as_py()
    raise InputError(f"--probability of the item {item!r} in the basket {basket} is {value}, {cause}")


def _floats(cells: pa.Array) -> np.ndarray:
    """With NaN for null. A 32-bit 0.7 goes through text, or it would become 0.69999999."""
    try:
        cells = clean(cells)
        cells = (cells.cast(pa.string()) if pa.types.is_float32(cells.type) else cells).cast(pa.float64())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise InputError(f"--probability must be a number from 0 to 1: {error}") from error
    return writable(
        numbers(pc.coalesce(cells, array(np.array([np.nan]))[0]) if cells.null_count else cells), np.float64
    )


@bare
def _keep_firsts(
    offsets: np.ndarray, codes: np.ndarray, values: np.ndarray, places: np.ndarray, firsts: np.ndarray
) -> tuple[int, int]:
    """Returns how many were kept, and the first wrong cell or -1. `places` has each item's last place in `firsts`."""
    size = 0
    for r in range(len(offsets) - 1):
        start = size
        for cell in range(offsets[r], offsets[r + 1]):
            code, value = codes[u(cell)], values[u(cell)]
            if code < 0:
                continue
            if places[u(code)] < start:
                places[u(code)], firsts[u(size)] = size, value
                size += 1
            if not 0 <= value <= 1 or value != firsts[u(places[u(code)])]:
                return size, cell
    return size, -1
