"""Keeping to `--memory` where something must be held whole."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from basketry.core.model.engine import Engine
from basketry.core.model.errors import InputError

T = TypeVar("T")

LEAST_ROOM = 1 << 26
"""So much is small beside Python and its libraries, whatever `--memory` is."""
_MARGIN = 1.25
_RANKING_COPIES = 12
"""New rows wait beside the best, sorting copies both, and tasks keep rankings of their own."""


class Room(NamedTuple):
    """The bytes that may be held at once, copies included, and the share of `--memory` that they are."""

    size: int
    share: float

    @staticmethod
    def of(engine: Engine) -> "Room":
        """For a whole question. While it gathers, the tasks hold little, so it may take their memory too."""
        return Room._within(engine, max(3 * engine.shared_memory, 3 * engine.memory // 4))

    @staticmethod
    def of_task(engine: Engine) -> "Room":
        return Room._within(engine, engine.memory)

    @staticmethod
    def _within(engine: Engine, size: int) -> "Room":
        return Room(max(size, LEAST_ROOM), max(size, 1) / max(engine.memory_limit, 1))

    def require(self, needed: float, what: str, cure: str) -> None:
        """Refuse to hold more than there is room for, and name a `--memory` that would do."""
        if needed <= self.size:
            return
        if needed > 2**42:
            raise InputError(f"{what} would take terabytes of memory: {cure}")
        megabytes = _MARGIN * needed / self.share / 2**20
        size = f"{math.ceil(megabytes / 1024)}GB" if megabytes > 2048 else f"{10 * math.ceil(megabytes / 10)}MB"
        raise InputError(f"{what} would not fit in memory: give --memory {size}, or {cure}")

    def require_best(self, wanted: int, held: int, nbytes: int, flag: str) -> None:
        """For a search that keeps its `wanted` best rows, and so far holds some in so many bytes."""
        each = _RANKING_COPIES * nbytes / max(held, 1)
        if min(held, wanted) * each > self.size:
            self.require(wanted * each, f"the best {wanted:,} rows", f"lower {flag}")

    def gathered(self, chunks: Iterable[T], size_of: Callable[[T], int], what: str, cure: str) -> list[T]:
        """The chunks, if there is room for them. Those past that are only measured, for the refusal."""
        held, size = [], 0
        for chunk in chunks:
            size += size_of(chunk)
            if size <= self.size:
                held.append(chunk)
        self.require(size, what, cure)
        return held
