"""Keeping to `--max-rows`. A listing is refused before its first row leaves, or not at all."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from basketry.core.model.engine import Chunks
from basketry.core.model.errors import InputError

T = TypeVar("T")

FEW_ROWS = 1 << 20
"""So many rows are found in a moment, so no estimate need decide about them."""


def held_back(chunks: Chunks[T], size_of: Callable[[T], int], max_rows: int, refusal: InputError) -> Chunks[T]:
    """The chunks of a listing whose length is in doubt. They are computed and stored now, and refused if too long."""
    kept = capped(chunks, size_of, max_rows, refusal).keep()
    if sum(kept.map(lambda own: [sum(map(size_of, own))]).collect()) > max_rows:
        raise refusal
    return kept


def capped(chunks: Chunks[T], size_of: Callable[[T], int], max_rows: int, refusal: InputError) -> Chunks[T]:
    """The chunks, to be read once. They are refused as soon as one process has seen too many rows."""

    def refuse() -> None:
        raise refusal

    return once_past(chunks, size_of, max_rows, refuse)


def once_past(chunks: Chunks[T], size_of: Callable[[T], int], rows: int, check: Callable[[], None]) -> Chunks[T]:
    """The chunks, to be read once. `check` is called when one process has seen more than so many rows."""
    seen = [0]  # Threads share it, and other processes count for themselves. So it is never too high.

    def counted(own: Iterator[T]) -> Iterator[T]:
        for chunk in own:
            size = size_of(chunk)
            before, seen[0] = seen[0], seen[0] + size
            if before <= rows < before + size:
                check()
            yield chunk

    return chunks.map(counted)
