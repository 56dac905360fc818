"""Random histories of feeds, runs, reruns and crashes by two pipeline files, against a plain model."""

import random
from collections import Counter
from itertools import combinations

import pytest

import basketry
from basketry.pipeline import runs
from tests.oracles.rules import rules
from tests.support.pipelines import rows_of, write_conf, write_day

ITEMS = "abcd"
RULES = {"min_count": 2, "min_confidence": 0.5, "all_rules": True}


def pairs_of(baskets):
    return Counter(pair for basket in baskets for pair in combinations(sorted(basket), 2))


def offers(history, baskets):
    """For each basket and each item that a rule of the history offers it, the best confidence."""
    best = {}
    for (left, right), (both, count, _) in rules(list(map(list, history)), 2, 0.5, all_rules=True).items():
        for key in ((basket, item) for basket in baskets if {*left} <= {*basket} for item in {*right} - {*basket}):
            best[key] = max(best.get(key, 0), both / count)
    return best


def scores(rows):
    return {("".join(row["basket"]), row["item"]): row["score"] for row in rows}


def crash(*_arguments):
    raise OSError("the power went")


@pytest.mark.parametrize("seed", range(3))
def test_the_tables_follow_the_model(cli, tmp_path, monkeypatch, seed):
    rng, lake, gold = random.Random(seed), tmp_path / "lake", tmp_path / "gold"
    sections = {"recommend": {"rules": str(gold / "rules"), "k": 9}, "rules": RULES}
    files = {"rules": dict(rng.sample(list(sections.items()), 2)), "pairs": {"pairs": {"min_count": 1}}}
    feed, written, recorded = {}, {}, {}
    write_day(lake, 9, "ab")
    for _ in range(14):
        day, name, least = rng.randint(1, 3), rng.choice(["rules", "rules", "pairs"]), rng.choice([0, 0, 1, 3])
        if rng.random() < 0.6:
            feed[day] = ["".join(sorted(rng.sample(ITEMS, rng.randint(1, 3)))) for _ in range(rng.choice([1, 6, 9]))]
            write_day(lake, day, " ".join(feed[day]))
        baskets, crashes = feed.get(day, []), rng.random() < 0.25
        conf = write_conf(tmp_path / f"{name}.toml", lake, gold, files[name], date_column="day", min_baskets=least)
        with monkeypatch.context() as patch:
            if crashes:
                patch.setattr(runs, "record", crash)
            done = cli("run", conf, "--date", f"2026-01-0{day}")
        assert done.code == (2 if len(baskets) < least else 1 if crashes else 0), done.err
        for model in (written, recorded)[: 2 - done.code]:
            model.update({(section, day): baskets for section in files[name]})

        for (section, at), baskets in written.items():
            rows = [row for row in rows_of(gold / section) if row["run_date"].day == at]
            if section == "pairs":
                assert {(row["a"], row["b"]): row["count"] for row in rows} == pairs_of(baskets)
            elif section == "recommend":
                assert scores(rows) == offers(baskets, baskets)
        found = [((run["section"], run["run_date"].day), run["baskets"]) for run in recorded and rows_of(gold / "runs")]
        assert sorted(found) == sorted((key, len(baskets)) for key, baskets in recorded.items())
        if days := [at for section, at in recorded if section == "rules"]:
            picks = basketry.read(list(map(list, ITEMS))).recommend(rules=gold / "rules", k=9)
            assert scores(picks.to_arrow().to_pylist()) == offers(recorded["rules", max(days)], ITEMS)
