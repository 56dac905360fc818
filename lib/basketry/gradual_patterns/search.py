"""Depth-first search over patterns. A pattern is extended only by the items that extended its parent."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from basketry.core.model.engine import Split
from basketry.gradual_patterns.chains import Climber, Trail

Pattern = tuple[int, ...]


class Request(NamedTuple):
    ranks: np.ndarray
    min_count: int
    max_size: int


class Task(NamedTuple):
    """A pattern, and its extensions by `items`. Its first item goes up, which rules out its mirror image."""

    pattern: Pattern
    items: Pattern


def patterns(
    request: Request, task: Task, should_split: Callable[[], bool]
) -> Iterator[tuple[Pattern, int] | Split | None]:
    """The frequent patterns with their counts."""
    climber = Climber(request.ranks, request.min_count)
    count, back = yield from climber.climb(_array(task.pattern), Trail.along(request.ranks, task.pattern[0]))
    waiting = [(task, count, back)] if count else []
    while waiting:
        if len(waiting) > 1 and should_split():
            yield Split([waiting.pop(0)[0]])
        (pattern, items), count, back = waiting.pop()
        yield pattern, count
        if not items or len(pattern) == request.max_size:
            continue
        _, trail = yield from climber.climb(_array(pattern) ^ 1, back)
        frequent = {}
        for item in items:
            count, back = yield from climber.climb(_array((*pattern, item)), trail)
            if count:
                frequent[item] = count, back
            yield None
        for item in reversed(frequent):
            later = tuple(other for other in frequent if other // 2 > item // 2)
            waiting.append((Task((*pattern, item), later), *frequent[item]))


def _array(pattern: Pattern) -> np.ndarray:
    return np.array(pattern, np.int32)
