"""Names do what they say, and only an earlier result is replaced."""

import gzip
import json
import random
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake
from pyarrow import parquet

import basketry
from tests.support.baskets import baskets_of
from tests.support.pipelines import rows_of

SHOP = baskets_of("ab*3 bc*2 abc d")
PAIRS = [("a", "b", 4), ("b", "c", 3)]
RULES = {"min_count": 2, "min_confidence": 0.5}
QUESTIONS = {
    "profile": {},
    "pairs": {"min_count": 1},
    "itemsets": {"min_count": 2},
    "top": {"size": 2},
    "rules": RULES,
    "recommend": RULES,
    "transversals": {"cheapest": 1},
    "verify": {"sets": [["b", "d"]]},
    "counts": {},
    "symmetries": {},
}


def pairs():
    return basketry.read(SHOP).pairs(min_count=2)


def files_under(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def assert_kept(path, result=None):
    before = files_under(path.parent)
    with pytest.raises(basketry.InputError, match="never replaced"):
        (result or pairs()).write(path, overwrite=True)
    assert files_under(path.parent) == before


@pytest.mark.parametrize(
    ("name", "reader"),
    [
        ("x.json", pd.read_json),
        ("x.json.gz", pd.read_json),
        ("x.ndjson", lambda path: pd.read_json(path, lines=True)),
        ("x.jsonl.bz2", lambda path: pd.read_json(path, lines=True)),
        ("x.tsv", pd.read_table),
        ("x.csv.gz", pd.read_csv),
        ("x.csv.zst", lambda path: pd.read_csv(pa.input_stream(path))),
        ("X.CSV", pd.read_csv),
        ("x.pq", pd.read_parquet),
        ("x[1] #2?.parquet", lambda path: pd.read_parquet(path.open("rb"))),
        ("gold.v2", lambda path: pd.DataFrame(rows_of(path))),
    ],
)
def test_an_ending_gives_the_format_that_it_names(tmp_path, name, reader):
    basketry.read(SHOP).itemsets(min_count=99).write(tmp_path / name)
    basketry.read(SHOP).itemsets(min_count=1).write(tmp_path / name, overwrite=True)
    pairs().write(tmp_path / name, overwrite=True)
    assert list(reader(tmp_path / name)[["a", "b", "count"]].itertuples(index=False)) == PAIRS
    assert [entry.name for entry in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize(
    "name", ["x.xlsx", "X.XLS", "x.txt", "x.feather", "x.gz", "x.parquet.gz", "x.csv.zip", "-", "in.dat/x", "a\tb"]
)
def test_a_name_that_cannot_be_kept_to_is_refused(cli, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    Path("in.dat").write_text("a b\n")
    done = cli("pairs", "in.dat", "--min-count", 1, "--out", name)
    assert (done.code, done.err.count("\n")) == (2, 1), done.err
    assert [entry.name for entry in tmp_path.iterdir()] == ["in.dat"]


@pytest.mark.parametrize("scheme", ["dbfs", "hdfs", "file"])
def test_a_scheme_with_one_slash_is_no_local_folder(cli, tmp_path, monkeypatch, scheme):
    monkeypatch.chdir(tmp_path)
    for name in ("ARROW_LIBHDFS_DIR", "HADOOP_HOME", "JAVA_HOME"):  # So that no HDFS client is found.
        monkeypatch.setenv(name, str(tmp_path))
    Path("in.dat").write_text("a b\n")
    done = cli("pairs", "in.dat", "--min-count", 1, "--out", f"{scheme}:{tmp_path}/gold")
    made = [entry.name for entry in tmp_path.iterdir() if entry.is_dir()]
    assert (done.code, made) == ((0, ["gold"]) if scheme == "file" else (2, []))


def test_a_last_slash_asks_for_a_table(tmp_path):
    pairs().write(f"{tmp_path}/x.xlsx/")
    assert len(rows_of(tmp_path / "x.xlsx")) == 2


def test_odd_characters_in_a_tables_path(read, engine, tmp_path):
    names = ["out[1]", "run#2", "a b%20?", "{a}*|^", "é'=:;"]
    for name in names if engine == "local" else [" ".join(names).replace(":", "")]:
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        basketry.read(SHOP).itemsets(min_count=1).write(folder / name)
        read(SHOP).pairs(min_count=2).write(folder / name, overwrite=True)
        assert [(row["a"], row["b"], row["count"]) for row in rows_of(folder / name)] == PAIRS
        assert [entry.name for entry in folder.iterdir()] == [name]


def test_a_table_at_an_odd_path_gets_its_checkpoints(tmp_path):
    pairs().write(tmp_path / "plain")
    DeltaTable(tmp_path / "plain").alter.set_table_properties({"delta.checkpointInterval": "2"})
    odd = (tmp_path / "plain").rename(tmp_path / "out[1]")
    for _ in range(4):
        pairs().write(odd, overwrite=True)
    assert json.loads((odd / "_delta_log/_last_checkpoint").read_text())["version"] == 5
    assert len(rows_of(odd)) == 2


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_any_result_gives_way_to_another(tmp_path, name):
    table = pa.table({"store": ["x"] * len(SHOP), "id": range(len(SHOP)), "items": SHOP})
    for reading in ({}, {"by": "store", "basket": "id", "labels": {"a": "Apple"}}):
        baskets = basketry.read(table, **reading)
        for question, options in QUESTIONS.items():
            getattr(baskets, question)(**options).write(tmp_path / name, overwrite=True)
            baskets.pairs(min_count=2).write(tmp_path / name, overwrite=True)
            assert len((tmp_path / name).read_text().splitlines()) == 2 + name.endswith("csv")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", '{"order":1,"items":["shirt"],"size":"XL"}\n'),
        ("a.jsonl", '{"order":1,"items":["shirt"],"size":1}\n'),
        ("a.jsonl", '{"items":["shirt"],"size":42}\n'),
        ("a.jsonl", '{"items":["shirt"],"size":1}\n{"customer":"precious"}\n'),
        ("a.jsonl", '{"note":"count","team":"support"}\n'),
        ("a.jsonl", '{"items":["shirt"],"size":1,"total":9.5,"method":"card"}\n'),
        ("a.jsonl", '{"items":["shirt"],"size":1,"shipping_label":"x"}\n'),
        ("a.jsonl", '{"items":[{"sku":7}],"size":1}\n'),
        ("a.jsonl", '{"a":null,"b":2,"count":3}\n'),
        ("a.csv", '"a","b","count","support","lift"\n"x","y",1,0.5,2\nmy note'),
        ("a.jsonl", "[1,2]\n"),
        ("a.jsonl", "\nprecious\n"),
        ("a.json", '{"theme":"dark"}'),
        ("a.json", '[\n{"items":"shirt","size":5}\n]\n'),
        ("a.csv", '"team","count","support"\n"x",1,"yes"\n'),
        ("a.csv", '"items","size"\n"shirt","XL"\n'),
        ("a.csv", '"a","b","count"\n"x","y",1\n'),
        ("a.csv", "a,b,count,support,lift\nx,y,1,0.5,1\n"),
        ("a.csv", "precious"),
        ("a.csv.gz", "not even compressed"),
    ],
)
def test_a_users_file_that_resembles_a_result_is_kept(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    for result in (pairs(), basketry.read(SHOP).transversals(), basketry.read(SHOP).counts()):
        assert_kept(tmp_path / name, result)


def test_transversals_with_costs_and_witnesses_give_way(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"items":["a"],"size":1,"cost":1.5,"witnesses":[["a","b"]]}\n')
    pairs().write(tmp_path / "a.jsonl", overwrite=True)
    assert "witnesses" not in (tmp_path / "a.jsonl").read_text()


def test_a_name_that_begins_with_a_tilde_is_a_plain_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pairs().write("~pairs.csv")
    assert (tmp_path / "~pairs.csv").is_file()


def test_a_result_with_a_users_column_added_is_kept(tmp_path):
    for seed in range(12):
        rng = random.Random(seed)
        question = rng.choice(["pairs", "itemsets", "rules", "top"])
        result, column = getattr(basketry.read(SHOP), question)(**QUESTIONS[question]), rng.choice(["note", "size_cm"])
        path = tmp_path / f"{seed}{('.csv', '.jsonl', '.parquet', '.csv.gz')[seed % 4]}"
        result.write(path)
        if path.suffix == ".parquet":
            table = parquet.read_table(path)
            parquet.write_table(table.append_column(column, pa.repeat("mine", len(table))), path)
        else:
            opener = gzip.open if path.suffix == ".gz" else open
            with opener(path, "rt") as file:
                lines = file.read().splitlines()
            added = [f'{line[:-1]},"{column}":1}}' if line[0] == "{" else f'{line},"{column}"' for line in lines]
            with opener(path, "wt") as file:
                file.write("\n".join(added) + "\n")
        assert_kept(path, result)


def test_a_users_copy_of_a_table_is_kept(tmp_path):
    pairs().write(tmp_path / "ours")
    ours = DeltaTable(tmp_path / "ours")
    write_deltalake(tmp_path / "copy", pa.table(ours.scan()).cast(pa.schema(ours.schema().to_arrow())))
    assert_kept(tmp_path / "copy")


def test_an_apostrophe_can_always_be_taken_off_again(tmp_path):
    basketry.read([["'-5", "''=1", "'tis"]]).counts().write(tmp_path / "a.csv")
    assert set(pd.read_csv(tmp_path / "a.csv")["a"].dropna()) == {"''-5", "'''=1", "'tis"}


def test_a_users_formula_is_not_an_earlier_output(cli, tmp_path):
    source, target = tmp_path / "in.cnf", tmp_path / "out.cnf"
    source.write_text("p cnf 2 1\n1 2 0\n")
    assert [cli("compress-cnf", source, "--out", target, "--overwrite").code for _ in range(2)] == [0, 0]
    target.write_text("p cnf 1 1\n-1 0\n")
    assert cli("compress-cnf", source, "--out", target, "--overwrite").code == 2
    assert target.read_text() == "p cnf 1 1\n-1 0\n"
