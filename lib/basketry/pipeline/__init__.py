"""Pipelines. `basketry` imports this module at once, so it loads nothing heavy."""

from __future__ import annotations

import os
from datetime import date as Date
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import pyarrow as pa


def run(
    conf: str | os.PathLike[str],
    *,
    date: Date | str | None = None,
    from_date: Date | str | None = None,
    to_date: Date | str | None = None,
    force: bool = False,
    dry_run: bool = False,
    seed: int | None = None,
    engine: Literal["local", "spark"] | None = None,
    master: str | None = None,
    threads: int | None = None,
    memory: str | None = None,
) -> pa.Table:
    """Answer every section of a pipeline file into tables, and return a row for each date and section.

    >>> basketry.run("shop.toml", date="2026-01-28").select(["section", "status", "rows"]).to_pylist()
    [{'section': 'pairs', 'status': 'complete', 'rows': 1}]

    Args:
        conf: The pipeline file.
        date: The run's date, where the window ends. By default today, in UTC.
        from_date: Run each unfinished date from this one on.
        to_date: The last date of that range.
        force: Also run the dates and sections that are finished.
        dry_run: Only check the file, the input's columns and the output. Read no rows, and return none.
        seed: The seed of sections that name none.
        engine: Where to run. This and the next three take the place of the file's own keys.
        master: Spark master, or a Spark Connect sc:// address.
        threads: Worker threads.
        memory: Memory to keep to, such as 2GB; on Spark, for each task.
    """
    given = dict(locals())
    from basketry.pipeline.dates import Listener, run_file

    return run_file(os.fspath(conf), given, Listener())
