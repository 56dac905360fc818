"""The items that a consequent may hold: those of a list, of a table and of categories, all together."""

from functools import partial

import numpy as np
import pyarrow as pa

from basketry.core.model.dictionary import Dictionary, as_text, or_missing
from basketry.core.model.errors import InputError, suggestion
from basketry.core.model.lake import Lake
from basketry.core.model.schemas import texts
from basketry.rules.options import Mining


def predictable(options: Mining, lake: Lake) -> np.ndarray | None:
    """For each item code, whether it may stand in a consequent. None if the options choose no such items."""
    if not options.consequent_in and options.consequent_table is None and not options.consequent_category:
        return None
    return lake.once("consequents", partial(_chosen, options, lake))


def _chosen(options: Mining, lake: Lake) -> np.ndarray:
    chosen = np.zeros(len(lake.items), np.bool_)
    chosen[lake.items.codes(options.consequent_in, "--consequent-in")] = True
    if options.consequent_table is not None:
        from basketry.core.io.lookup import read_items

        chosen[read_items(options.consequent_table, lake.items, "--consequent-table")] = True
    for category in options.consequent_category:
        chosen |= _members(options, lake, *(part.strip() for part in category.split("=", 1)))
    for code in lake.items.codes(options.consequent, "--consequent"):
        if not chosen[code]:
            raise InputError(
                f"--consequent {lake.items.label(code)!r} is not among the items chosen for the right side"
            )
    return chosen


def _members(options: Mining, lake: Lake, column: str, value: str) -> np.ndarray:
    cells = as_text(_column(options, lake, column)).dictionary_encode()
    known = Dictionary(cells.dictionary, np.ones(len(cells.dictionary), np.int64))
    if (code := known.find(texts([value]))[0]) < 0:
        values = cells.dictionary.to_pylist()
        hint = suggestion(value, values) or "".join(f"; one has {own!r}" for own in values[:1])
        raise InputError(f"--consequent-category: no item of the baskets has {column} {value!r}{hint}")
    return np.asarray(or_missing(cells.indices) == code)


def _column(options: Mining, lake: Lake, name: str) -> pa.Array:
    """Each item's category."""
    from basketry.core.io.lookup import column_of, read_lookup

    tables = {"--hierarchy": lake.categories()} if lake.categories else {}
    if options.attributes is not None:
        tables = {"--attributes": read_lookup(options.attributes, lake.items, "--attributes")} | tables
    for option, table in tables.items():
        for column in sorted(table.column_names, key=lambda own: own != name):
            if column.casefold() == name.casefold():
                return column_of(table, column, option)
    if not tables:
        raise InputError("--consequent-category needs a table of categories: give --hierarchy or --attributes")
    known = [column for table in tables.values() for column in table.column_names]
    hint = suggestion(name, known) or f", only {', '.join(known)}"
    raise InputError(f"--consequent-category: there is no column {name!r}{hint}")
