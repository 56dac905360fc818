"""The main job on real data, with executors in processes of their own."""

from tests.support.clusters import submit
from tests.support.pipelines import rows_of, tables_of, write_conf
from tests.support.retail import DAY, SECTIONS, SHAPE, mined, rows_by_day, write_lake


def test_spark_submit_replaces_the_local_engines_tables_with_the_same_rows(data, tmp_path):
    gold = mined(data, tmp_path)
    expected = tables_of(gold)
    conf = write_conf(tmp_path / "a.toml", write_lake(rows_by_day(data), tmp_path / "lake"), gold, SECTIONS, **SHAPE)
    submit("--master", "local-cluster[2,1,2048]", "jobs/run.py", conf, *DAY)
    assert tables_of(gold) == expected
    runs = [(run["engine"], run["reused"], run["table_version"]) for run in rows_of(gold / "runs")]
    assert runs == [("spark", False, 1)] * 4
