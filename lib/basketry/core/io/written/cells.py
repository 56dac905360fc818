"""What all readers of text cells share."""

from collections.abc import Callable
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.io.values import clean

NO_VALUE = r"(?i)^(na|n/a|#n/a|nan|nat|null|none|<na>|\\n|\?)$"


class Spelling(NamedTuple):
    """What is known of how an input spells its numbers and dates."""

    decimal: str | None = None
    date_format: str | None = None
    semicolons: bool = False
    """Whether they part its cells, as they do where the comma is the decimal mark."""


def matches(cells: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(cells, pattern)


def without(cells: pa.Array, unwanted: pa.Array) -> pa.Array:
    """The cells, with nulls in place of some."""
    return pc.if_else(unwanted, pa.nulls(len(cells), cells.type), cells) if unwanted.true_count else cells


def filled(cells: pa.Array) -> pa.Array:
    """Cells that should be numbers or dates. There, a word such as NA is no value."""
    cells = clean(pc.utf8_trim(cells.cast(pa.string()), "\0"))
    return without(cells, matches(cells, NO_VALUE))


def first(cells: pa.Array, chosen: pa.Array) -> str:
    return str(cells.filter(chosen)[0].as_py())[:80]


def on_distinct(cells: pa.Array, read: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Read each distinct cell once."""
    encoded = cells.dictionary_encode()
    return read(filled(encoded.dictionary)).take(encoded.indices)
