import random
import statistics
import sys
from collections import Counter

import pyarrow as pa
import pytest

import basketry
from basketry.core.io.display import text_panels
from tests.oracles.itemsets import itemsets
from tests.support.baskets import baskets_of, known_answers, random_baskets


def profile_of(baskets, **options):
    (row,) = baskets.profile(**options).to_arrow().to_pylist()
    return row


def expected(baskets, thresholds, top=12):
    sizes, items = sorted(map(len, baskets)), Counter(item for basket in baskets for item in basket)
    commonest = sorted(items, key=lambda item: (-items[item], item))[:top]
    return {
        "baskets": len(baskets),
        "items": len(items),
        "entries": sum(sizes),
        "empty": sizes.count(0),
        "mean_size": sum(sizes) / len(sizes),
        "median_size": statistics.median_low(sizes),
        "max_size": max(sizes),
        "sizes": list(Counter(sizes)),
        "size_counts": list(Counter(sizes).values()),
        "commonest": commonest,
        "commonest_counts": [items[item] for item in commonest],
        "min_counts": thresholds,
        "frequent_items": [sum(count >= least for count in items.values()) for least in thresholds],
        **{f"{kind}_itemsets": [len(itemsets(baskets, n, kind)) for n in thresholds] for kind in ("closed", "all")},
        **{f"{kind}_exact": [True] * len(thresholds) for kind in ("closed", "all")},
    }


def test_equals_brute_force(read, seeds):
    for seed in seeds:
        baskets = random_baskets(seed)
        assert profile_of(read(baskets), min_count=[1, 99, 4], top=3) == expected(baskets, [99, 4, 1], 3)


def test_groups_have_their_own_weighted_totals(read):
    table = {"items": baskets_of("ab abc c cd"), "times": [3, 1, 2, 5], "store": list("nnns")}
    result = read(table, weight="times", by="store").profile(min_support=0.5)
    assert result.to_arrow().to_pylist() == [
        {"store": "n"} | expected(baskets_of("ab*3 abc c*2"), [3]),
        {"store": "s"} | expected(baskets_of("cd*5"), [3]),
    ]
    assert " ".join(text_panels(result.panels(20)).splitlines()[2].split()) == "s 5 2 10 0 2 2 2 c, d"


def test_dense_baskets_are_estimated_alike_in_any_order(read):
    rng = random.Random(0)
    baskets = [rng.sample(range(50), 30) for _ in range(500)]
    row = profile_of(read(baskets[::-1]), min_count=[15])
    assert row == profile_of(basketry.read(baskets), min_count=[15])
    counted = basketry.read(baskets).itemsets(min_count=15, count=True).count()
    assert row["closed_exact"] == [False]
    assert counted / 2 < row["closed_itemsets"][0] < counted * 2


def test_a_lake_larger_than_memory():
    baskets = random_baskets(3)
    assert profile_of(basketry.read(baskets, memory="0.01KB"), min_count=2) == expected(baskets, [2])


@pytest.mark.parametrize("memory", [None, "400KB"])
def test_many_baskets_are_thinned(monkeypatch, memory):
    monkeypatch.setattr("basketry.profile.itemset_counts._ENOUGH_ENTRIES", 20_000)
    rng = random.Random(0)
    baskets = [rng.choices(range(300), [1 / k for k in range(1, 301)], k=rng.choice([1, 9])) for _ in range(40_000)]
    row = profile_of(basketry.read(baskets, memory=memory), min_count=[900, 300])
    counted = [basketry.read(baskets).itemsets(min_count=n, count=True).count() for n in (900, 300)]
    assert (row["closed_itemsets"], row["closed_exact"][0]) == (pytest.approx(counted, rel=0.15), False)
    assert memory or row == profile_of(basketry.read(baskets[::-1]), min_count=[900, 300])


def test_more_itemsets_than_an_integer_holds():
    result = basketry.read([list(range(5000))] * 2).profile()
    row = result.to_arrow().to_pylist()[0]
    assert (row["closed_itemsets"], row["all_itemsets"]) == ([1], [None])
    assert text_panels(result.panels(20)).endswith("over 9e18")


@pytest.mark.parametrize("baskets", [[], [[]], [["a"]]])
def test_next_to_no_baskets(baskets):
    result = basketry.read(baskets).profile()
    row = result.to_arrow().to_pylist()[0]
    assert (row["baskets"], row["min_counts"]) == (len(baskets), [])
    assert "Totals" in result._repr_html_()


def test_a_timeout_keeps_the_totals():
    result = basketry.read(baskets_of("ab*3")).profile(timeout=1e-9)
    assert (result.status, result.to_arrow()["baskets"].to_pylist()) == ("stopped", [3])


def test_command_pipes_json_and_lays_out_a_terminal(cli, tmp_path, monkeypatch):
    baskets = [list(map(str, range(100, 100 + size))) for size in range(1, 41)]
    (tmp_path / "in.txt").write_text("\n".join(" ".join(f"i{item}" for item in basket) for basket in baskets))
    (row,) = cli("profile", tmp_path / "in.txt").rows
    assert (row["min_counts"], row["closed_itemsets"]) == ([20, 8, 2], [21, 33, 39])
    assert row["all_itemsets"] == [2**21 - 1, 2**33 - 1, 2**39 - 1]
    assert "--min-support must be at most 1" in cli("profile", tmp_path / "in.txt", "--min-support", 5).err
    monkeypatch.setattr(type(sys.stdout), "isatty", lambda _: True, raising=False)
    totals, sizes, items, thresholds = (
        part.splitlines() for part in cli("profile", tmp_path / "in.txt").out.split("\n\n")
    )
    assert totals[2].split() == ["40", "40", "820", "0", "20.5", "20", "40"]
    assert sum(int(line.split("%")[0].split()[-2]) for line in sizes[2:]) == 40
    assert items[2].split()[:3] == ["i100", "40", "100%"]
    assert thresholds[2].split() == ["20", "50%", "21", "21", "2,097,151"]


def test_names_stand_beside_codes():
    names = pa.table({"code": [1], "name": ["<tea>"]})
    assert "&lt;tea&gt;" in basketry.read([[1, 2]], labels=names).profile()._repr_html_()


@pytest.mark.slow
def test_public_data(data):
    for name, kind, threshold, answer in known_answers(data, "closed", "all"):
        if name.startswith("fimi/"):
            row = profile_of(basketry.read(data / name), min_count=threshold)
            assert row[f"{kind}_itemsets"] == [answer if row[f"{kind}_exact"][0] else pytest.approx(answer, rel=0.5)]
