import pytest

import basketry
from basketry.core.io.locations import Location
from basketry.core.io.stored.opening import open_stored
from tests.support.baskets import baskets_of

BASKETS = baskets_of("ab*3 abc bc a")


def test_details_that_come_with_the_last_row_are_recorded_with_the_table(read, tmp_path):
    result = read(BASKETS).itemsets(min_count=1, solver="cdcl")
    result.write(tmp_path / "sets")
    (commit,) = open_stored(Location.of(str(tmp_path / "sets"))).history()
    assert commit.note["details"] == result.details and result.details["clauses"] > 0
    assert commit.rows == result.count() == open_stored(Location.of(str(tmp_path / "sets"))).count()


def test_a_table_that_a_limit_cut_is_recorded_as_stopped(tmp_path):
    basketry.read(BASKETS).itemsets(min_count=1, limit=1).write(tmp_path / "sets")
    assert next(open_stored(Location.of(str(tmp_path / "sets"))).history()).note["status"] == "stopped"


@pytest.mark.parametrize("name", ["earlier.parquet", "earlier.jsonl", "earlier"])
@pytest.mark.parametrize(("question", "option"), [("recommend", "rules"), ("verify", "sets")])
def test_a_result_never_replaces_a_table_that_its_run_reads(cli, tmp_path, name, question, option):
    (tmp_path / "a.dat").write_text("a b\na b\na c\n")
    baskets, earlier = basketry.read(tmp_path / "a.dat"), tmp_path / name
    (baskets.rules(min_count=1, min_confidence=0.5) if option == "rules" else baskets.transversals()).write(earlier)
    before = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    with pytest.raises(basketry.InputError, match="write somewhere else"):
        getattr(baskets, question)(**{option: earlier}).write(earlier, overwrite=True)
    refused = cli(question, tmp_path / "a.dat", f"--{option}", earlier, "--out", earlier, "--overwrite")
    assert refused.code == 2 and "write somewhere else" in refused.err
    assert before == {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}


def test_a_result_never_replaces_its_labels(tmp_path):
    labels = tmp_path / "pairs.csv"
    basketry.read(BASKETS).pairs(min_count=1).write(labels)
    with pytest.raises(basketry.InputError, match="write somewhere else"):
        basketry.read(BASKETS, labels=labels).pairs(min_count=1).write(labels, overwrite=True)
