"""The options that a table of unclear shape probably needs."""

import re
import shlex

import pyarrow as pa

from basketry.core.io.formats.headings import items_option, numbered_columns
from basketry.core.io.formats.table import Table
from basketry.core.io.values import is_list

_BASKET = re.compile(r"basket|trans|txn|invoice|order|receipt|cart|bill|ticket|member|customer|user|session|^t?id$")
_ITEM = re.compile("item|product|sku|stock|article")


def list_paths(name: str, kind: pa.DataType, in_list: bool = False) -> list[str]:
    """The ways from a column to lists of plain values, such as `lines.sku`."""
    if is_list(kind) and not in_list:
        return list_paths(name, kind.value_type, True)
    if pa.types.is_struct(kind):
        return [path for field in kind for path in list_paths(f"{name}.{field.name}", field.type, in_list)]
    return [name] if in_list and not pa.types.is_nested(kind) else []


def likely_options(table: Table) -> str:
    names = table.schema.names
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
