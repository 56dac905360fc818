"""The Python interface for the question that is asked of a numeric table, not of baskets."""

from __future__ import annotations

import os
from typing import Any

from basketry.core.engines import open_engine
from basketry.core.io.lookup import read_whole
from basketry.core.io.named import NamedTable, implied
from basketry.core.io.options import Reading
from basketry.core.model.keywords import keywords
from basketry.core.model.options import Setup
from basketry.core.model.run import Run
from basketry.gradual_patterns import plan
from basketry.gradual_patterns.options import Gradual, Table
from basketry.result import Origin, Result


@keywords(Gradual, Table, Setup)
def gradual(table: Any, **options: Any) -> Result:
    """Find the numeric columns that rise and fall together, in a file or an Arrow, pandas, Polars or Spark table.

    >>> people = {"age": [22, 35, 51], "loans": [3, 2, 0]}
    >>> basketry.gradual(people, min_count=3).to_arrow().select(["up", "down"]).to_pylist()
    [{'up': ['age'], 'down': ['loans']}]
    """
    question = Gradual.among(options)
    result = ask(table, question, Reading.among(options), Setup.among(options), question.start())
    return result.keep() if question.timeout else result


def ask(table: Any, question: Gradual, reading: Reading, setup: Setup, run: Run) -> Result:
    engine = open_engine(implied(setup, [table]), table, [table])
    listing = NamedTable(table, engine).found(reading.format) if isinstance(table, str | os.PathLike) else None
    whole = read_whole(listing or table, reading)
    answer, decode = plan.answer(question, whole, engine, run)
    return Result(Origin(engine, listing, reading, question, setup), answer, run, decode)
