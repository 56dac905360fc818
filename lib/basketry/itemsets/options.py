from typing import ClassVar

from basketry.options import Threshold


class Itemsets(Threshold, frozen=True, kw_only=True):
    """Itemsets."""

    name: ClassVar[str] = "itemsets"
