"""The two kinds of table that suggest items, and the best sellers that stand behind both."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.model import schemas
from basketry.core.model.rows import Rows
from basketry.recommend.kernel import RuleModel
from basketry.recommend.trie import Nodes, RuleTrie
from basketry.related.companions import Companions
from basketry.related.matching import Model, Suggestions
from basketry.rules import measures

_SIDES = ("antecedent", "consequent")
_SIDE_COUNTS = ("antecedent_count", "consequent_count")
_RULE = (*_SIDES, "count", "support", "confidence", "lift")


@dataclass(frozen=True)
class OfRules:
    """An item's score is that of its best rule."""

    measure: str

    @property
    def schema(self) -> pa.Schema:
        """The columns that it reads."""
        return pa.schema(map(measures.SCHEMA.field, dict.fromkeys([*_RULE, self.measure, *_SIDE_COUNTS])))

    @property
    def reason(self) -> list[pa.Field]:
        """The columns that follow the score."""
        return list(map(measures.SCHEMA.field, _RULE))

    def model(self, rules: pa.RecordBatch, width: int) -> tuple[pa.RecordBatch, Model]:
        """The rules in the order in which the model numbers them, and the model."""
        trie = RuleTrie.of(rules, measures.ranking(self.measure), width)
        return rules, RuleModel(trie, _floats(rules[self.measure]))

    def explain(self, reasons: pa.RecordBatch, _scores: np.ndarray) -> list[Any]:
        return [reasons[self.measure].cast(pa.float64(), safe=False), *reasons.select(_RULE).columns]

    def sales(self, rules: pa.RecordBatch, width: int) -> np.ndarray:
        """How well each item sells, at least: as well as the commonest side that holds it. -1 if none does."""
        sizes = [_floats(rules[name]) for name in _SIDE_COUNTS]
        if np.isnan(sizes[0]).all():  # Other tools store shares.
            support, confidence, lift = (_floats(rules[name]) for name in ("support", "confidence", "lift"))
            with np.errstate(divide="ignore", invalid="ignore"):
                sizes = [np.fmax(share, support) for share in (support / confidence, confidence / lift)]
        return _sales(rules, sizes, width)


@dataclass(frozen=True)
class OfCompanions:
    """An item's score is the sum of those that the cart's items give it."""

    measure = "score"
    schema = pa.schema(
        [*map(schemas.items, _SIDES), (measure, pa.float64()), *((name, pa.int64()) for name in _SIDE_COUNTS)]
    )
    reason = (schemas.item("because"),)

    def model(self, rules: pa.RecordBatch, width: int) -> tuple[pa.RecordBatch, Model]:
        scores = _floats(rules["score"])
        named = [np.diff(schemas.flat(rules[side])[0]) == 1 for side in _SIDES]
        rules = rules.take(schemas.array(np.flatnonzero(np.isfinite(scores) & named[0] & named[1])))
        owners, items = (schemas.flat(rules[side])[1] for side in _SIDES)
        scores = _floats(rules["score"])
        order = np.lexsort((scores, owners))  # Rows that repeat a pair add up the same, however they came.
        return rules.take(schemas.array(order)), Companions.of(owners[order], items[order], scores[order], width)

    def explain(self, reasons: pa.RecordBatch, scores: np.ndarray) -> list[Any]:
        return [scores, reasons["antecedent"].flatten()]

    def sales(self, rules: pa.RecordBatch, width: int) -> np.ndarray:
        return _sales(rules, [_floats(rules[name]) for name in _SIDE_COUNTS], width)


Kind = OfRules | OfCompanions


class Advisor(NamedTuple):
    """A model, and the best sellers for the carts that it has nothing for."""

    model: Model
    fallback: Model

    @staticmethod
    def of(kind: Kind, rules: pa.RecordBatch, width: int) -> Advisor:
        return Advisor(kind.model(rules, width)[1], best_sellers(kind.sales(rules, width)))

    def batches(self, carts: Rows, k: int) -> Iterator[Suggestions]:
        unanswered = np.ones(carts.size, bool)
        for found in self.model.matcher(k).batches(carts):
            unanswered[found.carts] = False
            yield found
        rest = np.flatnonzero(unanswered)
        for found in self.fallback.matcher(k).batches(carts.take(rest)):
            yield found._replace(carts=rest[found.carts])


def best_sellers(sales: np.ndarray) -> Model:
    """One rule with no antecedent and a score of 0. It offers the items whose sales are not negative, highest first."""
    offered = np.argsort(-sales, kind="stable")[: np.count_nonzero(sales >= 0)].astype(np.int32)
    nodes = Nodes(*(np.zeros(length, np.int32) for length in (1, 1, 1, len(sales))))
    offers = Rows.of(np.array([0, len(offered)]), np.arange(len(offered)))
    return RuleModel(RuleTrie(nodes, offers, offered, np.zeros_like(offered)), np.zeros(1))


def _sales(rules: pa.RecordBatch, sizes: list[np.ndarray], width: int) -> np.ndarray:
    sales = np.full(width, -1.0)
    for side, size in zip(_SIDES, sizes, strict=True):
        offsets, items = schemas.flat(rules[side])
        np.maximum.at(sales, items, np.repeat(np.fmax(size, 0), np.diff(offsets)))
    return sales


def _floats(column: pa.Array) -> np.ndarray:
    """With NaN for null."""
    return schemas.numbers(pc.coalesce(column.cast(pa.float64(), safe=False), schemas.array(np.array([np.nan]))[0]))
