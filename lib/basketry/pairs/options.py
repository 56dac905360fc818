from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, ClassVar

from basketry.core.model.options import about
from basketry.core.model.thresholds import Threshold

if TYPE_CHECKING:
    pass


class Pairs(Threshold, frozen=True, kw_only=True):
    """Count the pairs of items that occur together.

    >>> baskets = basketry.read([["milk", "egg"], ["milk", "egg", "tea"], ["tea"]])
    >>> baskets.pairs(min_count=2).to_arrow().select(["a", "b", "count"]).to_pylist()
    [{'a': 'egg', 'b': 'milk', 'count': 2}]
    """

    name: ClassVar[str] = "pairs"
    takes_counts: ClassVar[bool] = True
    valued: ClassVar[tuple[str, ...]] = ("a", "b")

    top_per_item: Annotated[int | None, about("Keep a pair if it is among either item's K commonest.", "K", ge=1)] = (
        None
    )

    @property
    def takes_levels(self) -> bool:
        return True
