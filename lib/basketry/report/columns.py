"""How the page heads, formats and explains each column."""

from typing import Literal, NamedTuple

Format = Literal["items", "text", "count", "percent", "ratio", "number", "money", "chance"]


class Column(NamedTuple):
    title: str
    format: Format
    meaning: str = ""
    minor: bool = False
    """Left out where room is short: on a phone, on paper, and in a very large table."""
    low: bool = False
    """Whether less is better."""
    brief: bool = False
    """Text of a word or two, which a phone shows among the figures."""


COLUMNS = {
    "items": Column("products", "items"),
    "product": Column("product", "items"),
    "a": Column("product", "items"),
    "b": Column("with", "items"),
    "item": Column("with this", "items"),
    "related": Column("suggest", "items"),
    "antecedent": Column("if", "items"),
    "consequent": Column("then", "items"),
    "size": Column("size", "count", "The number of products"),
    "count": Column("baskets", "count", "The baskets that hold all these products"),
    "baskets": Column("baskets", "count"),
    "support": Column("share", "percent", "Their share of all baskets, also called support", minor=True),
    "share": Column("share", "percent", "The share of all baskets"),
    "value": Column("value", "money", "What these products are worth in those baskets"),
    "expected_count": Column("baskets expected", "number", "The sum of the chances that a basket holds them all"),
    "expected": Column("expected", "number", "The baskets that chance would give, allowing for their sizes"),
    "ratio": Column("times", "ratio"),
    "excess": Column("extra baskets", "number", "Baskets beyond those expected", minor=True),
    "excess_value": Column("extra value", "money", "The value beyond that expected"),
    "q_value": Column("q-value", "chance", "The share of rows this sure that may be false", minor=True, low=True),
    "confidence": Column("confidence", "percent", "Of the baskets with the left side, the share with the right too"),
    "lift": Column("lift", "ratio", "How many times as often as if they were independent; 1 is chance"),
    "leverage": Column("leverage", "number", "The share of baskets, less what chance would give", minor=True),
    "conviction": Column("conviction", "ratio", "How much more often the rule would fail by chance", minor=True),
    "jaccard": Column("Jaccard index", "number", "Of the baskets with either side, the share with both"),
    "odds_ratio": Column("odds ratio", "ratio", "How the left side multiplies the odds of the right"),
    "improvement": Column("improvement", "percent", "Confidence beyond that of the best simpler rule"),
    "p_value": Column("p-value", "chance", "One-sided, and not corrected for the number of rules", True, low=True),
    "log10_p_value": Column("log p", "number", "The p-value's logarithm", minor=True, low=True),
    "rank": Column("rank", "count", low=True),
    "score": Column("score", "number", "Scores are added up over a cart"),
    "item_count": Column("its baskets", "count", "The baskets of the first product", minor=True),
    "change": Column("change", "text", brief=True),
    "base_count": Column("baskets before", "count", minor=True),
    "against_count": Column("baskets now", "count", minor=True),
    "base_support": Column("share before", "percent"),
    "against_support": Column("share now", "percent"),
    "base_value": Column("value before", "money", minor=True),
    "against_value": Column("value now", "money"),
    "method": Column("method", "text"),
    "hit_rate": Column("hit rate", "percent", "How often the hidden product was among the suggestions"),
    "error": Column("± error", "percent", "The standard error of the hit rate", minor=True),
    "mrr": Column("reciprocal rank", "number", "The mean of 1 over the hidden product's place, or of 0 for a miss"),
    "coverage": Column("catalogue used", "percent", "The share of the products that were ever suggested"),
    "covered": Column("baskets touched", "percent"),
    "cost": Column("cost", "money", low=True),
    "lower_bound": Column("at least", "money", "No set in this place can cost less", low=True),
    "proven": Column("proven", "text", brief=True),
}
