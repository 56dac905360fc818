from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, ClassVar

from basketry.options import Threshold, about

if TYPE_CHECKING:
    from basketry.answer import Answer
    from basketry.data.lake import Lake
    from basketry.run import Run


class Pairs(Threshold, frozen=True, kw_only=True):
    """Count the pairs of items that occur together."""

    name: ClassVar[str] = "pairs"
    takes_counts: ClassVar[bool] = True

    top_per_item: Annotated[int | None, about("Keep a pair if it is among either item's K commonest.", "K", ge=1)] = (
        None
    )

    def answer(self, lake: Lake, run: Run) -> Answer:
        from basketry.pairs.plan import answer

        return answer(self, lake, run)
