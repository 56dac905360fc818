from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, ClassVar

from basketry.core.model.errors import InputError
from basketry.core.model.options import Question, Share, about
from basketry.core.model.thresholds import Threshold

if TYPE_CHECKING:
    import pyarrow as pa

    from basketry.core.model.options import Panel

_USUAL_SUPPORTS = (0.5, 0.2, 0.05, 0.01, 0.002, 0.0005, 0.0001)
_MOST_THRESHOLDS = 100


class Profile(Question, frozen=True, kw_only=True):
    """Describe the baskets, and say how many itemsets a few thresholds would give.

    >>> baskets = basketry.read([["milk", "egg"], ["milk", "egg", "tea"], ["tea"]])
    >>> baskets.profile(min_count=2).status
    'complete'
    """

    name: ClassVar[str] = "profile"

    top: Annotated[int, about("How many of the commonest items to give.", "K", ge=0)] = 12
    min_count: Annotated[tuple[int, ...], about("Try this threshold. May be repeated.", "N")] = ()
    min_support: Annotated[tuple[Share, ...], about("Try this share of the baskets. May be repeated.", "F")] = ()

    def check(self) -> None:
        if len(self._asked()) > _MOST_THRESHOLDS:
            raise InputError(f"profile tries at most {_MOST_THRESHOLDS} thresholds")

    def thresholds(self, total: int, commonest: int) -> list[int]:
        """Counts, highest first. Of the usual ones, those that keep no item or keep every set tell nothing."""
        if asked := self._asked():
            return sorted({threshold.threshold(total) for threshold in asked}, reverse=True)
        usual = {max(2, Threshold(min_support=share).threshold(total)) for share in _USUAL_SUPPORTS}
        return sorted((count for count in usual if count <= commonest), reverse=True)

    def _asked(self) -> list[Threshold]:
        return [Threshold.parse({name: n}) for name in ("min_count", "min_support") for n in getattr(self, name)]

    @staticmethod
    def panels(rows: pa.Table) -> list[Panel]:
        from basketry.profile.panels import panels

        return panels(rows)
