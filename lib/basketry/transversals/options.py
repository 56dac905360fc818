from typing import ClassVar

from basketry.options import Question


class Transversals(Question, frozen=True, kw_only=True):
    """Transversals."""

    name: ClassVar[str] = "transversals"
