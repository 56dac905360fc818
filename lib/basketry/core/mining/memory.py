"""Keeping to `--memory` where something must be held whole."""

import math
from collections.abc import Callable, Iterable
from typing import TypeVar

from basketry.core.model.engine import Engine
from basketry.core.model.errors import InputError

T = TypeVar("T")

_LEAST_ROOM = 1 << 26
"""So much is small beside Python and its libraries, whatever `--memory` is."""
_SHARES = 3
"""While the driver gathers, the tasks hold little, so it may take their memory besides that for shared arrays."""


def room(engine: Engine) -> int:
    """The bytes that a question may hold at once, with the copies that it makes."""
    return max(_SHARES * engine.shared_memory, _LEAST_ROOM)


def require(engine: Engine, needed: float, what: str, cure: str) -> None:
    """Refuse to hold more than there is room for, and name a `--memory` that would do, with a margin."""
    if needed > room(engine):
        megabytes = 1.25 * needed * max(engine.memory_limit, 8) / (_SHARES * max(engine.shared_memory, 1)) / 2**20
        size = f"{math.ceil(megabytes / 1024)}GB" if megabytes > 2048 else f"{10 * math.ceil(megabytes / 10)}MB"
        raise InputError(f"{what} would not fit in memory: give --memory {size}, or {cure}")


def gathered(engine: Engine, chunks: Iterable[T], size_of: Callable[[T], int], what: str, cure: str) -> list[T]:
    """The chunks, if there is room for them. Those past that are only measured, for the refusal."""
    held, size = [], 0
    for chunk in chunks:
        size += size_of(chunk)
        if size <= room(engine):
            held.append(chunk)
    require(engine, size, what, cure)
    return held
