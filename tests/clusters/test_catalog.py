"""Tables of a catalog. Iceberg has no runtime for the newest Spark, so the cases run in a Python that has Spark 4.0."""

from pathlib import Path

from tests.clusters.support_pythons import activated, with_spark
from tests.support.clusters import finished


def test_delta_iceberg_and_hive_tables_and_views(tmp_path):
    python, cases = with_spark("4.0.6"), Path(__file__).with_name("catalog_cases.py")
    command = [python / "bin/python", "-m", "pytest", cases, "--tb=short", "--basetemp", tmp_path / "cases"]
    said = finished(command, env=activated(python))
    assert " passed" in said and "skipped" not in said
