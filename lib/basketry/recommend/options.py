from __future__ import annotations

from typing import Annotated, Any, ClassVar

from basketry.core.model.errors import InputError
from basketry.core.model.options import Question, about, flag_of
from basketry.rules.options import Measure, Mining


class Recommend(Mining, frozen=True, kw_only=True):
    """Rank items for each basket, with the rule behind each.

    >>> baskets = basketry.read([["milk", "egg"], ["milk", "egg"], ["milk"]])
    >>> baskets.recommend(min_count=2, min_confidence=0.5).to_arrow()["item"].to_pylist()
    ['egg']
    """

    name: ClassVar[str] = "recommend"

    k: Annotated[int, about("How many items to give each basket.", "K", flag="-k", ge=1)] = 5
    measure: Annotated[Measure, about("The measure of a rule that scores its items.")] = "confidence"
    rules: Annotated[Any, about("Use this table of rules, or of related items, and mine none.", "TABLE")] = None
    rules_where: Annotated[str | None, about("Use the stored rules that meet this condition.", "SQL")] = None

    def check(self) -> None:
        if self.rules is None:
            if self.rules_where:
                raise InputError("--rules-where is for --rules, and there is none")
            if self.min_count is None and self.min_support is None:
                raise InputError("give --rules, or --min-confidence and one of --min-count and --min-support")
            return super().check()
        for name in sorted(self.given().keys() & Mining.fields().keys() - Question.fields().keys()):
            raise InputError(f"{flag_of(name)} is for mining: choose among stored rules with --rules-where")
        return None
