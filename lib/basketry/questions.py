"""Every question. Each becomes a command, a method of `Baskets` and a pipeline section."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from basketry.compare.options import Compare
from basketry.core.model.options import Question
from basketry.counts.options import Counts
from basketry.evaluate.options import Evaluate
from basketry.findings.options import Findings
from basketry.itemsets.options import Itemsets
from basketry.itemsets.symmetry.options import Symmetries
from basketry.pairs.options import Pairs
from basketry.profile.options import Profile
from basketry.recommend.options import Recommend
from basketry.related.options import Related
from basketry.rules.options import Rules
from basketry.top.options import Top
from basketry.transversals.options import Transversals, Verify

if TYPE_CHECKING:
    from basketry.core.model.answer import Answer
    from basketry.core.model.lake import Lake
    from basketry.core.model.run import Run

MAIN: dict[type[Question], str] = {
    Profile: "profile.plan",
    Findings: "findings.plan",
    Compare: "compare.plan",
    Pairs: "pairs.plan",
    Itemsets: "itemsets.plan",
    Top: "top.plan",
    Rules: "rules.plan",
    Related: "related.plan",
    Recommend: "recommend.plan",
    Evaluate: "evaluate.plan",
    Transversals: "transversals.plan",
}
"""Each question's options, and the module whose `answer` plans it. Plans load kernels, so they are imported on use."""

MORE: dict[type[Question], str] = {
    Verify: "transversals.verify",
    Counts: "counts.plan",
    Symmetries: "itemsets.symmetry.listing",
}
QUESTIONS = {question.name: question for question in MAIN | MORE}


def answer(question: Question, lake: Lake, run: Run) -> Answer:
    """Check the options against the data, and plan the work."""
    planned: Answer = import_module(f"basketry.{(MAIN | MORE)[type(question)]}").answer(question, lake, run)
    if lake.value_scale is None or not question.valued or "value" in planned.schema.names:
        return planned
    from basketry.core.mining.worth import with_values

    return with_values(planned, question.valued, lake, run)
