from typing import ClassVar

from basketry.options import Question


class Top(Question, frozen=True, kw_only=True):
    """Top."""

    name: ClassVar[str] = "top"
