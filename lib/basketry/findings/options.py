from __future__ import annotations

from typing import Annotated, ClassVar

from basketry.core.model.options import Question, about

MAX_K = 100_000


class Findings(Question, frozen=True, kw_only=True):
    """List the few bundles that chance does not explain.

    >>> others = [["tea", "jam"], ["tea", "rice"], ["jam", "rice"]]
    >>> baskets = basketry.read([["gin", "tonic"]] * 20 + others * 10)
    >>> baskets.findings().to_arrow().select(["items", "count", "expected"]).to_pylist()
    [{'items': ['gin', 'tonic'], 'count': 20, 'expected': 8.0}]
    """

    name: ClassVar[str] = "findings"

    k: Annotated[int, about("How many findings to give at most.", "K", flag="-k", ge=1, le=MAX_K)] = 20
    fdr: Annotated[float, about("The share of the findings that may be false.", "F", gt=0, le=1)] = 0.05
    negative: Annotated[bool, about("Find pairs of items that avoid each other.")] = False

    @property
    def takes_levels(self) -> bool:
        return True
