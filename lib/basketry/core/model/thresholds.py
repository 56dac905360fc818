"""What it means to meet a threshold."""

import math
from fractions import Fraction
from typing import Annotated

from basketry.core.model.errors import InputError
from basketry.core.model.options import Question, Share, about


def exact(number: Share) -> Fraction:
    """The decimal that was typed, not the binary float nearest to it."""
    return Fraction(str(number))


class Threshold(Question, frozen=True, kw_only=True):
    """A question about what is frequent."""

    min_count: Annotated[int | None, about("Keep what is in at least N baskets.", "N", ge=1)] = None
    min_support: Annotated[Share | None, about("Keep what is in at least this share of baskets.", "F", gt=0, le=1)] = (
        None
    )

    def check(self) -> None:
        if (self.min_count is None) == (self.min_support is None):
            raise InputError("give one of --min-count and --min-support")

    def threshold(self, total: int) -> int:
        """The least count that qualifies among `total` baskets."""
        return self.min_count or max(1, math.ceil(exact(self.min_support or 0) * total))
