from __future__ import annotations

from typing import Annotated, ClassVar, Literal

from basketry.core.model.errors import InputError
from basketry.core.model.options import Question, about

Model = Literal["ease", "cosine", "confidence", "lift"]


class Related(Question, frozen=True, kw_only=True):
    """List each item's best companions, for a shop to load.

    >>> baskets = basketry.read([["tea", "milk"], ["tea", "milk"], ["tea", "jam"]])
    >>> baskets.related(k=1).to_arrow().select(["item", "related"]).to_pylist()
    [{'item': 'jam', 'related': 'tea'}, {'item': 'milk', 'related': 'tea'}, {'item': 'tea', 'related': 'milk'}]
    """

    name: ClassVar[str] = "related"

    k: Annotated[int, about("How many companions to give each item.", "K", flag="-k", ge=1)] = 10
    model: Annotated[Model, about("What scores a companion. The default predicts best.")] = "ease"
    min_count: Annotated[int, about("Leave out companions that share fewer than N baskets.", "N", ge=1)] = 1
    penalty: Annotated[
        float | None, about("How far ease shrinks its weights.  [default: tuned]", "F", gt=0, le=10**12)
    ] = None
    blend: Annotated[
        float | None, about("The share of confidence in the scores of ease.  [default: tuned]", "F", ge=0, le=1)
    ] = None

    def check(self) -> None:
        for name in ("penalty", "blend"):
            if getattr(self, name) is not None and self.model != "ease":
                raise InputError(f"--{name} is for --model ease, not {self.model}")
