"""Every question. Each becomes a command, a method of `Baskets` and a pipeline section."""

from basketry.counts.options import Counts
from basketry.itemsets.options import Itemsets
from basketry.options import Question
from basketry.pairs.options import Pairs
from basketry.top.options import Top
from basketry.transversals.options import Transversals

MAIN: tuple[type[Question], ...] = (Pairs, Itemsets, Top, Transversals)
MORE: tuple[type[Question], ...] = (Counts,)
QUESTIONS = {question.name: question for question in MAIN + MORE}
