"""Reading a list of sets that someone gives us to examine."""

import os
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.data.lake import Lake
from basketry.data.locations import list_input
from basketry.data.options import Reading
from basketry.data.rows import Rows
from basketry.data.source import Source
from basketry.engines import is_spark_frame
from basketry.engines.base import Parts
from basketry.engines.local import LocalEngine
from basketry.errors import InputError


def read_sets(source: Any, option: str) -> Lake:
    """The sets as baskets, in their order: a result of ours in any form, a table's only list column, or lines."""
    engine = LocalEngine(threads=1)
    source = source.toArrow() if is_spark_frame(source) else source
    source = pa.table(source) if hasattr(source, "stopped_by") else source
    try:
        kind = list_input(os.fspath(source), None).format if isinstance(source, str | os.PathLike) else None
        named = None
        with suppress(InputError):
            named = None if kind == "dat" else Source(engine, source, Reading(items="items"))
        return (named or Source(engine, source, Reading(lines=kind == "csv"))).load()
    except InputError as error:
        raise InputError(f"{option}: {error}") from error


def all_rows(sets: Lake) -> Parts[Rows]:
    """Every set, empty ones too, in the codes of its own dictionary."""
    return sets.rows(np.arange(len(sets.items)), min_length=0)
