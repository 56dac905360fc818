"""Exact, fast mining of transaction lakes.

>>> import basketry
>>> baskets = basketry.read([["milk", "egg"], ["milk", "egg", "tea"], ["tea"]])
>>> baskets.itemsets(min_count=2).to_arrow()["items"].to_pylist()
[['egg', 'milk'], ['tea']]
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from basketry.core.model.errors import BasketryError, InputError, StoppedError
from basketry.report import report

if TYPE_CHECKING:
    from basketry.baskets import Baskets, read
    from basketry.cnf.compress import compress_cnf
    from basketry.gradual_patterns.plan import gradual
    from basketry.result import Result

__all__ = [
    "BasketryError",
    "Baskets",
    "InputError",
    "Result",
    "StoppedError",
    "compress_cnf",
    "gradual",
    "read",
    "report",
]

_LOADED_ON_USE = {
    "Baskets": "baskets",
    "read": "baskets",
    "Result": "result",
    "gradual": "gradual_patterns.plan",
    "compress_cnf": "cnf.compress",
}


def __getattr__(name: str) -> Any:
    if name not in _LOADED_ON_USE:
        raise AttributeError(f"module 'basketry' has no attribute {name!r}")
    return getattr(import_module(f"basketry.{_LOADED_ON_USE[name]}"), name)
