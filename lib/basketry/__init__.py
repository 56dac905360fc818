"""Exact, fast mining of transaction lakes.

>>> import basketry
>>> baskets = basketry.read([["milk", "egg"], ["milk", "egg", "tea"], ["tea"]])
>>> baskets.itemsets(min_count=2).to_arrow()["items"].to_pylist()
[['egg', 'milk'], ['tea']]
"""

from importlib import import_module
from typing import TYPE_CHECKING

from basketry.core.model.errors import BasketryError, InputError, StoppedError
from basketry.core.model.errors import require_unpacked as _require_unpacked
from basketry.pipeline import run

_LOADED_ON_USE = {
    "Baskets": "baskets",
    "InputWarning": "core.model.spelling",
    "read": "baskets",
    "Recommender": "recommender",
    "Result": "result",
    "gradual": "numeric_tables",
    "compress_cnf": "cnf.compress",
}

__all__ = [
    "BasketryError",
    "Baskets",
    "InputError",
    "InputWarning",
    "Recommender",
    "Result",
    "StoppedError",
    "compress_cnf",
    "gradual",
    "read",
    "report",
    "run",
]


def __dir__() -> list[str]:
    return [*__all__, *(name for name in globals() if name.startswith("__"))]


def _load(name: str) -> object:
    if name not in _LOADED_ON_USE:
        raise AttributeError(f"module 'basketry' has no attribute {name!r}")
    _require_unpacked()
    return getattr(import_module(f"basketry.{_LOADED_ON_USE[name]}"), name)


if TYPE_CHECKING:
    from basketry.cnf.compress import compress_cnf
    from basketry.core.model.spelling import InputWarning
    from basketry.recommender import Recommender
    from basketry.result import Result
    from basketry.signatures import Baskets, gradual, read, report
else:
    from basketry.report import report

    __getattr__ = _load  # A type checker that saw this would accept any misspelt name.
