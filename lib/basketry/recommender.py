"""Suggestions for one cart at a time, in the process that serves a shop."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.core.model import grouping, schemas
from basketry.core.model.dictionary import as_text
from basketry.core.model.errors import InputError
from basketry.core.model.rows import Rows
from basketry.core.model.spelling import public
from basketry.recommend.loading import Shelf, load
from basketry.related.matching import Matcher
from basketry.rules.options import Measure

_ANY_GROUP: Any = ...
_KEPT_MATCHERS = 8


class Recommender:
    """A table of `related` or of `rules`, loaded to answer carts. Threads may share it, and it starts no JVM.

    >>> baskets = basketry.read([["tea", "milk"], ["tea", "milk"], ["tea", "jam"], ["tea"]])
    >>> model = basketry.Recommender(baskets.related(model="confidence"))
    >>> model.suggest(["tea"], k=2)
    [('milk', 0.5), ('jam', 0.25)]

    Args:
        table: A result, a data frame, or the path of a file or a table. Of a pipeline's, the last finished date.
        where: Load the rows that meet this condition in SQL.
        measure: The measure of a rule that scores its items.
    """

    @public
    def __init__(self, table: Any, *, where: str | None = None, measure: Measure = "confidence") -> None:
        self._by, shelves = load(table, where, measure)
        self._groups = {group: _Answerer(shelf) for group, shelf in shelves.items()}
        self._asked_for: dict[Any, _Answerer] = {}
        for answerer in list(self._groups.values())[:1]:  # So that no customer waits for the kernels to load.
            answerer.suggest([], 1, ())

    def suggest(
        self, cart: Iterable[Any], k: int = 5, *, exclude: Iterable[Any] | None = None, group: Any = _ANY_GROUP
    ) -> list[tuple[Any, float]]:
        """Up to `k` items with their scores, best first. None is in the cart or in `exclude`.

        Where the table has nothing for the cart, they are the best sellers, each with a score of 0. A table that was
        made with `by` needs the cart's `group`: a value, or a tuple for several columns.
        """
        if isinstance(k, bool) or not isinstance(k, int | np.integer) or k < 1:
            raise InputError(f"k must be a whole number from 1 up, not {k!r}")
        exclude = () if exclude is None else exclude
        for name, items in (("cart", cart), ("exclude", exclude)):
            if isinstance(items, str | bytes) or not hasattr(items, "__iter__"):
                raise InputError(f"{name} must be a list of items, such as [{'tea' if items is None else items!r}]")
        answerer = self._answerer(group)
        return answerer.suggest(cart, int(k), exclude) if answerer else []

    def _answerer(self, group: Any) -> _Answerer | None:
        if group is _ANY_GROUP or not self._by:
            if len(self._groups) > 1:
                raise InputError(f"the table has rows for each {', '.join(map(repr, self._by))}: give group=")
            return next(iter(self._groups.values()), None)
        values = tuple(group) if isinstance(group, tuple | list) else (group,)
        try:
            if answerer := self._asked_for.get(values):
                return answerer
        except TypeError:
            raise InputError(f"group must be a value or a tuple of values, not {group!r}") from None
        if len(values) != len(self._by):
            raise InputError(f"group needs a value for each of {', '.join(map(repr, self._by))}, not {group!r}")
        if answerer := self._groups.get(grouping.texts_of(values)):
            self._asked_for[values] = answerer
        return answerer

    def __repr__(self) -> str:
        rows = sum(answerer.shelf.rows for answerer in self._groups.values())
        return f"<basketry recommender: {rows:,} rows{f' in {len(self._groups):,} groups' * bool(self._by)}>"


class _Answerer:
    """For one group. Only its matchers change, and each thread has its own."""

    def __init__(self, shelf: Shelf) -> None:
        self.shelf, self._threads = shelf, threading.local()
        self._labels = shelf.labels.to_pylist()
        spelt = shelf.labels.cast(pa.string()).to_pylist()
        self._codes = {label: code for labels in (spelt, self._labels) for code, label in enumerate(labels)}
        self._weight = np.ones(1, np.int64)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Answerer, (self.shelf,)

    def suggest(self, cart: Iterable[Any], k: int, exclude: Iterable[Any]) -> list[tuple[Any, float]]:
        held, barred = sorted(self._known(cart)), list(self._known(exclude))
        rows = Rows(np.array([0, len(held)], np.int64), np.array(held, np.int32), self._weight)
        # While they are in use they are not kept, so an interrupted call cannot leave its marks to the next.
        kept: dict[int, list[Matcher]] = vars(self._threads).setdefault("matchers", {})
        matchers = kept.pop(k, None) or [model.matcher(k) for model in self.shelf.advisor]
        for matcher in matchers:
            if barred:
                matcher.marks[barred] = matcher.BARRED
            found = matcher.advance(rows, 0)[1]
            if barred:
                matcher.marks[barred] = matcher.FREE
            if len(found.items):
                break
        answer = list(zip(map(self._labels.__getitem__, found.items.tolist()), found.scores.tolist(), strict=True))
        if len(kept) >= _KEPT_MATCHERS:
            del kept[next(iter(kept))]
        kept[k] = matchers
        return answer

    def _known(self, items: Iterable[Any]) -> set[int]:
        """Items match by their text too, since a CSV file keeps no types and a web request has none."""
        codes, found = self._codes, set()
        for item in items:
            try:
                code = codes.get(item)
            except TypeError:
                raise InputError(f"an item must be text, a number or a date, not {item!r}") from None
            if code is None and item is not None:
                code = codes.get(_spelt(item))
            if code is not None:
                found.add(code)
        return found


def _spelt(item: Any) -> str:
    """As the baskets' reader would have stored it."""
    text = str(int(item) if isinstance(item, float) and item.is_integer() else item)
    return text.strip() if text.isascii() else str(as_text(schemas.texts([text]))[0].as_py())
