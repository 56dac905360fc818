from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from basketry.core.model.errors import InputError
from basketry.core.model.options import MAX_ROWS, Share, about
from basketry.core.model.thresholds import Threshold
from basketry.itemsets.options import Itemsets

if TYPE_CHECKING:
    pass

Measure = Literal[
    "confidence", "lift", "leverage", "conviction", "jaccard", "odds_ratio", "p_value", "support", "count"
]


class Mining(Threshold, frozen=True, kw_only=True):
    """Which rules to mine."""

    min_confidence: Annotated[Share | None, about("Keep rules that hold at least this often.", "F", ge=0, le=1)] = None
    min_lift: Annotated[Share | None, about("Keep rules of at least this lift.", "F", ge=0)] = None
    all_rules: Annotated[bool, about("Keep the redundant rules too.")] = False
    antecedent: Annotated[tuple[Any, ...], about("Keep rules with this item on the left. May repeat.", "ITEM")] = ()
    consequent: Annotated[tuple[Any, ...], about("Keep rules with this item on the right. May repeat.", "ITEM")] = ()
    max_size: Annotated[int | None, about("Keep rules of at most N items in all.", "N", ge=2)] = None
    max_antecedent: Annotated[int | None, about("Keep rules with at most N items on the left.", "N", ge=1)] = None
    max_consequent: Annotated[int | None, about("Keep rules with at most N items on the right.", "N", ge=1)] = None
    exclude: Annotated[tuple[Any, ...], about("Take this item out of the baskets. May be repeated.", "ITEM")] = ()
    constraint: Annotated[tuple[str, ...], about("Keep rules whose items, together, meet this.", "EXPR")] = ()
    attributes: Annotated[Any, about("Facts for constraints, with the item in the first column.", "TABLE")] = None
    max_rows: Annotated[int, about("Refuse to list an estimated number of rules above N.", "N", ge=1)] = MAX_ROWS

    def check(self) -> None:
        super().check()
        if self.min_confidence is None:
            raise InputError("--min-confidence is required")
        self.itemsets().check()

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
            attributes=self.attributes,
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
