"""Exact, fast mining of transaction lakes.

>>> import basketry
>>> baskets = basketry.read([["milk", "egg"], ["milk", "egg", "tea"], ["tea"]])
>>> baskets.itemsets(min_count=2).to_arrow()["items"].to_pylist()
[['egg', 'milk'], ['tea']]
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from basketry.errors import BasketryError, InputError, StoppedError

if TYPE_CHECKING:
    from basketry.baskets import Baskets, read
    from basketry.result import Result

__all__ = ["BasketryError", "Baskets", "InputError", "Result", "StoppedError", "read"]

_LOADED_ON_USE = {"Baskets": "baskets", "read": "baskets", "Result": "result"}


def __getattr__(name: str) -> Any:
    if name not in _LOADED_ON_USE:
        raise AttributeError(f"module 'basketry' has no attribute {name!r}")
    return getattr(import_module(f"basketry.{_LOADED_ON_USE[name]}"), name)
