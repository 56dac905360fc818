"""A table of either kind, brought into this process and made ready to answer carts."""

import re
from collections import Counter
from typing import Any, NamedTuple, get_args

import numpy as np
import pyarrow as pa

from basketry.core.engines.local.engine import LocalEngine
from basketry.core.io.formats.table import Table
from basketry.core.io.values import is_list, plain_type
from basketry.core.model import schemas
from basketry.core.model.dictionary import Dictionary
from basketry.core.model.errors import InputError
from basketry.core.model.lake import Lake
from basketry.recommend.companions import open_either
from basketry.recommend.models import Advisor, Kind
from basketry.recommend.stored import SIDES, possible_groups, read_grouped
from basketry.rules.options import Measure

_KEYWORDS = {"--rules-where": "where", "--rules": "the table"}


class Shelf(NamedTuple):
    """One group's model, over codes that are places in `labels`."""

    labels: pa.Array
    advisor: Advisor
    rows: int


def load(source: Any, where: str | None, measure: str) -> tuple[list[str], dict[tuple[str | None, ...], Shelf]]:
    """The columns of the table's groups, and each group's model by their text."""
    if measure not in get_args(Measure):
        raise InputError(f"--measure must be one of {', '.join(get_args(Measure))}, not {measure!r}")
    try:
        kind, table, where = open_either(source, where, measure, _no_baskets(pa.string(), []))
        if table is None:
            return [], {}
        lake = _no_baskets(_item_type(table), possible_groups(table))
        grouped = read_grouped(table, where, kind.schema, kind.measure, lake)
    except InputError as error:
        message = re.sub(r"--rules(-where)?\b", lambda flag: _KEYWORDS[flag[0]], error.flagged)
        raise InputError(message) from error
    groups = grouped.own if grouped.by else {(): grouped.shared}
    held = {group: pa.concat_batches(batches) for group, batches in groups.items() if batches}
    return grouped.by, {group: _shelf(kind, rules, grouped.items.labels) for group, rules in held.items() if len(rules)}


def _no_baskets(item_type: pa.DataType, by: list[str]) -> Lake:
    engine, items = LocalEngine(), Dictionary(pa.nulls(0, item_type), np.empty(0, np.int64))
    return Lake(engine, engine.of([]), items, Counter(), within=dict.fromkeys(by))


def _item_type(table: Table) -> pa.DataType:
    """That of the table's lists. Lists that are written as text hold text."""
    kinds = [field.type.value_type for field in table.schema if is_list(field.type)]
    return next((plain_type(kind) for kind in kinds if kind != pa.null() and not pa.types.is_nested(kind)), pa.string())


def _shelf(kind: Kind, rules: pa.RecordBatch, labels: pa.Array) -> Shelf:
    """Over the items that these rules name, so that many small groups take little memory."""
    sides, named = [schemas.flat(rules[side]) for side in SIDES], np.zeros(len(labels), bool)
    for _, items in sides:
        named[items] = True
    codes = np.cumsum(named, dtype=np.int32) - np.int32(1)
    lists = (schemas.lists(offsets, codes[items]) for offsets, items in sides)
    rules = schemas.batch(kind.schema, *lists, *rules.columns[len(SIDES) :])
    own = labels.take(schemas.array(np.flatnonzero(named)))
    return Shelf(own, Advisor.of(kind, rules, len(own)), len(rules))
