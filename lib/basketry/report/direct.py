"""A report straight from an input: which questions to ask of it, and at which thresholds."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from basketry.baskets import Baskets
from basketry.core.model.errors import InputError
from basketry.itemsets.options import Itemsets
from basketry.pipeline import census, runs
from basketry.questions import QUESTIONS
from basketry.report.subject import Section, Subject

Keys = dict[str, Any]

_MOST_SETS = 100_000
_LEAST_IN_A_GROUP = 5
_ASKED: dict[str, Keys] = {
    "findings": {},
    "pairs": {"top_per_item": 50},
    "related": {},
    "rules": {"min_confidence": 0.1, "min_lift": 1.0, "max_size": 3, "max_consequent": 1},
    "itemsets": {"min_size": 3},
    "profile": {"min_support": 1.0},
}
_PROBES: dict[str, Keys] = {"rules": {"kind": "all", "max_size": 3}, "itemsets": _ASKED["itemsets"]}
"""For the questions that can explode, the itemsets whose number tells whether they will."""
_WITH_THRESHOLD = ("pairs", *_PROBES)


def mine(baskets: Baskets, threshold: Keys) -> Subject:
    """Every question that this input can answer. `threshold` is the user's, or empty."""
    sections = {}
    for name, keys in _ASKED.items():
        if _can_answer(baskets, name, keys):
            chosen = (threshold or _threshold(baskets, name)) if name in _WITH_THRESHOLD else {}
            sections[name] = _section(baskets, name, keys | chosen)
    if not sections:
        raise InputError("no question of the report goes with these reading options")
    listing = baskets.source.listing
    source = listing.root.uri if listing else "a table in memory"
    return Subject(source, sections, census.take(baskets), baskets.reading.date)


def _can_answer(baskets: Baskets, name: str, keys: Keys) -> bool:
    baskets.source.check()  # What is wrong with the input itself is no reason to go on.
    try:
        baskets.check(QUESTIONS[name].parse(keys | {"min_count": 1} if name in _WITH_THRESHOLD else keys))
    except InputError:
        return False
    return True


def _threshold(baskets: Baskets, name: str) -> Keys:
    """It starts where chance meetings become rare, and doubles until the answer is of a size to be read."""
    total = max(baskets.lake.total, 1)
    count = max(2, math.isqrt(total) // (16 if name == "pairs" else 4))
    floor = min(count, _LEAST_IN_A_GROUP)
    while True:
        share = min(float(f"{count / total:.2g}"), 1.0)
        keys: Keys = {"min_count": floor, "min_support": share} if baskets.reading.by else {"min_count": count}
        if name not in _PROBES or _is_modest(baskets, _PROBES[name] | keys):
            return keys
        if count >= total:  # Many items are in every basket.
            return keys | {"limit": _MOST_SETS}
        count, floor = min(2 * count, (count + total + 1) // 2), floor + 1


def _is_modest(baskets: Baskets, keys: Keys) -> bool:
    return baskets.ask(Itemsets.parse(keys | {"limit": _MOST_SETS})).count() < _MOST_SETS


def _section(baskets: Baskets, name: str, keys: Keys) -> Section:
    began, question = time.time(), QUESTIONS[name].parse(keys)
    result, summary = baskets.ask(question).keep(), baskets.summary
    record = runs.Section(
        section=name,
        table_version=0,
        rows=result.count(),
        status=result.status,
        baskets=summary["baskets"],
        items=summary["items"],
        parameters=question.given() | {"input": baskets.reading.given()},
        details=result.details,
        stopped_by=result.stopped_by,
        seconds=time.time() - began,
    )

    def scan(columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        return (batch.select(columns) for batch in result.batches())

    return Section(record, lambda: result.schema.names, scan)
