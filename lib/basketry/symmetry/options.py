from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from basketry.errors import needs_extra
from basketry.options import Question

if TYPE_CHECKING:
    from basketry.answer import Answer
    from basketry.data.lake import Lake
    from basketry.run import Run


class Symmetries(Question, frozen=True, kw_only=True):
    """Find interchangeable items, and the ways to permute items that leave the baskets as they are."""

    name: ClassVar[str] = "symmetries"

    def prepare(self) -> None:
        need_igraph()

    def answer(self, lake: Lake, run: Run) -> Answer:
        from basketry.symmetry.listing import answer

        return answer(lake, run)


def need_igraph() -> None:
    with needs_extra("symmetry", "finding symmetries"):
        import igraph  # noqa: F401
