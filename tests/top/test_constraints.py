import random

import pyarrow as pa
import pytest

import basketry
from tests.oracles.top import top
from tests.support.baskets import random_baskets
from tests.top.support import found

ITEMS = pa.table({"item": range(100), "price": [item % 10 + 0.5 for item in range(100)], "odd": [0, 1] * 50})
CONSTRAINTS = {
    "sum(price) <= 14.5": lambda items, _: sum(item % 10 + 0.5 for item in items) <= 14.5,
    "has({0}) and sum(price) > 9": lambda items, own: own[0] in items and sum(i % 10 + 0.5 for i in items) > 9,
    "not has({0}) and count(odd == 1) >= 1": lambda items, own: own[0] not in items and any(i % 2 for i in items),
    "has({0}) or has({1}) or count(odd == 1) == 0": lambda items, own: (
        {*own} & {*items} or not any(i % 2 for i in items)
    ),
}


def cases(seeds):
    for seed in seeds:
        rng, baskets = random.Random(seed), random_baskets(seed, most_items=12, most_baskets=40)
        text, test = list(CONSTRAINTS.items())[seed % len(CONSTRAINTS)]
        options = {"size": rng.randint(2, 4), "k": rng.choice([1, 4, 50])}
        expected = top(baskets, **options, keep=lambda items, test=test, own=baskets[0]: test(items, own))
        if expected:
            yield baskets, options | {"constraint": text.format(*baskets[0]), "attributes": ITEMS}, expected


def test_equals_brute_force(read, seeds):
    for baskets, options, expected in cases(seeds):
        assert found(read(baskets).top(**options)) == expected, options


def test_a_group_without_a_required_item_has_no_rows():
    stores = basketry.read({"store": [1, 1, 2], "items": [[1, 2, 9], [1, 9], [2, 3]]}, by="store")
    for more in ({}, {"sampler": "anneal"}):
        result = stores.top(size=2, require=1, constraint="sum(price) < 9", attributes=ITEMS, **more)
        assert found(result) == [((1, 2), 1)]


@pytest.mark.parametrize("more", [{"sampler": "anneal"}, {"memory": "0.01KB"}], ids=str)
def test_with_a_sampler_or_shuffled(more):
    for baskets, options, expected in cases(range(16)):
        assert found(basketry.read(baskets).top(**options, **more)) == expected, options
