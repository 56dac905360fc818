"""Each product's baskets and value in one group: from the run's census, or else as far as its tables tell."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from basketry.pipeline.census import Census, Group, Sales
from basketry.report.catalogue import Catalogue
from basketry.report.digest import Digest


@dataclass(frozen=True)
class Products:
    """Arrays by product number, with NaN for what is not known."""

    baskets: int | None
    value: float | None
    counts: np.ndarray
    values: np.ndarray
    complete: bool


class Counted:
    """A run's census, in the page's product numbers."""

    def __init__(self, census: Census | None, catalogue: Catalogue) -> None:
        self._catalogue, self._all_items = catalogue, bool(census and census.all_items)
        self._sales = {own.group: own for own in (census.whole, *census.groups)} if census else {}
        labels = pa.array(census.names, pa.string()) if census and census.names else None
        self._numbers = catalogue.numbers(pa.array(census.items if census else [], pa.string()), labels)

    def knows(self, group: Group) -> bool:
        return self._all_items and group in self._sales and self._sales[group].items is not None

    def products(self, group: Group, baskets: int | None, digests: Iterable[Digest]) -> Products:
        """To be called once the catalogue is whole."""
        sales, complete = self._sales.get(group) or Sales(0), self.knows(group)
        counts, values = np.full((2, len(self._catalogue)), 0.0 if complete else np.nan)
        for digest in (own for own in digests if own.group == group):
            counts[list(digest.singles)] = list(digest.singles.values())
        sold = self._numbers[sales.items or []]
        counts[sold] = sales.counts
        if sales.values is None:
            values[:] = np.nan
        else:
            values[sold] = sales.values
        return Products(baskets, sales.value, counts, values, complete)
