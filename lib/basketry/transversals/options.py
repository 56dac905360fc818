from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from basketry.core.model.errors import InputError
from basketry.core.model.options import MAX_ROWS, Question, about, flag_of

if TYPE_CHECKING:
    pass
from basketry.core.model.options import Share

PAPER_NEIGHBOURS = 3
MOST_DIVERSE = 500

SkipEmpty = Annotated[bool, about("Leave out empty baskets, which no set can hit.")]


class Transversals(Question, frozen=True, kw_only=True):
    """Find the irreducible item sets that touch every basket.

    >>> baskets = basketry.read([["milk", "egg"], ["milk", "egg", "tea"], ["tea"]])
    >>> baskets.transversals().to_arrow()["items"].to_pylist()
    [['egg', 'tea'], ['milk', 'tea']]
    """

    name: ClassVar[str] = "transversals"
    apart: ClassVar[tuple[str, ...]] = (
        "representativeness",
        "uniformity",
        "r_hat",
        "effective_sample_size",
        "distance",
        "forced_items",
    )

    max_size: Annotated[int | None, about("Keep sets of at most N items.", "N", ge=0)] = None
    require: Annotated[tuple[Any, ...], about("Keep sets that hold this item. May be repeated.", "ITEM")] = ()
    exclude: Annotated[tuple[Any, ...], about("Keep sets without this item. May be repeated.", "ITEM")] = ()
    count: Annotated[bool, about("Print the number of sets alone.")] = False
    estimate: Annotated[bool, about("With --count: estimate it, with a 95% interval.")] = False
    cheapest: Annotated[int | None, about("The K cheapest sets, proved best.", "K", ge=1)] = None
    costs: Annotated[Any, about("A table of item and cost.  [default: 1 each]", "TABLE")] = None
    cost_column: Annotated[str | None, about("The column of --costs that holds them.", "COLUMN")] = None
    coverage: Annotated[
        Share | None, about("With --cheapest: touch only this share of the baskets' weight.", "SHARE", gt=0, le=1)
    ] = None
    curve: Annotated[bool, about("With --cheapest: give the cheapest set for each step of coverage.")] = False
    sample: Annotated[int | None, about("K distinct sets, drawn at random.", "K", ge=1)] = None
    method: Annotated[
        Literal["auto", "uniform", "diverse", "local-search"],
        about("How to sample: uniformly (auto gives up sooner), as far apart as possible, or fast but biased."),
    ] = "auto"
    neighbours: Annotated[
        int | None, about(f"Local search steps from each seed.  [default: {PAPER_NEIGHBOURS}]", "N", ge=0, le=10_000)
    ] = None
    compare: Annotated[bool, about("Measure how well the sample stands for all the sets.")] = False
    explain: Annotated[bool, about("Give each item of a set one basket that it alone hits.")] = False
    skip_empty: SkipEmpty = False
    max_rows: Annotated[int, about("Refuse a listing estimated at more than N rows.", "N", ge=1)] = MAX_ROWS

    def check(self) -> None:
        given = self.given()
        modes = [flag_of(name) for name in ("count", "cheapest", "sample") if name in given]
        if len(modes) > 1:
            raise InputError(f"{modes[0]} and {modes[1]} ask different things: give one")
        for option, needed in _NEEDS.items():
            if option in given and needed not in given:
                raise InputError(f"{flag_of(option)} needs {flag_of(needed)}")
        if self.method in ("uniform", "diverse") and self.neighbours is not None:
            raise InputError("--neighbours is for --method local-search")
        if self.method == "diverse" and (self.sample or 0) > MOST_DIVERSE:
            raise InputError(f"--method diverse compares every two sets, so --sample can be at most {MOST_DIVERSE:,}")
        if self.curve and self.cheapest != 1:
            raise InputError("--curve gives one set for each step of coverage, so it needs --cheapest 1")
        if self.count and self.explain:
            raise InputError("--count prints a number, so it takes no --explain")
        if self.estimate and self.limit:
            raise InputError("--estimate finds no rows, so it takes no --limit")

    @property
    def counts_only(self) -> bool:
        return self.count


_NEEDS = {
    "cost_column": "costs",
    "coverage": "cheapest",
    "curve": "cheapest",
    "estimate": "count",
    "costs": "cheapest",
    "method": "sample",
    "neighbours": "sample",
    "compare": "sample",
}


class Verify(Question, frozen=True, kw_only=True):
    """Check that each of a list of sets touches every basket, and is irreducible.

    >>> baskets = basketry.read([["milk", "egg"], ["milk", "egg", "tea"], ["tea"]])
    >>> baskets.verify(sets=[["egg", "tea"], ["milk"]]).details["failed"]
    1
    """

    name: ClassVar[str] = "verify"

    sets: Annotated[Any, about("The sets: a result of basketry, or a file with a set on each line.", "TABLE")]
    skip_empty: SkipEmpty = False

    @property
    def driver_only(self) -> bool:
        return True  # The sets are there, and may be an object that cannot be sent.
