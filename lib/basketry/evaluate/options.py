from __future__ import annotations

from datetime import date as Date
from typing import Annotated, ClassVar, Literal

from basketry.core.io.options import Reading
from basketry.core.io.periods import Periods, Splitting
from basketry.core.model.errors import InputError
from basketry.core.model.options import Share, about
from basketry.rules.options import Mining

Method = Literal["best_sellers", "rules", "ease", "cosine", "confidence", "lift"]

_MIN_SUPPORT, _MIN_COUNT = 0.002, 2


class Evaluate(Splitting, frozen=True, kw_only=True):
    """Score each way to recommend: learn before a date, and find a hidden item after it.

    >>> sales = {"day": ["2026-01-01", "2026-01-01", "2026-01-02"], "items": [["tea", "milk"]] * 3}
    >>> scores = basketry.read(sales).evaluate(date_column="day", split="2026-01-02", method="ease")
    >>> scores.to_arrow().select(["method", "baskets", "hit_rate"]).to_pylist()
    [{'method': 'ease', 'baskets': 1, 'hit_rate': 1.0}]
    """

    name: ClassVar[str] = "evaluate"
    summed: ClassVar[tuple[str, ...]] = ("training_baskets", "test_baskets")

    split: Annotated[Date | None, about("The first day of the test baskets.", "YYYY-MM-DD")] = None
    test_days: Annotated[int | None, about("Test on the last N days up to --date instead.", "N", ge=1, le=36_500)] = (
        None
    )
    k: Annotated[int, about("How many items to suggest for each basket.", "K", flag="-k", ge=1)] = 10
    method: Annotated[tuple[Method, ...], about("Score this method. May be repeated.  [default: all]")] = ()
    companions: Annotated[int, about("How many companions each item has, as -k gives in related.", "K", ge=1)] = 10
    min_count: Annotated[int | None, about("Use the rules in at least N baskets.", "N", ge=1)] = None
    min_support: Annotated[
        Share | None,
        about(f"Use the rules in this share of baskets.  [default: from {_MIN_SUPPORT} up]", "F", gt=0, le=1),
    ] = None
    min_confidence: Annotated[Share, about("Use the rules that hold at least this often.", "F", ge=0, le=1)] = 0.05
    max_size: Annotated[int, about("Use the rules of at most N items in all.", "N", ge=2)] = 3

    def check(self) -> None:
        if (self.split is None) == (self.test_days is None):
            raise InputError("give one of --split and --test-days")

    def periods(self, reading: Reading) -> Periods:
        return Periods.of(reading, self.date_column, self.date, self.split or self.test_days or 1)

    @property
    def has_threshold(self) -> bool:
        return bool(self.min_count or self.min_support)

    def mining(self, floor: int = _MIN_COUNT) -> Mining:
        """The rules to score. `floor` is their least count, unless a threshold is given."""
        return Mining(
            min_count=self.min_count if self.has_threshold else floor,
            min_support=self.min_support if self.has_threshold else _MIN_SUPPORT,
            min_confidence=self.min_confidence,
            max_size=self.max_size,
        )
