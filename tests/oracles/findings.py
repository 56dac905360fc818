"""What a finding must satisfy, by trying every split. Baskets are (set, weight, size)."""

import math
from itertools import combinations

from tests.oracles.significance import band, by_band, expected, log_tail, tables


def splits(items):
    first, *others = items
    parts = (part for size in range(1, len(items)) for part in combinations(others, size))
    return [(part, [first, *(item for item in others if item not in part)]) for part in parts]


def count(baskets, items):
    return sum(by_band(baskets, items).values())


def best_expected(baskets, items):
    return max(expected(baskets, *split) for split in splits(items))


def log_corrected(baskets, items, width):
    """The exact p-value of the weakest split, times the set's part in the correction for `width` items."""
    log_p = max(log_tail(count(baskets, items), tables(baskets, *split)) for split in splits(items))
    return log_p + math.log(math.comb(width, len(items)) * 2 ** (len(items) - 1))


def avoided(baskets, items):
    """For each pair of the items, the count that it should have if they did not avoid each other."""
    totals = {first: total for first, total in by_band(baskets, ()).items() if first > 1}
    counts = {item: by_band(baskets, [item]) for item in items}
    rare, hajek = ({(a, b): 0 for a in items for b in items if a != b} for _ in range(2))
    for size, total in totals.items():
        shares = {item: counts[item][size] / total for item in items}
        variances = {item: share * (1 - share) for item, share in shares.items()}
        largest = max(variances.values())
        freedom = max(size - sum(share**2 for share in shares.values()) - largest, largest, 1e-300)
        for a, b in rare:
            rare[a, b] += total * shares[a] * shares[b] * (size - 1) / size
            hajek[a, b] += total * (shares[a] * shares[b] - variances[a] * variances[b] / freedom)
    chance = {pair: max(min(rare[pair], hajek[pair]), 0) for pair in rare}

    def room(a):
        met = [(count(baskets, [a, b]), chance[a, b]) for b in items if b != a and chance[a, b]]
        partners = [(both, mean) for both, mean in met if both - mean > 3 * math.sqrt(mean + 1)]
        places = sum(weight * (band(size) - 1) for basket, weight, size in baskets if a in basket)
        others = max(places - sum(mean for _, mean in partners), 1)
        return max(1 - sum(both - mean for both, mean in partners) / others, 0)

    rooms = {item: room(item) for item in items}
    return {(a, b): mean * rooms[a] * rooms[b] for (a, b), mean in chance.items()}
