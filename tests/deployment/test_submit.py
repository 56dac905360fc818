"""What `basketry submit` hands to spark-submit, which is a recorder here."""

import os
import shutil
import subprocess
import sys

import pytest

from basketry.core.engines.spark.submit import read_properties
from basketry.core.engines.spark.versions import DELTA, misfit
from tests.support.clusters import ROOT

LOCAL, KUBERNETES = ROOT / "conf/spark/local.properties", ROOT / "conf/spark/kubernetes.properties"
RECORDER = """#!/bin/sh
if [ "$1" = --verbose ]; then
  printf 'Using properties file: {folder}/defaults\\n' >&2
  printf '  /_/   version {spark}\\nUsing Scala version {scala}.18, Java\\n' >&2
  exit
fi
cp -p "$2" {folder}/given; shift 2; printf '%s\\n' "$@" > {folder}/arguments; exit 7
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    def installed(spark, scala="2.13", defaults=""):
        (tmp_path / "defaults").write_text(defaults)
        (tmp_path / "spark-submit").write_text(RECORDER.format(folder=tmp_path, spark=spark, scala=scala))
        (tmp_path / "spark-submit").chmod(0o755)

    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    return installed


@pytest.mark.parametrize(
    ("spark", "scala", "delta", "hadoop"),
    [
        ("3.5.1", "2.12", "delta-spark_2.12:3.2.0", "3.3.4"),
        ("3.5.10", "2.13", "delta-spark_2.13:3.3.3", "3.3.4"),
        ("3.5.5-amzn-0", "2.12", "delta-spark_2.12:3.3.3", "3.3.4"),
        ("4.0.0", "2.13", "delta-spark_2.13:4.0.1", "3.4.1"),
        ("4.0.6", "2.13", "delta-spark_4.0_2.13:4.4.1", "3.4.1"),
        ("4.1.4", "2.13", "delta-spark_4.1_2.13:4.4.1", "3.4.2"),
        ("4.2.0", "2.13", "delta-spark_4.2_2.13:4.4.1", "3.5.0"),
        ("4.3.0", "2.13", "delta-spark_4.3_2.13:4.5.0", "3.5.0"),
    ],
)
def test_each_spark_gets_its_own_jars_and_image(cli, install, spark, scala, delta, hadoop):
    install(spark, scala)
    lines = cli("submit", KUBERNETES, "--print-settings").out.splitlines()
    assert f"spark.jars.packages=io.delta:{delta},org.apache.hadoop:hadoop-aws:{hadoop}" in lines
    assert f"spark.kubernetes.container.image=apache/spark:{spark.partition('-')[0]}-python3" in lines
    assert misfit(f"a:b:1,io.delta:{delta}", spark) is None
    assert (misfit(read_properties(LOCAL)["spark.jars.packages"], spark) is None) == (spark == "4.3.0")


def test_the_clusters_defaults_are_kept_and_its_secrets_not_shown(cli, install, tmp_path):
    defaults = "# a = b\nspark.sql.extensions: Ice, \\\n   Berg\nspark.a.key = se cret\nspark.jars.packages a:b:1\n"
    install("4.1.0", defaults=defaults)
    assert cli("submit", LOCAL, "--packages", "c:d:2", "--name", "a b", "job.py", "--where", "x = 'y'").code == 7
    assert (tmp_path / "arguments").read_text().splitlines() == ["--name", "a b", "job.py", "--where", "x = 'y'"]
    assert read_properties(tmp_path / "given") == read_properties(LOCAL) | {
        "spark.a.key": "se cret",
        "spark.sql.extensions": f"Ice,Berg,{DELTA['spark.sql.extensions']}",
        "spark.jars.packages": "a:b:1,io.delta:delta-spark_4.1_2.13:4.4.1,c:d:2",
    }
    assert not (tmp_path / "given").stat().st_mode & 0o077
    assert "se cret" not in cli("submit", LOCAL, "--print-settings").out


def test_a_wrapper_that_names_no_version_gets_the_settings_as_written(cli, install, tmp_path):
    install("unknown")
    assert cli("submit", LOCAL, "job.py").code == 7
    assert read_properties(tmp_path / "given") == read_properties(LOCAL)


def test_a_cluster_with_a_delta_of_its_own_is_given_none(cli, install):
    install("4.9.0", defaults=f"spark.sql.extensions {DELTA['spark.sql.extensions']}\n")
    shown = cli("submit", LOCAL, "--print-settings").out
    assert "spark.sql.session.timeZone=UTC" in shown
    assert not any(name in shown for name in ("spark.jars.packages", *DELTA))


@pytest.mark.parametrize(
    ("spark", "arguments", "cause"),
    [
        ("3.4.1", [LOCAL, "job.py"], "does not suit Spark 3.4.1"),
        ("4.2.0", ["none.properties", "job.py"], "cannot read the Spark settings"),
        ("4.2.0", [LOCAL], "name the job"),
    ],
)
def test_refusals(cli, install, tmp_path, spark, arguments, cause):
    install(spark)
    done = cli("submit", *arguments)
    assert (done.code, done.err.count("\n")) == (2, 1)
    assert cause in done.err
    assert not (tmp_path / "given").exists()


@pytest.mark.slow
def test_a_zip_on_the_path_is_refused(tmp_path):
    shutil.copytree(ROOT / "lib", tmp_path / "lib", ignore=shutil.ignore_patterns("__pycache__"))
    zipped = {"PYTHONPATH": shutil.make_archive(tmp_path / "basketry", "zip", tmp_path / "lib")}
    job, program = [ROOT / "jobs/run.py", ROOT / "conf/demo.toml"], ["-c", "import basketry; basketry.read([[1]])"]
    for arguments, code in ((job, 2), (program, 1)):
        done = subprocess.run([sys.executable, *arguments], env=os.environ | zipped, capture_output=True, text=True)
        assert done.returncode == code
        assert "--py-files" in done.stderr.splitlines()[-1]
