"""The pipeline on the older lines of Spark, and with every library at its declared lower bound.

The other tests run on the newest. The lowest pyspark is 3.5.0, so one environment serves for that and for the bounds.
"""

import json
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from tests.clusters.support_pythons import OLDEST_PYTHON, activated, declared, lowest, with_spark
from tests.support.clusters import finished
from tests.support.pipelines import SECTIONS, rows_of, small_shop, tables_of

DAY = ["--date", "2026-01-01"]
EVERY = SECTIONS | {"profile": {}, "rules": {"min_count": 2, "min_confidence": 0.5}}
FEW = {"pairs": {"min_count": 2}, "rules": {"min_count": 2, "min_confidence": 0.5}}
SUBMIT = ["submit", "conf/spark/local.properties", "--master", "local[2]", "--conf", "spark.ui.enabled=false"]


def basketry(python, *arguments):
    return finished([python / "bin/python", "-m", "basketry", *arguments], env=activated(python))


def assert_as_here(cli, folder, sections, engine):
    assert cli("run", small_shop(folder, "expected", sections), *DAY).code == 0
    expected = tables_of(folder / "expected", sections)
    assert all(expected.values())
    assert tables_of(folder / "gold", sections) == expected
    assert {run["engine"] for run in rows_of(folder / "gold/runs")} == {engine}


def test_each_lower_bound_is_the_version_that_is_tested():
    program = "import importlib.metadata as m, json; print(json.dumps({d.name: d.version for d in m.distributions()}))"
    found = json.loads(finished([lowest() / "bin/python", "-c", program]))
    versions = {canonicalize_name(name): Version(version) for name, version in found.items()}
    wanted = [Requirement(text) for extra, texts in declared().items() if extra != "connect" for text in texts]
    bounds = {
        canonicalize_name(one.name): next(Version(limit.version) for limit in one.specifier if limit.operator == ">=")
        for one in wanted
        if not one.marker or one.marker.evaluate({"python_version": OLDEST_PYTHON})
    }
    assert {name: versions[name] for name in bounds} == bounds


def test_the_local_engine_at_the_lower_bounds(cli, tmp_path):
    basketry(lowest(), "run", small_shop(tmp_path, sections=EVERY), *DAY)
    assert_as_here(cli, tmp_path, EVERY, "local")
    workbook = openpyxl.Workbook()
    for row in (["receipt", "product"], [1, "tea"], [1, "jam"]):
        workbook.active.append(row)
    workbook.save(tmp_path / "sales.xlsx")
    (tmp_path / "lowest").mkdir()
    (tmp_path / "locked").mkdir()
    script = Path(__file__).with_name("library_calls.py")
    old = finished([lowest() / "bin/python", script], cwd=tmp_path / "lowest", stderr=subprocess.PIPE)
    assert old == finished([sys.executable, script], cwd=tmp_path / "locked", stderr=subprocess.PIPE)


def test_spark_3_5_at_the_lower_bounds(cli, tmp_path):
    script, conf = Path(__file__).with_name("spark_calls.py"), small_shop(tmp_path, sections=EVERY)
    said = basketry(lowest(), *SUBMIT, script, conf, tmp_path)
    assert "checked Spark 3.5.0" in said
    assert_as_here(cli, tmp_path, EVERY, "spark")


def test_spark_4_0_in_a_session_that_basketry_starts(cli, tmp_path):
    said = basketry(with_spark("4.0.6"), "run", small_shop(tmp_path, sections=FEW), *DAY, "--master", "local[2]")
    assert "delta-spark_4.0_2.13" in said
    assert_as_here(cli, tmp_path, FEW, "spark")


@pytest.mark.parametrize("version", ["4.1.4", "4.2.0"])
def test_later_lines_under_spark_submit(cli, tmp_path, version):
    said = basketry(with_spark(version), *SUBMIT, "jobs/run.py", small_shop(tmp_path, sections=FEW), *DAY)
    assert f"delta-spark_{version[:3]}_2.13" in said
    assert_as_here(cli, tmp_path, FEW, "spark")
