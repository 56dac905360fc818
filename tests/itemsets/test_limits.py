"""`--max-rows` and `--memory`."""

import random

import pytest

import basketry
from basketry.core.mining import memory
from basketry.itemsets import rare
from tests.itemsets.support import KINDS, SHUFFLED, found, random_weights, shop, survey, weighted
from tests.oracles.itemsets import levelwise


def hidden_block(seed):
    """A few items with most of the answers, among so many others that a sample of prefixes misses them."""
    rng = random.Random(seed)
    block = rng.sample(range(1000), 12)
    lonely = [[item] for item in range(1000) if item not in block for _ in range(rng.randint(10, 12))]
    return lonely + [[item for item in block if item != missing] for missing in block]


@pytest.mark.parametrize("kind", KINDS)
def test_a_listing_is_refused_before_its_first_row_exactly_when_it_is_too_long(kind):
    for seed in range(3):
        baskets = [hidden_block(seed), shop(seed, 300, 200, 6)][seed % 2 or kind == "rare"]
        lake = basketry.read(baskets, memory="20KB" if seed == 1 else None)
        ask = {"kind": kind, "min_count": 6 if kind in ("maximal", "rare") else 2, "min_size": 2}
        number = lake.itemsets(**ask).count()
        assert len(lake.itemsets(**ask, max_rows=number).to_arrow()) == number
        for max_rows in (number - 1, number // 9):
            with pytest.raises(basketry.InputError, match="max_rows"):
                next(lake.itemsets(**ask, max_rows=max_rows).batches())


def test_a_pipe_gets_nothing_of_a_long_listing_that_a_sample_misses(cli, tmp_path):
    lines = [*map(str, range(100, 50_000)), " ".join(map(str, range(21)))]
    (tmp_path / "in.dat").write_text("\n".join(lines))
    refused = cli("itemsets", tmp_path / "in.dat", "--kind", "all", "--min-count", 1, "--max-rows", 2_000_000)
    assert (refused.code, refused.out, "--max-rows" in refused.err) == (2, "", True)


def test_the_partitions_of_a_listing_count_together(read):
    baskets = read([[item, (item + 1) % 14] for item in range(14)] * 2, memory=SHUFFLED)
    with pytest.raises(basketry.InputError, match="more than 76 itemsets"):
        next(baskets.itemsets(kind="rare", min_count=1, max_rows=76).batches())


@pytest.mark.parametrize("room", [1, 60])
def test_rare_sets_are_the_same_when_their_maximal_sets_do_not_fit(monkeypatch, room):
    monkeypatch.setattr(rare, "_EDGE_ITEM_BYTES", 1)
    monkeypatch.setattr(memory.Room, "of_task", lambda _engine: memory.Room(room, 1))
    for seed in range(6):
        baskets, max_size = survey(seed, 60, 9), [None, 3, 4][seed % 3]
        weights = [min(weight, 3) for weight in random_weights(seed, baskets)]
        expected = {own: n for own, n in levelwise(baskets, 5, "rare", weights).items() if len(own) <= (max_size or 9)}
        result = weighted(basketry.read, baskets, weights).itemsets(kind="rare", min_count=5, max_size=max_size)
        assert found(result) == expected, seed


def test_endless_rare_sets_are_refused():
    baskets = basketry.read([random.Random(seed).sample(range(200), 100) for seed in range(400)], memory="200MB")
    with pytest.raises(basketry.InputError, match="would take days"):
        baskets.itemsets(kind="rare", min_count=5).count()
    with pytest.raises(basketry.InputError, match=r"about .* itemsets.*max_rows"):
        next(baskets.itemsets(kind="rare", min_count=5).batches())


def test_an_estimate_that_is_far_too_low_lets_nothing_through():
    rng = random.Random(0)
    block = rng.sample(range(120), 23)
    baskets = [rng.sample(range(120), rng.randint(3, 14)) for _ in range(1500)]
    baskets += [[item for item in block if item != missing] for missing in block]
    with pytest.raises(basketry.InputError, match="max_rows"):
        next(basketry.read(baskets).itemsets(min_count=1, max_rows=4_000_000).batches())
