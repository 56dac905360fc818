"""The probabilities of uncertain items."""

import numpy as np
import pyarrow as pa

from basketry.data.blocks import Raw, clean
from basketry.data.long import basket_name
from basketry.errors import InputError


def of_distinct_items(raw: Raw, codes: np.ndarray, labels: pa.Array) -> np.ndarray:
    """The probability of each item's first cell in each basket. `codes` has each cell's label, or -1."""
    try:
        cells = clean(raw.probabilities)
        if cells.type == pa.float32():  # Widened as it is, 0.7 would be 0.69999999.
            cells = cells.cast(pa.string())
        values = cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise InputError(f"--probability must be a number from 0 to 1: {error}") from error
    baskets = np.repeat(np.arange(len(raw.offsets) - 1), np.diff(raw.offsets))
    baskets, values, codes = baskets[codes >= 0], values[codes >= 0], codes[codes >= 0]

    def refuse(wrong: np.ndarray, cause: str) -> None:
        for cell in np.flatnonzero(wrong)[:1]:
            value = "nothing" if np.isnan(values[cell]) else values[cell]
            where = f"the item {labels[codes[cell]].as_py()!r} in the basket {basket_name(raw.keys, baskets[cell])}"
            raise InputError(f"--probability of {where} is {value}, {cause}")

    refuse(~((values >= 0) & (values <= 1)), "not a number from 0 to 1")
    encoded = pa.array(baskets * len(labels) + codes).dictionary_encode()
    kinds = encoded.indices.to_numpy()
    firsts = values[np.diff(np.maximum.accumulate(kinds), prepend=-1) > 0]
    refuse(values != firsts[kinds], "and another row gives it a different one")
    return firsts
