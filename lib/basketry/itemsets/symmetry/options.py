from __future__ import annotations

from typing import ClassVar

from basketry.core.model.options import Question
from basketry.itemsets.options import need_igraph


class Symmetries(Question, frozen=True, kw_only=True):
    """Find interchangeable items, and the ways to permute items that leave the baskets as they are.

    >>> baskets = basketry.read([["milk", "egg"], ["milk", "egg", "tea"], ["tea"]])
    >>> baskets.symmetries().to_arrow().select(["kind", "items"]).to_pylist()[0]
    {'kind': 'interchangeable', 'items': ['egg', 'milk']}
    """

    name: ClassVar[str] = "symmetries"

    def prepare(self) -> None:
        need_igraph()
