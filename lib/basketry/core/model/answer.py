"""What a question's plan hands back."""

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

from basketry.core.model.dictionary import Dictionary
from basketry.core.model.engine import Chunks


@dataclass(frozen=True)
class Answer:
    """The rows of a result, not yet computed. Items are dictionary codes, in the fields of `data.schemas`.

    The caller cuts the rows at the run's limit and marks the run as stopped, so with a limit they must come in an
    order that is the same on every engine: from `Engine.search`, `Chunks.explore` or `Engine.of`.
    """

    schema: pa.Schema
    rows: Callable[[], Chunks[pa.RecordBatch]]
    count: Callable[[], int] | None = None
    """Counts the rows without building them."""
    order: tuple[tuple[str, str], ...] = ()
    """Arrow sort keys that put the best rows first, for results small enough to sort. Items break ties."""
    items: Dictionary | None = None
    """What the codes stand for, if not the lake's own items."""

    def count_rows(self) -> int:
        return self.count() if self.count else sum(self.rows().each(len).collect())
