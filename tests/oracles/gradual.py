"""Gradual patterns by their definition."""

from functools import cache
from itertools import product


def longest_chain(rows, up, down):
    rows = [row for row in rows if all(row[name] is not None for name in (*up, *down))]

    def precedes(low, high):
        return all(low[name] < high[name] for name in up) and all(low[name] > high[name] for name in down)

    @cache
    def starting_at(place):
        return 1 + max((starting_at(k) for k, row in enumerate(rows) if precedes(rows[place], row)), default=0)

    return max(map(starting_at, range(len(rows))), default=0)


def patterns(rows, min_count, min_size=2):
    """The count of each frequent (up, down) whose first column goes up."""
    names, found = sorted(rows[0]), {}
    for signs in product((0, 1, -1), repeat=len(names)):
        used = [sign for sign in signs if sign]
        if len(used) >= min_size and used[0] == 1:
            up, down = (tuple(name for name, own in zip(names, signs, strict=True) if own == sign) for sign in (1, -1))
            found[up, down] = longest_chain(rows, up, down)
    return {pattern: count for pattern, count in found.items() if count >= min_count}
