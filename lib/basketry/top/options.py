from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from basketry.core.model.errors import InputError
from basketry.core.model.options import about
from basketry.solvers.qubo.options import Sampling

if TYPE_CHECKING:
    pass

MAX_K = 10_000_000
MAX_SIZE = 10_000


class Top(Sampling, frozen=True, kw_only=True):
    """Find the N items that occur together most often.

    >>> baskets = basketry.read([["milk", "egg"], ["milk", "egg", "tea"], ["tea"]])
    >>> baskets.top(size=2).to_arrow().select(["items", "count"]).to_pylist()
    [{'items': ['egg', 'milk'], 'count': 2}]
    """

    name: ClassVar[str] = "top"
    takes_counts: ClassVar[bool] = True
    valued: ClassVar[tuple[str, ...]] = ("items",)

    size: Annotated[int, about("The number of items in a set.", "N", ge=1, le=MAX_SIZE)]
    k: Annotated[int, about("How many sets to give.", "K", flag="-k", ge=1, le=MAX_K)] = 1
    require: Annotated[tuple[Any, ...], about("Keep sets that hold this item. May be repeated.", "ITEM")] = ()
    exclude: Annotated[tuple[Any, ...], about("Take this item out of the baskets. May be repeated.", "ITEM")] = ()
    constraint: Annotated[tuple[str, ...], about("Keep sets that meet this, such as 'sum(price) <= 25'.", "EXPR")] = ()
    attributes: Annotated[Any, about("Facts for constraints, with the item in the first column.", "TABLE")] = None
    no_proof: Annotated[bool, about("Give the QUBO loop's candidate without proving that it is the best.")] = False

    @property
    def samples(self) -> bool:
        return self.sampler is not None or self.no_proof

    @property
    def takes_levels(self) -> bool:
        return not self.samples

    def check(self) -> None:
        super().check()
        if self.attributes is not None and not self.constraint:
            raise InputError("--attributes is for --constraint, and there is none")
        if self.no_proof and self.constraint:
            raise InputError("--constraint is met by the exact search, which --no-proof leaves out")

    def prepare(self) -> None:
        if self.constraint:
            from basketry.core.mining.constraints.syntax import parse_all

            parse_all(self.constraint)
        super().prepare()
