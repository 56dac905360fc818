import random

import pytest

import basketry
from basketry.core.model.errors import InputError
from tests.oracles.transversals import hits_all, is_minimal, share_touched
from tests.transversals.cases import PAPER, path, path_answers, problem, sets_of


def test_each_item_comes_with_a_basket_that_it_alone_hits(read, seeds):
    for seed in seeds:
        edges, options, answers = problem(seed)
        mode = [{}, {"sample": 3}, {"cheapest": 3}][seed % 3] if len(answers) < 500 else {"sample": 9}
        result = read(edges).transversals(explain=True, **mode, **options)
        assert sets_of(result) <= answers and bool(result.count()) == bool(answers)
        for row in result.to_arrow().to_pylist():
            for item, basket in zip(row["items"], row["witnesses"], strict=True):
                assert set(basket) & set(row["items"]) == {item} and basket in map(sorted, edges)


def test_a_witness_keeps_its_excluded_items(read):
    rows = read([["a", "x"], ["b", "c", "x"], ["a", "b"]]).transversals(exclude=["x", "c"], explain=True).to_arrow()
    assert rows["witnesses"].to_pylist() == [[["a", "x"], ["b", "c", "x"]]]


@pytest.mark.parametrize("width", [1500, 3000])
def test_long_witnesses_come_in_small_batches(width):
    sizes, items = [], []
    for batch in basketry.read([list(range(width))]).transversals(explain=True).batches():
        sizes.append(batch.nbytes)
        items += batch["items"].flatten().to_pylist()
    assert max(sizes) < 4 << 20 and sorted(items) == list(range(width))
    assert width > 2000 or items == sorted(items)


def test_verdicts_equal_the_definition(read, seeds):
    for seed in seeds:
        edges, _, answers = problem(seed)
        rng, vertices = random.Random(seed), [*set().union(*edges), 777]
        sets = [sorted(rng.sample(vertices, rng.randint(0, len(vertices)))) for _ in range(20)]
        sets += sorted(map(sorted, answers))[:10]
        result = read(edges).verify(sets=sets)
        rows = sorted(result.to_arrow().to_pylist(), key=lambda row: row["number"])
        expected = [(items, hits_all(set(items), edges), is_minimal(items, edges)) for items in sets]
        assert [(row["items"], row["hits_all"], row["minimal"]) for row in rows] == expected
        assert all((row["reason"] is None) == row["minimal"] for row in rows)
        assert [row["covered"] for row in rows] == [float(share_touched(s, edges, [1] * len(edges))) for s in sets]
        assert result.details["failed"] == sum(not row["minimal"] for row in rows)


def test_groups_check_their_own_sets_or_all(read, tmp_path):
    edges = {1: PAPER, 2: path(5), None: [[9]]}
    table = [{"store": store, "items": edge} for store in edges for edge in edges[store]]
    stores = read(table, by="store")
    found = basketry.read(table, by="store").transversals()
    found.write(tmp_path / "sets.csv")
    for sets in (found, tmp_path / "sets.csv"):
        result = stores.verify(sets=sets)
        rows = sorted(result.to_arrow().to_pylist(), key=lambda row: row["number"])
        assert [(row["store"], list(map(int, row["items"]))) for row in rows] == [
            (row["store"], row["items"]) for row in found.to_arrow().to_pylist()
        ]
        assert result.details == {"groups": 3, "checked": 8, "failed": 0, "unmatched": 0}
    assert stores.verify(sets=[{"store": 7, "items": [1]}]).details["unmatched"] == 1
    sets = [[1], [1, 3], [9]]
    rows = stores.verify(sets=sets).to_arrow().to_pylist()
    assert {(row["store"], row["number"]): row["minimal"] for row in rows} == {
        (store, number): is_minimal(items, edges[store]) for store in edges for number, items in enumerate(sets, 1)
    }


def test_reasons(cli, tmp_path):
    (tmp_path / "edges.dat").write_text("1 3 4\n1 3 5\n1 2\n")
    (tmp_path / "sets.dat").write_text("2 3\n2 4\n1 2\n1 9\n")
    rows = cli("verify", tmp_path / "edges.dat", "--sets", tmp_path / "sets.dat").rows
    assert [(row["number"], row["reason"]) for row in rows] == [
        (2, "misses the basket ['1', '3', '5']"),
        (3, "'2' is redundant: every basket is hit without it"),
        (4, "'9' is redundant: no basket holds it"),
        (1, None),
    ]


@pytest.mark.parametrize("name", ["sets.jsonl", "sets.parquet", "sets.csv", "delta", None])
@pytest.mark.parametrize("label", [int, '=a "b", {}'.format])
def test_reads_our_own_results(tmp_path, name, label):
    baskets = basketry.read([list(map(label, edge)) for edge in path(12)])
    result = baskets.transversals(explain=True)
    if name:
        result.write(tmp_path / name)
    details = baskets.verify(sets=tmp_path / name if name else result).details
    assert details == {"checked": path_answers(12), "failed": 0}


def test_no_sets_and_missing_sets(tmp_path):
    assert basketry.read(PAPER).verify(sets=[]).details == {"checked": 0, "failed": 0}
    with pytest.raises(InputError, match="sets"):
        basketry.read(PAPER).verify(sets=tmp_path / "absent.dat")


@pytest.mark.parametrize(("name", "text"), [("none.jsonl", ""), ("none.json", "[\n]\n")])
def test_a_json_result_without_rows_is_no_sets(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert basketry.read([[1, 2]]).verify(sets=tmp_path / name).count() == 0
