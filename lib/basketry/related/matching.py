"""What every model that suggests items for carts offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from basketry.core.model.rows import Rows


class Suggestions(NamedTuple):
    """By cart and then by rank, which starts at 1."""

    carts: np.ndarray
    ranks: np.ndarray
    items: np.ndarray
    scores: np.ndarray
    reasons: np.ndarray
    """The row of the model's table that did most for each."""


class Matcher(ABC):
    """A model with the working memory of one thread."""

    FREE: ClassVar[int]
    BARRED: ClassVar[int]
    marks: np.ndarray
    """One for each item. Between carts it is `FREE`, or `BARRED` for an item that must not be suggested."""

    @abstractmethod
    def advance(self, carts: Rows, row: int) -> tuple[int, Suggestions]:
        """Answer some carts from `row` on, and give the next row. The next call may overwrite the answer."""

    def batches(self, carts: Rows) -> Iterator[Suggestions]:
        row = 0
        while row < carts.size:
            row, found = self.advance(carts, row)
            yield Suggestions(*(column.copy() for column in found))


class Model(Protocol):
    def matcher(self, k: int) -> Matcher:
        """For up to `k` suggestions a cart."""
