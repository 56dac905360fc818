"""The `itemsets` question: which of its variants answers."""

from basketry.core.model.answer import Answer
from basketry.core.model.errors import InputError
from basketry.core.model.lake import Lake
from basketry.core.model.run import Run
from basketry.itemsets import direct
from basketry.itemsets.options import Itemsets


def answer(options: Itemsets, lake: Lake, run: Run) -> Answer:
    if options.by_value:
        from basketry.itemsets.utility import plan as utility

        return utility.answer(options, lake, run)
    if lake.uncertain:
        from basketry.itemsets.uncertain import plan as uncertain

        _check_uncertain(options)
        return uncertain.answer(options, lake, run)
    if options.uses_symmetry:
        from basketry.itemsets.symmetry import plan as symmetric

        return symmetric.answer(options, lake, run)
    return direct.answer(options, lake, run)


def _check_uncertain(options: Itemsets) -> None:
    if options.kind in ("generators", "rare"):
        raise InputError(f"--probability finds closed, maximal or all sets, not --kind {options.kind}")
    if options.top is not None or options.uses_sat or options.uses_symmetry:
        raise InputError("--probability does not go with --top, a SAT solver, --break-symmetry or --expand")
