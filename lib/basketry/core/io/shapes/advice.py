"""The options that a table of unclear shape probably needs."""

import re
import shlex

import pyarrow as pa

from basketry.core.io.columns import list_paths
from basketry.core.io.formats.headings import items_option, numbered_columns
from basketry.core.io.formats.table import Table

_BASKET = re.compile(r"basket|trans|txn|invoice|order|receipt|cart|bill|ticket|member|customer|user|session|^t?id$")
_ITEM = re.compile("item|product|sku|stock|article")


def likely_options(table: Table) -> str:
    names = [field.name for field in table.schema if not pa.types.is_nested(field.type)]
    if table.one_object:
        return (
            "a file with a row on each line, as pandas writes with orient='records': this one is a single JSON object"
        )
    if paths := [path for field in table.schema for path in list_paths(field.name, field.type)]:
        return f"--items {shlex.quote(max(paths, key=lambda path: bool(_ITEM.search(path.lower().split('.')[-1]))))}"
    if columns := numbered_columns(names):
        flags = " (and add --one-hot if each of those columns is an item)"
        return items_option(columns) + flags
    if table.ragged:
        return "--lines"
    basket = next((name for name in names if _BASKET.search(name.lower())), None)
    items = [name for name in names if _ITEM.search(name.lower()) and name != basket]
    if items and re.search("(s|list)$", items[0].lower()):
        return f"--items {shlex.quote(items[0])}"
    if basket and len(items) == 1:
        return f"--basket {shlex.quote(basket)} --item {shlex.quote(items[0])}"
    return (
        "--basket COLUMN --item COLUMN for a row per item; --items with the columns that hold a basket's items; "
        "--one-hot or --categorical; or --lines if the file has no header"
    )
