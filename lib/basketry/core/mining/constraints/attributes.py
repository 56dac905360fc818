"""What constraints may know of items: their labels, and the columns of the attribute table."""

from __future__ import annotations

import ast
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.mining.constraints.syntax import Source, quoted
from basketry.core.model.dictionary import Dictionary, or_missing
from basketry.core.model.errors import InputError, suggestion
from basketry.core.model.schemas import texts

ITEM = "item"


class Cell(str):
    """Text from the table. It is a number wherever it is used as one."""


class Column(NamedTuple):
    """Item `code` has the value `values[places[code]]`. The last value is None, for what is missing."""

    places: np.ndarray
    values: list[str | None]


class Attributes:
    def __init__(self, table: Any, items: Dictionary) -> None:
        self.items = items
        self.columns: dict[str | None, Column] = {}
        """Those that have been asked for. None stands for the item itself."""
        self._table: pa.Table | None = None
        if table is not None:
            from basketry.core.io.lookup import read_lookup

            self._table = read_lookup(table, items, "--attributes")
        self._codes: dict[Any, int] = {}

    def look_up(self, sources: list[Source]) -> None:
        """Find at once everything that might name an item, since each search passes over all the labels."""
        nodes = (node for source in sources for node in ast.walk(source.tree))
        names = list({name for node in nodes if (name := _item_name(node)) is not None})
        self._codes = dict(zip(names, self.items.find(texts(names)).tolist(), strict=True))

    def code(self, source: Source, node: ast.expr) -> int:
        """The item that a constant names."""
        name = _item_name(node)
        if name is None:
            raise source.error(node, "expected an item, such as 'milk' in quotes")
        if self._codes[name] >= 0:
            return self._codes[name]
        try:
            return int(self.items.codes([name.encode(errors="replace").decode()], "")[0])
        except InputError as error:
            raise source.error(node, str(error).removeprefix(": ")[:300]) from None

    def column(self, source: Source, node: ast.expr, name: str) -> str | None:
        """Load a column, and return its key."""
        known = self._table.column_names if self._table is not None else []
        matches = [name] if name in known else [each for each in known if each.casefold() == name.casefold()]
        key = matches[0] if len(matches) == 1 else None
        if key is None and name != ITEM:
            if self._table is None:
                raise source.error(node, f"the column {quoted(name)} needs a table: give --attributes")
            hint = suggestion(name, known) or f" (--attributes has {quoted(', '.join(known))})"
            raise source.error(node, f"unknown column {quoted(name)}{hint}")
        if key not in self.columns:
            try:
                self.columns[key] = self._load(key)
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
                raise source.error(node, f"the column {quoted(name)} holds neither numbers nor text") from None
        return key

    def _load(self, key: str | None) -> Column:
        if key is None or self._table is None:
            return Column(np.arange(len(self.items)), [*self.items.labels.cast(pa.string()).to_pylist(), None])
        from basketry.core.io.lookup import column_of

        cells = column_of(self._table, key, "--attributes")
        # Arrow spells a float in the fewest digits that identify it, which is the decimal that was meant.
        encoded = pc.utf8_trim_whitespace(cells.cast(pa.string())).dictionary_encode()
        absent = ("", "nan") if pa.types.is_floating(cells.type) else ("",)
        values = [None if text in absent else Cell(text) for text in encoded.dictionary.to_pylist()]
        return Column(or_missing(encoded.indices), [*values, None])


def _item_name(node: ast.AST) -> str | None:
    sign = ""
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        node, sign = node.operand, "-"
    value = node.value if isinstance(node, ast.Constant) else None
    if isinstance(value, str):
        return None if sign else value
    if isinstance(value, bool) or not isinstance(value, int | float) or abs(value) >= 2**64:
        return None
    return sign + str(value).removesuffix(".0")
