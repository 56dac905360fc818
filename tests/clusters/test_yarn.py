"""The DAG on a real YARN in cluster mode: bare nodes, the archive, and the lake and the tables on HDFS."""

import os
import re
import shlex
import sys
from pathlib import Path

import pytest

from tests.clusters.support import built_archive
from tests.clusters.support_airflow import settings_file, task
from tests.clusters.support_hadoop import SPARK_JARS, hadoop
from tests.support.clusters import ROOT, wait_until
from tests.support.pipelines import rows_of, small_shop, tables_of, write_conf

SECTIONS = {"pairs": {"min_count": 2}, "itemsets": {"min_count": 2}}
SMALL = {
    "spark.executor.instances": 1,
    "spark.executor.cores": 2,
    "spark.executor.memory": "1g",
    "spark.executor.memoryOverhead": "1g",
    "spark.driver.memory": "1g",
    "spark.databricks.delta.snapshotPartitions": 1,
    "spark.yarn.report.interval": "200ms",
}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with hadoop(tmp_path_factory.mktemp("hadoop"), yarn=True) as started:
        yield started


@pytest.fixture(scope="module")
def submit(cluster, tmp_path_factory):
    """Starts the DAG's task on a machine that is set up as a cluster's edge node is."""
    edge = tmp_path_factory.mktemp("edge")
    defaults = {
        "spark.yarn.jars": f"local:{SPARK_JARS}/*",
        "spark.ui.enabled": "false",
        "spark.executorEnv.SPARK_LOCAL_IP": "127.0.0.1",
        "spark.yarn.appMasterEnv.SPARK_LOCAL_IP": "127.0.0.1",
    }
    (edge / "spark-defaults.conf").write_text("".join(f"{name} {value}\n" for name, value in defaults.items()))
    classes = os.pathsep.join([str(cluster.conf_dir), f"{SPARK_JARS}/*"])
    client = "org.apache.hadoop.yarn.client.cli.ApplicationCLI"
    (edge / "yarn").write_text(f'#!/bin/sh\nexec java -cp {shlex.quote(classes)} {client} "$@"\n')
    (edge / "yarn").chmod(0o755)
    archive = {"spark.yarn.dist.archives": f"{built_archive().relative_to(ROOT)}#env"}
    settings = settings_file(edge / "yarn.properties", "yarn", SMALL | archive)
    variables = {
        "BASKETRY_SPARK": settings,
        "HADOOP_CONF_DIR": cluster.conf_dir,
        "SPARK_CONF_DIR": edge,
        "PATH": os.pathsep.join([str(edge), str(Path(sys.executable).parent), os.environ["PATH"]]),
    }
    return lambda conf, log: task(edge, log, {"host": "yarn"}, BASKETRY_CONF=conf, **variables)


def outcome(cluster, log):
    """What YARN says of the application that the log names."""
    name = re.search(r"application_\d+_\d+", log.read_text())[0]
    return cluster.application(name).getFinalApplicationStatus().toString()


def container_logs(cluster):
    files = cluster.conf_dir.parent.glob("**/application_*/container_*/std*")
    return "\n".join(f"{path}\n{path.read_text()[-4000:]}" for path in files)


def test_the_dag_runs_the_pipeline_from_hdfs_to_hdfs(cli, cluster, submit, tmp_path):
    assert cli("run", small_shop(tmp_path, "expected", SECTIONS), "--date", "2026-01-01").code == 0
    lake, log = cluster.put(tmp_path / "lake", "/shop/lake"), tmp_path / "task.log"
    with submit(write_conf(tmp_path / "shop.toml", lake, "hdfs:///shop/gold", SECTIONS, date_column="day"), log) as run:
        wait_until(lambda: run.poll() is not None or "Cannot execute" in log.read_text(), 600)
    assert run.returncode == 0, log.read_text()[-3000:] + container_logs(cluster)
    assert outcome(cluster, log) == "SUCCEEDED"
    gold = cluster.get("/shop/gold", tmp_path / "gold")
    assert tables_of(gold, SECTIONS) == tables_of(tmp_path / "expected", SECTIONS)
    assert {run["engine"] for run in rows_of(gold / "runs")} == {"spark"}
    assert "compiling kernels" not in container_logs(cluster)


def test_a_killed_task_kills_the_application(cluster, submit, tmp_path):
    log = tmp_path / "task.log"
    with submit(write_conf(tmp_path / "shop.toml", "hdfs:///shop/lake", "hdfs:///shop/never", SECTIONS), log) as run:
        wait_until(lambda: run.poll() is not None or "state: ACCEPTED" in log.read_text())
        run.terminate()
        assert wait_until(lambda: outcome(cluster, log).replace("UNDEFINED", "")) == "KILLED"
