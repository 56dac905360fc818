from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from basketry.core.model.errors import needs_extra
from basketry.core.model.options import Question

if TYPE_CHECKING:
    pass


class Symmetries(Question, frozen=True, kw_only=True):
    """Find interchangeable items, and the ways to permute items that leave the baskets as they are.

    >>> baskets = basketry.read([["milk", "egg"], ["milk", "egg", "tea"], ["tea"]])
    >>> baskets.symmetries().to_arrow().select(["kind", "items"]).to_pylist()[0]
    {'kind': 'interchangeable', 'items': ['egg', 'milk']}
    """

    name: ClassVar[str] = "symmetries"

    def prepare(self) -> None:
        need_igraph()


def need_igraph() -> None:
    with needs_extra("symmetry", "finding symmetries"):
        import igraph  # noqa: F401
