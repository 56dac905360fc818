import random

import pytest

import basketry
from basketry.core.model.errors import InputError
from tests.transversals.cases import pairs, path, path_answers, random_edges


def test_a_huge_listing_is_refused_with_the_ways_out(cli, tmp_path):
    source = tmp_path / "pairs.dat"
    source.write_text("".join(f"{a} {b}\n" for a, b in pairs(40)))
    outcome = cli("transversals", source, "--out", tmp_path / "all.parquet")
    assert outcome.code == 2 and all(option in outcome.err for option in ("--limit", "--sample", "--count"))
    assert not (tmp_path / "all.parquet").exists()
    assert cli("transversals", source, "--count").out == f"{2**40}\n"
    assert cli("transversals", source, "--max-size", 39).rows == []
    stopped = cli("transversals", source, "--limit", 3)
    assert (stopped.code, len(stopped.rows)) == (3, 3)


def test_max_rows_sets_where_a_listing_is_refused():
    baskets = basketry.read(path(30))
    with pytest.raises(InputError, match="max_rows"):
        baskets.transversals(max_rows=100).to_arrow()
    assert len(baskets.transversals(max_rows=100_000).to_arrow()) == path_answers(30)


def test_one_row_too_many_is_refused_before_the_first(read, seeds):
    for seed in seeds[:8]:
        baskets = read(random_edges(seed, 20, random.Random(seed).randint(20, 900), 4 + seed))
        rows = len(baskets.transversals().to_arrow())
        assert len(baskets.transversals(max_rows=rows).to_arrow()) == rows
        with pytest.raises(InputError, match="max_rows"):
            next(baskets.transversals(max_rows=rows - 1).batches())


def test_a_tree_too_large_to_walk_is_counted_when_it_is_near_the_limit():
    baskets = basketry.read(random_edges(0, 34, 150, 11))
    rows = baskets.transversals(count=True).count()
    assert rows > 200_000 and len(next(baskets.transversals(max_rows=rows).batches()))
    with pytest.raises(InputError, match="max_rows"):
        next(baskets.transversals(max_rows=rows - 1).batches())


def test_no_group_is_printed_if_one_is_refused(cli, tmp_path):
    source = tmp_path / "stores.jsonl"
    rows = [(0, edge) for edge in pairs(2)] + [(1, edge) for edge in pairs(12)]
    source.write_text("".join(f'{{"store": {store}, "items": {edge}}}\n' for store, edge in rows))
    outcome = cli("transversals", source, "--by", "store", "--max-rows", 4095)
    assert (outcome.code, outcome.out) == (2, "")


def test_a_skewed_tree_with_two_billion_answers_is_refused(data):
    with pytest.raises(InputError, match="max_rows"):
        next(basketry.read(data / "fimi/connect.dat").transversals().batches())
