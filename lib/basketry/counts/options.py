from __future__ import annotations

from typing import ClassVar

from basketry.core.model.errors import InputError
from basketry.core.model.options import Question


class Counts(Question, frozen=True, kw_only=True):
    """Count the baskets, every item and every pair, so that days can be added up later.

    >>> basketry.read([["milk", "egg"], ["milk"]]).counts().to_arrow().select(["a", "b", "count"]).to_pydict()
    {'a': ['egg', 'egg', 'milk', None], 'b': ['milk', None, None, None], 'count': [1, 1, 2, 2]}
    """

    name: ClassVar[str] = "counts"

    def check(self) -> None:
        if self.limit or self.timeout:
            raise InputError("counts are summed later, so they must be whole: they take no --limit or --timeout")
