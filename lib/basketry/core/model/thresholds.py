"""What it means to meet a threshold."""

import math
from fractions import Fraction
from typing import Annotated

from basketry.core.model.errors import InputError
from basketry.core.model.options import Question, Share, about


def least_ratio(share: Share) -> Fraction:
    """A ratio of counts meets a threshold exactly when it is at least this.

    A Fraction is exact. A float is met by every ratio that rounds to it or above, so 5 of 6 meets `5 / 6`.
    """
    if not isinstance(share, float):
        return Fraction(share)
    halfway = (Fraction(share) + Fraction(math.nextafter(share, 0))) / 2
    # If that rounds down it is left out, by a step too short to pass any ratio of products of two counts.
    return halfway if float(halfway) == share else halfway + Fraction(1, halfway.denominator << 128)


def least_count(share: Share, total: int) -> int:
    """The least count whose share of the total meets a threshold."""
    return math.ceil(least_ratio(share) * total)


class Threshold(Question, frozen=True, kw_only=True):
    """A question about what is frequent."""

    min_count: Annotated[int | None, about("Keep what is in at least N baskets.", "N", ge=1)] = None
    min_support: Annotated[Share | None, about("Keep what is in at least this share of baskets.", "F", gt=0, le=1)] = (
        None
    )

    def check(self) -> None:
        if self.min_count is None and self.min_support is None:
            raise InputError("give at least one of --min-count and --min-support")

    def threshold(self, total: int) -> int:
        """The least count that qualifies among `total` baskets. Of two thresholds, the higher holds."""
        return max(self.min_count or 1, least_count(self.min_support or 0.0, total))
