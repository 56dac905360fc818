"""Results as pandas DataFrames."""

from importlib.util import find_spec
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.core.model.errors import InputError
from basketry.core.model.schemas import numbers

_SETS = {"items": "itemsets", "antecedent": "antecedents", "consequent": "consequents"}


def to_pandas(table: pa.Table, style: str | None) -> Any:
    if style not in (None, "mlxtend"):
        raise InputError(f"style must be 'mlxtend' or None, not {style!r}")
    if not find_spec("pandas"):
        raise InputError("to_pandas needs pandas: run pip install pandas")
    import pandas as pd

    frame = pd.DataFrame({field.name: _series(pd, table[field.name]) for field in table.schema})
    return _as_mlxtend(frame) if style else frame


def _series(pd: Any, column: pa.ChunkedArray) -> Any:
    """Arrow would turn a list into a numpy array, which neither compares nor prints like one."""
    if not pa.types.is_list(column.type):
        return column.to_pandas()
    return pd.Series([row for chunk in column.chunks for row in _objects(chunk)], dtype=object)


def _objects(cells: pa.Array) -> list[Any]:
    """Like `to_pylist`, but each distinct item becomes an object once."""
    if cells.null_count:
        return list(cells.to_pylist())
    if pa.types.is_list(cells.type):
        items, offsets = _objects(cells.flatten()), numbers(cells.offsets)
        return [items[start:stop] for start, stop in pairwise((offsets - offsets[0]).tolist())]
    encoded = cells.dictionary_encode()
    return list(np.array(encoded.dictionary.to_pylist(), object)[numbers(encoded.indices)].tolist())


def _as_mlxtend(frame: Any) -> Any:
    """mlxtend's columns in its order. The column of `--by` stays before them, and those of `--labels` follow."""
    if {"antecedent", "antecedent_count"} <= set(frame):
        first, columns = "antecedent", _sets(frame, "antecedent") | _sets(frame, "consequent") | _rule_metrics(frame)
    elif {"items", "support"} <= set(frame):
        first, columns = "items", {"support": frame["support"]} | _sets(frame, "items")
    else:
        raise InputError("mlxtend has a shape for itemsets and for rules only: call to_pandas() with no style")
    labels = {name: frame[name] for ours in _SETS if (name := f"{ours}_labels") in frame}
    return frame.iloc[:, : frame.columns.get_loc(first)].assign(**columns, **labels)


def _sets(frame: Any, name: str) -> dict[str, Any]:
    return {_SETS[name]: frame[name].map(frozenset)}


def _rule_metrics(frame: Any) -> dict[str, Any]:
    """Where a measure is 0/0, mlxtend's conviction is infinite, and its Zhang's metric and certainty are 0."""
    both, left, right, total = (
        frame[name].astype(float) for name in ("count", "antecedent_count", "consequent_count", "total")
    )
    excess = both * total - left * right
    return {
        "antecedent support": left / total,
        "consequent support": right / total,
        **{name: frame[name] for name in ("support", "confidence", "lift")},
        "representativity": 1.0,
        "leverage": frame["leverage"],
        "conviction": frame["conviction"].fillna(np.inf),
        "zhangs_metric": (excess / np.maximum(both * (total - left), left * (right - both))).fillna(0.0),
        "jaccard": frame["jaccard"],
        "certainty": (excess / (left * (total - right))).fillna(0.0),
        "kulczynski": (both / left + both / right) / 2,
    }
