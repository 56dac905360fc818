from __future__ import annotations

from typing import Annotated, Any, ClassVar, Literal

from basketry.core.model.errors import InputError
from basketry.core.model.options import MAX_ROWS, Share, about
from basketry.core.model.thresholds import Threshold
from basketry.itemsets.options import Itemsets

Measure = Literal[
    "confidence", "lift", "leverage", "conviction", "jaccard", "odds_ratio", "p_value", "log10_p_value", "improvement",
    "support", "count",
]  # fmt: skip

_MOST_REQUIRED = 20
"""Improvement looks at every subset of an antecedent."""


class Mining(Threshold, frozen=True, kw_only=True):
    """Which rules to mine."""

    min_confidence: Annotated[Share | None, about("Keep rules that hold at least this often.", "F", ge=0, le=1)] = None
    min_lift: Annotated[Share | None, about("Keep rules of at least this lift.", "F", ge=0)] = None
    max_lift: Annotated[Share | None, about("Keep rules of at most this lift.", "F", gt=0)] = None
    min_improvement: Annotated[
        Share | None, about("Keep rules whose confidence beats every simpler rule's by this much.", "F", ge=-1, le=1)
    ] = None
    all_rules: Annotated[bool, about("Keep the redundant rules too.")] = False
    antecedent: Annotated[tuple[Any, ...], about("Keep rules with this item on the left. May repeat.", "ITEM")] = ()
    consequent: Annotated[tuple[Any, ...], about("Keep rules with this item on the right. May repeat.", "ITEM")] = ()
    consequent_in: Annotated[
        tuple[Any, ...], about("Keep rules with only such items on the right. May repeat.", "ITEM")
    ] = ()
    consequent_table: Annotated[Any, about("Likewise, for the items in this table's first column.", "TABLE")] = None
    consequent_category: Annotated[
        tuple[str, ...], about("Likewise, for a category of --hierarchy or --attributes. May repeat.", "COLUMN=VALUE")
    ] = ()
    max_size: Annotated[int | None, about("Keep rules of at most N items in all.", "N", ge=2)] = None
    max_antecedent: Annotated[int | None, about("Keep rules with at most N items on the left.", "N", ge=1)] = None
    max_consequent: Annotated[int | None, about("Keep rules with at most N items on the right.", "N", ge=1)] = None
    exclude: Annotated[tuple[Any, ...], about("Take this item out of the baskets. May be repeated.", "ITEM")] = ()
    constraint: Annotated[tuple[str, ...], about("Keep rules whose items, together, meet this.", "EXPR")] = ()
    attributes: Annotated[Any, about("Facts about items, with the item in the first column.", "TABLE")] = None
    test: Annotated[
        Literal["stratified", "fisher"], about("The test behind p_value. The first allows for the baskets' sizes.")
    ] = "stratified"
    max_rows: Annotated[int, about("Refuse to list an estimated number of rules above N.", "N", ge=1)] = MAX_ROWS

    def check(self) -> None:
        super().check()
        if self.min_confidence is None:
            raise InputError("--min-confidence is required")
        if self.max_lift is not None and (self.min_lift or 0) > self.max_lift:
            raise InputError(f"--min-lift {self.min_lift} is above --max-lift {self.max_lift}")
        if self.least_improvement is not None and len(self.antecedent) > _MOST_REQUIRED:
            raise InputError(f"improvement goes with at most {_MOST_REQUIRED} items for --antecedent")
        for category in self.consequent_category:
            if not all(category.partition("=")):
                raise InputError(f"--consequent-category must be COLUMN=VALUE, such as aisle=dairy, not {category!r}")
        if self.attributes is not None and not (self.constraint or self.consequent_category):
            raise InputError("--attributes is for --constraint or --consequent-category, and there is neither")
        self.itemsets().check()

    def shows(self, measure: str) -> bool:
        """Whether the answer depends on a measure that takes work of its own."""
        return str(getattr(self, "measure", "")).endswith(measure)

    @property
    def least_improvement(self) -> Share | None:
        """None if improvement need not be worked out."""
        return -1.0 if self.min_improvement is None and self.shows("improvement") else self.min_improvement

    def prepare(self) -> None:
        self.itemsets().prepare()

    def itemsets(self) -> Itemsets:
        """The question among whose answers are the rules' items, both sides together."""
        sides = self.max_antecedent and self.max_consequent and self.max_antecedent + self.max_consequent
        return Itemsets(
            min_count=self.min_count,
            min_support=self.min_support,
            kind="all",
            min_size=2,
            max_size=min(filter(None, (self.max_size, sides)), default=None),
            require=self.antecedent + self.consequent,
            exclude=self.exclude,
            constraint=self.constraint,
            attributes=self.attributes if self.constraint else None,
        )


class Rules(Mining, frozen=True, kw_only=True):
    """Find association rules, without those that others imply.

    >>> baskets = basketry.read([["milk", "egg"], ["milk", "egg", "tea"], ["tea"]])
    >>> baskets.rules(min_count=2, min_confidence=0.9).to_arrow().select(["antecedent", "consequent"]).to_pylist()
    [{'antecedent': ['egg'], 'consequent': ['milk']}, {'antecedent': ['milk'], 'consequent': ['egg']}]
    """

    name: ClassVar[str] = "rules"
    valued: ClassVar[tuple[str, ...]] = ("antecedent", "consequent")

    top: Annotated[int | None, about("Keep the K best rules by --measure.", "K", ge=1)] = None
    measure: Annotated[Measure, about("What makes a rule better.")] = "lift"

    def shows(self, measure: str) -> bool:
        return measure == "p_value" or super().shows(measure)

    @property
    def takes_levels(self) -> bool:
        return True
