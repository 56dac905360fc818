"""Results as pandas DataFrames."""

from typing import Any

import pyarrow as pa

from basketry.errors import InputError

_MLXTEND = {"items": "itemsets", "antecedent": "antecedents", "consequent": "consequents"}


def to_pandas(table: pa.Table, style: str | None) -> Any:
    if style not in (None, "mlxtend"):
        raise InputError(f"style must be 'mlxtend' or None, not {style!r}")
    frame = table.to_pandas()
    for field in table.schema:
        if pa.types.is_list(field.type):
            cells = table[field.name].to_pylist()
            frame[field.name] = [frozenset(cell) for cell in cells] if style and field.name in _MLXTEND else cells
    if style is None:
        return frame
    frame = frame.rename(columns=_MLXTEND)
    if "antecedents" not in frame:
        return frame[["support", "itemsets"]] if {"support", "itemsets"} <= set(frame) else frame
    frame.insert(2, "antecedent support", frame["support"] / frame["confidence"])
    frame.insert(3, "consequent support", frame["confidence"] / frame["lift"])
    return frame
