from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from basketry.errors import InputError
from basketry.options import Question

if TYPE_CHECKING:
    from basketry.answer import Answer
    from basketry.data.lake import Lake
    from basketry.run import Run


class Counts(Question, frozen=True, kw_only=True):
    """Count the baskets, every item and every pair, so that days can be added up later."""

    name: ClassVar[str] = "counts"

    def check(self) -> None:
        if self.limit or self.timeout:
            raise InputError("counts are summed later, so they must be whole: they take no --limit or --timeout")

    def answer(self, lake: Lake, run: Run) -> Answer:
        from basketry.counts.plan import answer

        return answer(lake, run)
