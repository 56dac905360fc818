"""Every question. Each becomes a command, a method of `Baskets` and a pipeline section."""

from basketry.counts.options import Counts
from basketry.itemsets.options import Itemsets
from basketry.options import Question
from basketry.pairs.options import Pairs
from basketry.profile.options import Profile
from basketry.recommend.options import Recommend
from basketry.rules.options import Rules
from basketry.symmetry.options import Symmetries
from basketry.top.options import Top
from basketry.transversals.options import Transversals, Verify

MAIN: tuple[type[Question], ...] = (Profile, Pairs, Itemsets, Top, Rules, Recommend, Transversals)
MORE: tuple[type[Question], ...] = (Verify, Counts, Symmetries)
QUESTIONS = {question.name: question for question in MAIN + MORE}
